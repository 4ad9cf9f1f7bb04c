"""The paths of everything in a workspace. Stages run in its root, so they are relative."""

from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
SCRATCH = Path(".inkproof")
PLAN = SCRATCH / "plan"
NOTHING = PLAN / "nothing.json"  # all stages of a kind must have as many dependencies


def generated_folders() -> list[Path]:
    """Return the absolute paths of the folders that the pipeline fills, and that .gitignore covers."""
    return [Path(name).resolve() for name in ("data/raw", "data/processed", "data/pairs", "models", "mlruns")]


def raw(dataset: str) -> Path:
    """Return the folder of a dataset's scans."""
    return Path("data/raw", dataset)


def pointer(dataset: str) -> Path:
    """Return the DVC file that names the present version of a dataset's scans."""
    return raw(dataset).with_suffix(".dvc")


def forgotten(dataset: str) -> Path:
    """Return the record of the scans that were erased from a dataset."""
    return raw(dataset).with_suffix(".forgotten")


def processed(dataset: str, profile: str) -> Path:
    """Return the folder of a dataset's preprocessed array."""
    return Path("data/processed", dataset, profile)


def paired(dataset: str) -> Path:
    """Return the folder of a dataset's splits and pairs."""
    return Path("data/pairs", dataset)


def extra_data(dataset: str, architecture: str) -> Path:
    """Return the folder of a model's extra training data, with a subfolder for each other dataset."""
    return Path("data/processed/_borrowed", dataset, architecture)


def model(dataset: str, architecture: str) -> Path:
    """Return a trained model's folder."""
    return Path("models", dataset, architecture)


def audit(dataset: str, profile: str) -> Path:
    """Return the file with the counts of a dataset's audit."""
    return Path("reports", dataset, f"audit-{profile}.json")


class Reports:
    """The paths of one model's reports."""

    def __init__(self, dataset: str, architecture: str) -> None:
        folder = Path("reports", dataset, architecture)
        self.training = folder / "training.json"
        self.history = folder / "history.csv"
        self.scores = folder / "scores.csv"
        self.metrics = folder / "metrics.json"
        self.headline = folder / "headline.json"
        self.roc = {kind: folder / f"roc-{kind}.csv" for kind in ("skilled", "random")}
        self.summary = folder / "report.md"
        self.page = folder / "report.html"


def checkpoint(dataset: str, architecture: str) -> Path:
    """Return the file of a training that is under way."""
    return SCRATCH / "checkpoints" / dataset / f"{architecture}.pt"
