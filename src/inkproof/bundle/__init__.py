"""A saved model: its weights, its card, its probe and its lineage."""
