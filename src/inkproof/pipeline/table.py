"""The table of stages, from which dvc.yaml, the stage commands, the fingerprints and Kubeflow's work all follow.

A stage's function is `run(job, settings)`, in the module of its name under `pipeline/stages`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from inkproof.workspace import paths

if TYPE_CHECKING:  # `--help` reads this table, and must not wait for PyTorch
    from inkproof.settings import Settings


class Job(NamedTuple):
    """One run of a stage, which dvc.yaml calls `train@bank-msn`, for instance."""

    stage: str
    dataset: str
    variant: str = ""  # a profile or a model
    source_dataset: str = ""  # of extra training data

    @property
    def name(self) -> str:
        """The part of the job's name after the @."""
        return "-".join(filter(None, self[1:]))

    def __str__(self) -> str:
        return f"{self.stage}@{self.name}"


@dataclass(frozen=True)
class Stage:
    """A row of the table. Its paths are templates, with the placeholders below."""

    help: str
    per: tuple[str, ...]  # it runs once for each value of these, which are also its command's arguments
    # The sections of params.yaml that it depends on. `preprocess` stands for the job's profile alone, and `train` for
    # its model's settings. Other sections are hidden from its function, but for those that paths follow from.
    settings: tuple[str, ...]
    inputs: Sequence[Path]
    outputs: Sequence[Path]  # which DVC stores; a stage with no outputs at all always runs
    # The Kubeflow step that runs it. `train` is for that stage alone, and `evaluate` for stages that run per model.
    step: Literal["preprocess", "pairs", "train", "evaluate", "register"]
    git_outputs: Sequence[Path] = ()
    metrics: Sequence[Path] = ()  # also kept in git, and shown by `dvc metrics`
    logged_settings: tuple[str, ...] = ()  # sections that it only records
    applies: Callable[[Settings], bool] = lambda settings: True

    @property
    def has_outputs(self) -> bool:
        """Whether it writes any file, by which DVC can tell that it has run."""
        return bool(self.outputs or self.git_outputs or self.metrics)


DATASET, PROFILE, MODEL, OTHER = "{dataset}", "{profile}", "{model}", "{other}"
EXTRA_DATA = Path("{extra_data}")  # a model's extra training data, or a stand-in if it has none
_processed, _pairs, _reports = paths.processed(DATASET, PROFILE), paths.paired(DATASET), paths.Reports(DATASET, MODEL)

# In running order. A stage waits for those whose outputs are among its inputs.
STAGES = {
    "generate": Stage(
        help="Write a synthetic dataset.",
        per=("dataset",),
        settings=("synthetic",),
        inputs=[],
        outputs=[paths.raw(DATASET)],
        step="preprocess",
        applies=lambda settings: settings.synthetic is not None,
    ),
    "preprocess": Stage(
        help="Clean a dataset's images into one array, and audit them.",
        per=("dataset", "profile"),
        settings=("audit", "preprocess"),
        inputs=[paths.raw(DATASET)],
        outputs=[_processed],
        metrics=[paths.audit(DATASET, PROFILE)],
        step="preprocess",
    ),
    "pairs": Stage(
        help="Split the writers, and make the validation and test pairs.",
        per=("dataset",),
        settings=("split", "pairs", "profiles"),
        inputs=[_processed.parent],
        outputs=[_pairs],
        step="pairs",
    ),
    "borrow": Stage(
        help="Copy another dataset's training writers, for joint training.",
        per=("dataset", "model", "other"),
        settings=(),
        inputs=[_processed, _pairs, paths.processed(OTHER, PROFILE), paths.paired(OTHER)],
        outputs=[paths.extra_data(DATASET, MODEL) / OTHER],
        step="pairs",
    ),
    "train": Stage(
        help="Train and calibrate a model, resuming a killed run.",
        per=("dataset", "model"),
        settings=("preprocess", "train", "protocol"),
        logged_settings=("audit", "split", "pairs"),
        inputs=[_processed, _pairs, EXTRA_DATA],
        outputs=[paths.model(DATASET, MODEL), _reports.training, _reports.history],
        step="train",
    ),
    "evaluate": Stage(
        help="Measure a model on the validation and test writers.",
        per=("dataset", "model"),
        settings=("evaluate", "preprocess", "promote", "protocol"),
        inputs=[_processed, _pairs, paths.model(DATASET, MODEL), paths.audit(DATASET, PROFILE)],
        outputs=[_reports.scores, *_reports.roc.values(), _reports.summary, _reports.page],
        git_outputs=[_reports.metrics],
        metrics=[_reports.headline],
        step="evaluate",
    ),
    "register": Stage(
        help="Put a dataset's best model in the MLflow registry.",
        per=("dataset",),
        settings=("promote",),
        inputs=[paths.model(DATASET, MODEL).parent, paths.audit(DATASET, PROFILE).parent],
        outputs=[],
        step="register",
    ),
}


def jobs_of(dataset: str, settings: Settings) -> Iterator[Job]:
    """Yield a dataset's jobs in running order."""
    for name, stage in STAGES.items():
        variants = settings.models if "model" in stage.per else settings.profiles if "profile" in stage.per else [""]
        for variant in variants if stage.applies(settings) else []:
            others = settings.extra_datasets_of(dataset, variant) if "other" in stage.per else [""]
            yield from (Job(name, dataset, variant, other) for other in others)


def placeholders(job: Job, settings: Settings) -> dict[str, str]:
    """Return a job's value for each placeholder that its stage may use."""
    values = dict(zip(STAGES[job.stage].per, job[1:], strict=False))
    if model := values.get("model"):
        is_joint = settings.extra_datasets_of(job.dataset, model)
        extra_data = paths.extra_data(job.dataset, model) if is_joint else paths.NOTHING
        values |= {"profile": settings.profile_of(model), "extra_data": extra_data.as_posix()}
    return values


def paths_of(job: Job, settings: Settings, templates: Sequence[Path]) -> list[Path]:
    """Fill in some of a stage's paths for one of its jobs."""
    return [Path(str(each).format(**placeholders(job, settings))) for each in templates]


def all_jobs(params: dict[str, Settings]) -> dict[Job, list[Job]]:
    """Return every job of every dataset, each with the jobs whose outputs it reads."""
    jobs = {job: settings for dataset, settings in params.items() for job in jobs_of(dataset, settings)}
    makers: dict[Path, list[Job]] = {}
    for job, settings in jobs.items():
        stage = STAGES[job.stage]
        for output in paths_of(job, settings, [*stage.outputs, *stage.git_outputs, *stage.metrics]):
            for path in (output, *output.parents):
                makers.setdefault(path, []).append(job)
    inputs = {job: paths_of(job, settings, STAGES[job.stage].inputs) for job, settings in jobs.items()}
    return {job: list(dict.fromkeys(maker for path in inputs[job] for maker in makers.get(path, []))) for job in jobs}
