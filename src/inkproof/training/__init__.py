"""Batches, losses and the training loop."""
