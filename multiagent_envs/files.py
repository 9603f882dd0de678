"""Writing files so that a crash or a full disk leaves the previous version whole."""

import csv
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from games.errors import InputError


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is in use, and this command never overwrites; name a new or empty folder")


def file_to_resume_from(folder: Path | None, name: str) -> Path:
    if folder is None or not (folder / name).is_file():
        raise InputError(
            "to resume, name the folder of an earlier run" + (f"; {folder} has no {name}" if folder else "")
        )
    return folder / name


def unused_run_folder(env: str) -> Path:
    """Its name only. The random end keeps apart runs that start in one second."""
    return Path("runs", f"{env}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")


def save_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0].keys(), *(map(_as_cell, row.values()) for row in rows)])


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which then takes the place of `path` in one move."""
    draft = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
