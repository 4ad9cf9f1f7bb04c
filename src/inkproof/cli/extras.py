"""Verbs that need more than the core say so, rather than fail on an import."""

from importlib.util import find_spec

# By module.
EXTRAS = {
    **dict.fromkeys(["dvc", "matplotlib", "mlflow"], "pipeline"),
    **dict.fromkeys(["boto3", "botocore", "dvc_s3"], "s3"),
    **dict.fromkeys(["starlette", "uvicorn"], "serve"),
    **dict.fromkeys(["onnx", "onnxscript"], "onnx"),
}


def require(module: str) -> None:
    """For one that is not imported by us, or not before much work."""
    if not find_spec(module):
        raise ModuleNotFoundError(name=module)
