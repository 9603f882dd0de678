"""A run's folder: its lock, and which checkpoints it keeps and resumes from."""

import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from games.errors import InputError
from multiagent_envs.files import replacing
from multiagent_envs.learning.runs.checkpoint import CLASS_FILE, Progress, write_checkpoint
from multiagent_envs.learning.runs.trainers import Trainer
from multiagent_envs.players.policy_format import NAMES_IN_A_FOLDER, POLICY

CHECKPOINTS_KEPT = 2


class RunFolder:
    """Only one run at a time may have a folder open."""

    def __init__(self, path: Path) -> None:
        self.path, self.policy_file = path, path / NAMES_IN_A_FOLDER[POLICY]
        self._checkpoints = path.resolve() / "checkpoints"
        path.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(path / ".lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"{path} is in use by a run that is still going") from None

    def close(self) -> None:
        self._lock.release()

    def save_checkpoint(self, trainer: Trainer, progress: Progress) -> None:
        """The checkpoint appears whole, or not at all."""
        final = self._checkpoints / f"{trainer.algorithm.iteration:08d}"
        if final.exists():
            return
        draft = self._empty_draft()
        write_checkpoint(draft, trainer.algorithm, trainer.league.snapshots, progress)
        for file in filter(Path.is_file, draft.rglob("*")):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        draft.rename(final)
        for old in self._saved()[:-CHECKPOINTS_KEPT]:
            shutil.rmtree(old.rename(draft))

    def restore(self, trainer: Trainer, say: Callable[[str], None]) -> Progress | None:
        """Restore the trainer from the newest whole checkpoint. Returns None if the run has saved nothing yet."""
        faults: dict[Path, InputError] = {}
        for path in reversed(self._saved()):
            try:
                checkpoint = trainer.read(path)
            except InputError as fault:
                faults[path] = fault
                continue
            trainer.restore(checkpoint)
            for damaged, reason in faults.items():
                # The run will reach this number again, so the damaged checkpoint must give up its name.
                kept = damaged.rename(damaged.with_name(f"damaged-{damaged.name}-{secrets.token_hex(2)}"))
                say(f"Checkpoint {damaged.name} is damaged, and is now {kept.name} ({reason}). Using {path.name}.")
            self._update_class_files(trainer)
            return checkpoint.progress
        if faults or self.policy_file.exists():
            cause = "; ".join(map(str, faults.values())) or f"there is none in {self.path / 'checkpoints'}"
            raise InputError(
                f"{self.path} has no whole checkpoint to resume from ({cause}). Its files are unchanged; "
                "put its checkpoints back, or start a new run in another folder"
            )
        return None

    def _update_class_files(self, trainer: Trainer) -> None:
        """`Algorithm.from_checkpoint` imports the classes that a checkpoint names, and they move between releases."""
        draft = self._empty_draft()
        trainer.algorithm.save_to_path(draft)
        for current in draft.rglob(CLASS_FILE):
            for old in filter(Path.exists, (path / current.relative_to(draft) for path in self._saved())):
                with replacing(old) as replacement:
                    shutil.copyfile(current, replacement)
        shutil.rmtree(draft)

    def _empty_draft(self) -> Path:
        draft = self._checkpoints / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        return draft

    def _saved(self) -> list[Path]:
        return sorted(self._checkpoints.glob("[0-9]" * 8))
