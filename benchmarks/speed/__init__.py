"""One module for each kind of timing. `python -m benchmarks.speed` runs them."""
