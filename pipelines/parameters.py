"""What a run is given: where the workspace is, and what to run on. All else comes from its params.yaml."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from inkproof.cluster.revision import check_has_no_credentials
from inkproof.config import Section, validated
from inkproof.yaml_files import read_yaml

Word = Annotated[str, Field(pattern=r"^\S+$")]


class Toleration(Section):
    key: str | None = None
    operator: Literal["Equal", "Exists"] = "Equal"
    value: str | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None


class Parameters(Section):
    repository: Annotated[str, Field(min_length=1)]
    revision: Word = "HEAD"
    folder: str = "."
    image: Word
    gpu_image: Word | None = None
    gpus: NonNegativeInt = 0
    gpu_type: Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+$")] = "nvidia.com/gpu"
    nodes: PositiveInt = 1
    memory: Annotated[str, Field(pattern=r"^\d+(\.\d+)?[MGT]i?$")] = "8Gi"
    node_selector: dict[str, str] = Field(default_factory=dict)
    tolerations: list[Toleration] = Field(default_factory=list)

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        check_has_no_credentials(self.repository)
        if self.gpus and not self.gpu_image:
            raise ValueError("with `gpus`, give the CUDA flavour as `gpu_image`")
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        return validated(cls, read_yaml(path), path)

    def arguments(self) -> dict[str, object]:
        # Kubeflow silently drops a resource that is given as a number.
        return self.model_dump(exclude_none=True) | {"gpus": str(self.gpus), "gpu_image": self.gpu_image or self.image}
