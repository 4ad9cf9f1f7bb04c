"""The registered model. MLflow stores this file and runs it when the model is loaded, so nothing is pickled."""

from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from inkproof.models.runtime import best_device
from inkproof.models.saved import SavedModel


class PairScorer(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.model = SavedModel.load(Path(context.artifacts["model"]), best_device())

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """`reference` and `query` hold image files' bytes. An unusable image fails its own row only."""
        pairs = zip(model_input["reference"], model_input["query"], strict=True)
        results = self.model.score_files([(_file(reference), _file(query)) for reference, query in pairs])
        return pd.DataFrame(
            {
                "score": pd.Series([result if isinstance(result, float) else None for result in results], dtype=object),
                "threshold": self.model.card.thresholds.equal_error,
                "error": ["" if isinstance(result, float) else str(result) for result in results],
            }
        ).set_axis(model_input.index)


def _file(cell: object) -> bytes:
    """A missing cell counts as an empty file."""
    return bytes(cell) if isinstance(cell, bytes | bytearray) else b""


mlflow.models.set_model(PairScorer())
