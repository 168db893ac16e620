"""What `init` puts into a repository: a driver, the options, and workflows that use the repository's own tools."""
