"""A run's folder, and what is saved in it."""

import json
import shutil
from pathlib import Path
from typing import Any

from multiagent_envs.files import require_unused, unused_run_folder

FORMAT_VERSION = 1
CHECKPOINTS_KEPT = 2


class RunFolder:
    def __init__(self, path: Path | None, description: dict[str, Any]) -> None:
        self.path = unused_run_folder(description["env"]) if path is None else path
        require_unused(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / "run.json").open("x") as file:  # exclusive: another run may be starting too
            json.dump({"format_version": FORMAT_VERSION, **description}, file, indent=2)

    def save_checkpoint(self, algorithm: Any) -> None:
        folder = self.path.resolve() / "checkpoints"
        draft, final = folder / ".draft", folder / f"{algorithm.iteration:08d}"
        if final.exists():
            return
        algorithm.save_to_path(draft)
        draft.rename(final)
        for old in sorted(folder.glob("[0-9]*"))[:-CHECKPOINTS_KEPT]:
            shutil.rmtree(old)
