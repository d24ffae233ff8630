"""The Inside operations."""
