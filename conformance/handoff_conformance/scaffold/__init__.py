"""What `init` puts into a repository: a copy of a driver, and a workflow that follows the repository's own tools."""
