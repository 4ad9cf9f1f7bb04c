"""Bytes to clean ink to model input."""
