"""The verdict on what a build did, and the update that accepts it."""
