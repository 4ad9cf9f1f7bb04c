"""The table of stages, their functions, and what DVC needs to run them."""
