"""A run's folder: its description, and the checkpoints that it resumes from."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from games.errors import InputError
from games.options import Checked
from multiagent_envs.files import file_to_resume_from, replacing
from multiagent_envs.players.policy_format import load_player

FORMAT_VERSION = 1
CHECKPOINTS_KEPT = 2
_DESCRIPTION, _PROGRESS = "run.json", "progress.json"


class _Description(Checked):
    format_version: int
    env: str
    options: dict[str, Any]
    settings: dict[str, Any]


def read_description(path: Path | None) -> dict[str, Any]:
    file = file_to_resume_from(path, _DESCRIPTION)
    try:
        description = _Description.parse(json.loads(file.read_bytes())).model_dump()
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from None
    version = description["format_version"]
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}; upgrade it")
    return description


class RunFolder:
    """One run at a time may have it open."""

    def __init__(self, path: Path, description: Mapping[str, Any]) -> None:
        self.path, self._checkpoints = path, path.resolve() / "checkpoints"
        path.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(path / ".lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"{path} is in use by a run that is still going") from None
        with replacing(path / _DESCRIPTION) as draft:
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **description}, indent=2))

    def close(self) -> None:
        self._lock.release()

    def save_checkpoint(self, trainer: Any, progress: Mapping[str, Any]) -> None:
        """It appears whole, or not at all."""
        draft, final = self._checkpoints / ".draft", self._checkpoints / f"{trainer.algorithm.iteration:08d}"
        if final.exists():
            return
        shutil.rmtree(draft, ignore_errors=True)
        trainer.algorithm.save_to_path(draft)
        for name, policy in trainer.league.snapshots.items():
            policy.save(draft / f"{name}.safetensors")
        (draft / _PROGRESS).write_text(
            json.dumps({**progress, "agent_steps": trainer.agent_steps, "league": trainer.league.state()})
        )
        for file in filter(Path.is_file, draft.rglob("*")):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        draft.rename(final)
        for old in self._saved()[:-CHECKPOINTS_KEPT]:
            shutil.rmtree(old.rename(draft))

    def restore(self, trainer: Any) -> dict[str, Any] | None:
        """From the latest checkpoint, if there is one. Returns the progress that was saved with it."""
        for latest in self._saved()[-1:]:
            trainer.algorithm.restore_from_path(latest)
            progress = json.loads((latest / _PROGRESS).read_bytes())
            trainer.league.restore(
                progress["league"], {file.stem: load_player(file) for file in latest.glob("*.safetensors")}
            )
            trainer.agent_steps = progress["agent_steps"]
            return progress
        return None

    def _saved(self) -> list[Path]:
        return sorted(self._checkpoints.glob("[0-9]*"))
