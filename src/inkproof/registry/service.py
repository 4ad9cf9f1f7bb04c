"""The verifier as an MLflow model."""

from typing import Any

import pandas as pd
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from inkproof.verifier.columns import OUTPUTS
from inkproof.verifier.rows import answers
from inkproof.verifier.verifier import Verifier


class Service(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.verifier = Verifier.load(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        rows = answers(self.verifier, model_input.to_dict("records"), params or {})
        # Objects, so that what a failed row lacks is null in JSON, and not NaN.
        return pd.DataFrame([[row[name] for name in OUTPUTS] for row in rows], model_input.index, list(OUTPUTS), object)
