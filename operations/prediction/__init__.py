"""The Prediction operations."""
