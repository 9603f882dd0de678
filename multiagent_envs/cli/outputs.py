"""What the commands need for their output files: the arena's checks, and a line that announces each file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from multiagent_envs.arena.outputs import (
    BATTLESNAKE_LOG,
    COMPARISON,
    RATINGS,
    Kind,
    check_output,
    check_suffix,
    render_path,
)
from multiagent_envs.cli.app import console

__all__ = [
    "BATTLESNAKE_LOG",
    "COMPARISON",
    "RATINGS",
    "Kind",
    "announcing",
    "check_output",
    "check_suffix",
    "render_path",
]


@contextmanager
def announcing(path: Path | None, stderr: bool = False) -> Iterator[None]:
    """After the block has written `path`, prints whether it is new or replaced an earlier output."""
    verb = "Replaced" if path and path.exists() else "Saved"
    yield
    if path:
        console(stderr).print(f"{verb} {path}", soft_wrap=True)
