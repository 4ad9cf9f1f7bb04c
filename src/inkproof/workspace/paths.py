"""Where everything lies in a workspace. Stages run in its root, so the paths are relative."""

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
    return Path("data/raw", dataset)


def pointer(dataset: str) -> Path:
    return raw(dataset).with_suffix(".dvc")


def processed(dataset: str, profile: str) -> Path:
    return Path("data/processed", dataset, profile)


def paired(dataset: str) -> Path:
    return Path("data/pairs", dataset)


def borrowed(dataset: str, architecture: str) -> Path:
    """It holds a folder for each lender. No dataset's name starts with _."""
    return Path("data/processed/_borrowed", dataset, architecture)


def model(dataset: str, architecture: str) -> Path:
    return Path("models", dataset, architecture)


def audit(dataset: str, profile: str) -> Path:
    return Path("reports", dataset, f"audit-{profile}.json")


class Reports:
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
    return SCRATCH / "checkpoints" / dataset / f"{architecture}.pt"
