"""The Data operations."""
