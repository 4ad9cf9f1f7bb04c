"""A folder with params.yaml, dvc.yaml, data and results."""
