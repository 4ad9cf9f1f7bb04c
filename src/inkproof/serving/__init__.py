"""Verdicts over HTTP and through MLflow, and the export to ONNX."""
