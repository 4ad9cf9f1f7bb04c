"""Keep a workspace's own MLflow store working after the workspace is moved, renamed or copied."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

# MLflow records absolute locations, in these columns, and has no call that changes them.
_LOCATIONS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


def relocate(database: Path) -> None:
    """Point every location at the `mlruns` folder beside the database."""
    here = database.resolve().parent / "mlruns"
    if not (database.is_file() and here.is_dir()):
        return
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for [old] in connection.execute("SELECT artifact_location FROM experiments").fetchall():
            match = re.fullmatch(r"file:.*/mlruns/(inkproof-[\w-]+)", old or "")
            if not match or (new := (here / match[1]).as_uri()) == old:
                continue
            # Version 0.5.0 went on storing models in the old place after a move.
            for run in Path.from_uri(old).glob("*/"):
                if connection.execute("SELECT 1 FROM runs WHERE run_uuid = ?", [run.name]).fetchone():
                    shutil.copytree(run, here / match[1] / run.name, dirs_exist_ok=True)
            for table, column in _LOCATIONS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old || '/') = 1",
                    {"old": old, "new": new},
                )
