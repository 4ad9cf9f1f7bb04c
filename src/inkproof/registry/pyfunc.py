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
        cells = model_input[["reference", "query"]].map(
            lambda cell: bytes(cell) if isinstance(cell, bytes | bytearray) else b""
        )
        results = self.model.score_files(list(cells.itertuples(index=False, name=None)))
        return pd.DataFrame(
            {
                "score": pd.Series([result if isinstance(result, float) else None for result in results], dtype=object),
                "threshold": self.model.card.thresholds.equal_error,
                "error": ["" if isinstance(result, float) else str(result) for result in results],
            }
        ).set_axis(model_input.index)


mlflow.models.set_model(PairScorer())
