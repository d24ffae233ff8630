"""Adapters for the classifier in question and for the helper models."""
