"""Trains a classifier to explain."""
