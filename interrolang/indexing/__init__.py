"""Fills the cache ahead of time, on this machine or on a Ray cluster."""
