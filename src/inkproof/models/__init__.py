"""One file for each architecture, and how models are run and saved."""
