"""The Correction operations."""
