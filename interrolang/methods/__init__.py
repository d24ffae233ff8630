"""Explanation methods. They take a model and texts, and return values."""
