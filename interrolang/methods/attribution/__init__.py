"""Scores for the words of one text."""
