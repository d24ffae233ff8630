"""One file an operation, in a folder for its group."""
