"""Turn scores into decisions: fuse several references, and set and apply thresholds."""
