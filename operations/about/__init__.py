"""The About operations."""
