"""Showing one game: in the terminal, or as a GIF."""

import logging
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from games.errors import InputError
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.batch import Batch
from multiagent_envs.gif import FRAME_SECONDS, MAX_GIF_FRAMES, Reel


def check_target(target: str) -> None:
    if target == "terminal":
        return
    path = Path(target)
    if path.suffix.lower() != ".gif" or path.is_dir():
        raise InputError(f"cannot render to {target!r}; give `terminal` or a file ending in .gif")
    if not path.parent.is_dir():
        raise InputError(f"cannot render to {target!r}: there is no folder {str(path.parent)!r}")


def show(lineup: Lineup, seed: int, target: str, console: Console) -> None:
    """Show the first game that an evaluation with this seed plays."""
    check_target(target)
    match = Match(lineup, range(1), seed)
    moments = (match.batch for _ in match.play() if match.batch.took_time)
    if target == "terminal":
        _animate(moments, lineup.names, console)
    else:
        _write_gif(moments, lineup.names, Path(target))


def _animate(moments: Iterator[Batch[Any]], names: list[str], console: Console) -> None:
    frames = (Text.from_ansi(batch.render("ansi", names=names)) for batch in moments)
    if not console.is_terminal:
        for frame in frames:
            console.print(frame, end="\n\n")
        return
    with Live(console=console, auto_refresh=False, vertical_overflow="visible") as live:
        for frame in frames:
            live.update(frame, refresh=True)
            time.sleep(FRAME_SECONDS)


def _write_gif(moments: Iterator[Batch[Any]], names: list[str], path: Path) -> None:
    reel = Reel()
    for batch in islice(moments, MAX_GIF_FRAMES):
        reel.add(batch.render("rgb_array", names=names))
    if next(moments, None) is not None:
        logging.getLogger(__name__).warning("The GIF stops after the game's first %d steps.", MAX_GIF_FRAMES)
    reel.save(path)
