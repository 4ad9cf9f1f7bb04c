"""One file for each architecture. Every file here is imported, and registers itself with `catalog.register`."""
