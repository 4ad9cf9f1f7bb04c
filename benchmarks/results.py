"""The committed tables under results/."""

import argparse
import os
import platform
import re
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from filelock import FileLock

from inkproof.files import replacing
from inkproof.workspace.tools import commit

FOLDER = Path(__file__).resolve().parent / "results"


def hardware(device: str) -> str:
    if device == "cuda":
        return f"{torch.cuda.get_device_name()}, torch {torch.__version__}"
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.machine()}, {torch.get_num_threads()} of {os.cpu_count()} cores"


def version() -> str:
    """This checkout's short commit, with its `-dirty` mark."""
    return re.sub(r"(?<=^\w{7})\w+", "", commit())


def work_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="a folder outside git, for arrays and checkpoints")
    parser.add_argument("--archives", type=lambda text: Path(text).resolve(), help="the folder of DATASET.zip files")
    _add_commit(parser)
    return parser


def workspace_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("datasets", nargs="+")
    _add_commit(parser)
    return parser


def _add_commit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--commit", default=version(), help="of the code that ran, if not this checkout's")


def read(table: str) -> pd.DataFrame:
    return pd.read_csv(FOLDER / table, dtype=str, keep_default_na=False)


def update(table: str, rows: list[dict[str, Any]], key: list[str]) -> None:
    """Add the rows. An older row with the same key gives way."""
    new = pd.DataFrame(rows).fillna("").astype(str)
    with FileLock(Path(tempfile.gettempdir(), "inkproof-results.lock")), replacing(FOLDER / table) as partial:
        old = [read(table)] if (FOLDER / table).exists() else []
        pd.concat([*old, new]).drop_duplicates(key, keep="last").to_csv(partial, index=False)
    print(new.to_string(index=False), flush=True)
