"""Layouts, manifests, splits, pairs and synthetic writers."""
