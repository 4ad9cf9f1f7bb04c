"""The stages as dvc.yaml names them, and which needs which."""

from typing import NamedTuple

from inkproof.config import Settings


class Job(NamedTuple):
    stage: str
    dataset: str
    variant: str = ""  # a profile or a model
    lender: str = ""  # the dataset that is borrowed from

    @property
    def name(self) -> str:
        return "-".join(filter(None, self[1:]))

    def __str__(self) -> str:
        return f"{self.stage}@{self.name}"


def jobs_of(dataset: str, settings: Settings) -> dict[Job, list[Job]]:
    """In running order, each with the jobs whose outputs it reads. `register` has no outputs, and is left out."""

    def data(name: str, model: str) -> list[Job]:
        return [Job("preprocess", name, settings.profile_of(model)), Job("pairs", name)]

    generate = [Job("generate", dataset)] if settings.synthetic else []
    preprocess = [Job("preprocess", dataset, profile) for profile in settings.profiles]
    jobs: dict[Job, list[Job]] = {job: [] for job in generate}
    jobs |= dict.fromkeys(preprocess, generate) | {Job("pairs", dataset): preprocess}
    for model in settings.models:
        own, train = data(dataset, model), Job("train", dataset, model)
        loans = {
            Job("borrow", dataset, model, lender): own + data(lender, model)
            for lender in settings.lenders_of(dataset, model)
        }
        jobs |= loans | {train: [*own, *loans], Job("evaluate", dataset, model): [*own, train]}
    return jobs


def all_jobs(params: dict[str, Settings]) -> dict[Job, list[Job]]:
    return {job: needs for dataset, settings in params.items() for job, needs in jobs_of(dataset, settings).items()}
