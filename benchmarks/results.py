"""The committed tables under results/."""

import argparse
import os
import platform
import re
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from inkproof.workspace.tools import commit

FOLDER = Path(__file__).resolve().parent / "results"


def hardware(device: str) -> str:
    if device == "cuda":
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.machine()}, {torch.get_num_threads()} of {os.cpu_count()} cores"


def version() -> str:
    """This checkout's short commit, with its `-dirty` mark."""
    return re.sub(r"(?<=^\w{7})\w+", "", commit())


def workspace_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--commit", default=version(), help="of the code that ran, if not this checkout's")
    return parser


def update(table: str, rows: list[dict[str, Any]], key: list[str]) -> None:
    """Add the rows. An older row with the same key gives way."""
    path, new = FOLDER / table, pd.DataFrame(rows).fillna("").astype(str)
    old = [pd.read_csv(path, dtype=str, keep_default_na=False)] if path.exists() else []
    pd.concat([*old, new]).drop_duplicates(key, keep="last").to_csv(path, index=False)
    print(new.to_string(index=False))
