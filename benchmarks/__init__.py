"""Speed and accuracy measurements. Run from a checkout: `python -m benchmarks.NAME`."""
