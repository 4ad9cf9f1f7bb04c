"""The verifier as an MLflow model."""

from typing import Any

import pandas as pd
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from inkproof.serving.columns import OUTPUTS
from inkproof.serving.rows import answers
from inkproof.verifier.verifier import Verifier


class Service(PythonModel):
    """The pyfunc that each registered version runs."""

    def load_context(self, context: PythonModelContext) -> None:
        """Load the version's model folder."""
        self.verifier = Verifier.load(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Return a row with a verdict for each row of references and query."""
        rows = answers(self.verifier, model_input.to_dict("records"), params or {})
        # Objects, so that what a failed row lacks is null in JSON, and not NaN.
        return pd.DataFrame([[row[name] for name in OUTPUTS] for row in rows], model_input.index, list(OUTPUTS), object)
