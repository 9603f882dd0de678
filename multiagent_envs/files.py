"""Writing files so that a crash or a full disk leaves the previous version whole."""

import csv
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from games.errors import InputError


def user_path(path: str | Path) -> Path:
    """Expands a leading `~`, which a shell leaves alone in `--out=~/cup`."""
    return Path(os.path.expanduser(path))


def require_unused(path: Path) -> None:
    """Refuses a path unless it is an empty folder that can be written, or one can be made there."""
    if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is in use, and this command never overwrites; name a new or empty folder")
    nearest = next(folder for folder in (path, *path.absolute().parents) if os.path.lexists(folder))
    with _refusing_unwritable(path), tempfile.TemporaryFile(dir=nearest):
        path.exists()  # raises if the name is too long


def require_writable(path: Path) -> None:
    """Refuses a path that `replacing` could not write, or that is read-only."""
    if not os.path.isdir(path.parent):
        raise InputError(f"cannot write to {path}: there is no folder {path.parent}")
    with _refusing_unwritable(path):
        if path.exists():
            path.open("rb+").close()
        _draft_of(path).touch()
        _draft_of(path).unlink()


@contextmanager
def _refusing_unwritable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}; name another place") from None


def file_to_resume_from(folder: Path | None, name: str) -> Path:
    if folder is None or not (folder / name).is_file():
        raise InputError(
            "to resume, name the folder of an earlier run" + (f"; {folder} has no {name}" if folder else "")
        )
    return folder / name


def unused_run_folder(env: str) -> Path:
    """Names a folder without making it. The random suffix separates runs that start in the same second."""
    return Path("runs", f"{env}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")


def save_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0].keys(), *(map(_as_cell, row.values()) for row in rows)])


def append_csv(path: Path, cells: Iterable[Any]) -> None:
    with path.open("a", newline="", encoding="utf-8", errors="replace") as file:
        csv.writer(file).writerow(map(_as_cell, cells))


def _as_cell(value: Any) -> Any:
    """Escapes text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which then takes the place of `path` in one move."""
    draft = _draft_of(path)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{os.getpid()}-{path.name}")
