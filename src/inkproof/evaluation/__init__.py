"""Scores to error rates."""
