"""MLflow: tracking, packaging and aliases."""
