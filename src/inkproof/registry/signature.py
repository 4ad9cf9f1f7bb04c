"""The registered model's columns and parameters."""

from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType, Array

from inkproof.calibration.decision import DEFAULT_RATE
from inkproof.serving.columns import OUTPUTS

# Not `binary`: MLflow would decode that itself, and fail a whole request for one bad cell.
_INPUTS = [
    ColSpec(AnyType(), name, required=name in ("reference", "query")) for name in ("reference", "query", "box", "page")
]
SIGNATURE = ModelSignature(
    Schema([*_INPUTS]),
    Schema([ColSpec(Array(DataType.long) if kind == "box" else kind, name) for name, kind in OUTPUTS.items()]),
    ParamSchema([ParamSpec(name, "double", DEFAULT_RATE) for name in ("max_far", "max_frr")]),
)
