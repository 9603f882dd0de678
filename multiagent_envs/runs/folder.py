"""A run's folder, and what is saved in it."""

import csv
import json
import shutil
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from multiagent_envs.files import replacing, require_unused

FORMAT_VERSION = 1
CHECKPOINTS_KEPT = 2


class RunFolder:
    def __init__(self, path: Path | None, description: dict[str, Any]) -> None:
        self.path = _make_new_folder(description["env"]) if path is None else path
        require_unused(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / "run.json").open("x") as file:  # exclusive: another run may be starting too
            json.dump({"format_version": FORMAT_VERSION, **description}, file, indent=2)

    def save_table(self, rows: Sequence[dict[str, Any]]) -> None:
        with replacing(self.path / "progress.csv") as draft, draft.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])

    def save_checkpoint(self, algorithm: Any) -> None:
        folder = self.path.resolve() / "checkpoints"
        draft, final = folder / ".draft", folder / f"{algorithm.iteration:08d}"
        if final.exists():
            return
        algorithm.save_to_path(draft)
        draft.rename(final)
        for old in sorted(folder.glob("[0-9]*"))[:-CHECKPOINTS_KEPT]:
            shutil.rmtree(old)


def _make_new_folder(env: str) -> Path:
    stem = f"{env}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return path
