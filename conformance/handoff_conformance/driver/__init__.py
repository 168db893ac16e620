"""Running a driver: its environment, its process and the protocol."""
