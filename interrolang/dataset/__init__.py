"""Reads the data and matches it to the model."""
