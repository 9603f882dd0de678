"""Output files. One may replace an earlier output of its own kind, and never an input or any other file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from games.errors import InputError
from multiagent_envs.files import require_writable, user_path

TERMINAL = "terminal"
SIGNATURE_BYTES = 1024


class Kind(NamedTuple):
    name: str
    signature: bytes  # a regular expression for how a file of this kind begins


RATINGS = Kind("table of ratings", rb"player,rating,low,high,")
COMPARISON = Kind("comparison of runs", rb"\x89PNG.*tEXtSoftware\0multiagent-envs comparison")
BATTLESNAKE_LOG = Kind("Battlesnake log", rb'\{"id":"[^"]*","ruleset":\{"name":"\w+","version":"multiagent-envs"')
RENDERINGS = {
    ".gif": Kind("GIF", rb"GIF8[79]a"),
    ".html": Kind("replay page", rb"<!doctype html>.*Content-Security-Policy.*<title>Replay</title>"),
    ".jsonl": Kind("replay", rb'\{"format": ?"multiagent-envs replay"'),
}


def check_output(path: Path, kind: Kind, others: Iterable[Path | None] = ()) -> None:
    """Refuses a path that cannot or must not be written. `others` are the command's inputs and other outputs."""
    if any(other and os.path.realpath(other) == os.path.realpath(path) for other in others):
        raise InputError(f"cannot write to {path}: this command already uses it; name another file")
    if os.path.exists(path) and not _may_replace(path, kind):
        raise InputError(f"cannot write to {path}: it exists, and is not a {kind.name} of ours; name another file")
    require_writable(path)


def check_suffix(path: Path, suffixes: Iterable[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write to {path}; give a file ending in {', '.join(suffixes)}")


def render_path(target: str, others: Iterable[Path | None] = ()) -> Path | None:
    """Checks the value of `--render`. Returns its file, or None for the terminal."""
    if target == TERMINAL:
        return None
    path = user_path(target)
    check_suffix(path, RENDERINGS)
    check_output(path, RENDERINGS[path.suffix.lower()], others)
    return path


def _may_replace(path: Path, kind: Kind) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(SIGNATURE_BYTES)
    return not start or bool(re.match(kind.signature, start, re.DOTALL))
