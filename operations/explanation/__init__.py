"""The Explanation operations."""
