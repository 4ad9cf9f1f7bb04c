"""The registered model. MLflow stores this file and runs it when the model is loaded, so nothing is pickled."""

import mlflow

from inkproof.registry.service import Service

mlflow.models.set_model(Service())
