"""The networks, their backbones, and how they are run."""
