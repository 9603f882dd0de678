"""Showing a replay: in the terminal, as a GIF, or as a page."""

import logging
import time
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from games.drawing.description import FRAME_SECONDS
from multiagent_envs.arena.pages.viewer import replay_page
from multiagent_envs.arena.replay_format import Replay
from multiagent_envs.files import replacing
from multiagent_envs.wrappers.gif import MAX_GIF_FRAMES, Reel


def show(replay: Replay, path: str | Path | None, console: Console) -> None:
    """Writes a `.gif`, `.html` or `.jsonl` file, or without a path plays the game on the console."""
    if path is None:
        _animate(replay, console)
    else:
        write = {".gif": _write_gif, ".html": _write_page, ".jsonl": Replay.save}[Path(path).suffix.lower()]
        write(replay, Path(path))


def _animate(replay: Replay, console: Console) -> None:
    frames = (Text.from_ansi(replay.draw(index, "ansi")) for index in range(len(replay.frames)))
    if not console.is_terminal:
        for frame in frames:
            console.print(frame, end="\n\n")
        return
    with Live(console=console, auto_refresh=False, vertical_overflow="visible") as live:
        for frame in frames:
            live.update(frame, refresh=True)
            time.sleep(_seconds_a_frame(replay))


def _seconds_a_frame(replay: Replay) -> float:
    picture = replay.describe(0)
    return picture.seconds if picture else FRAME_SECONDS


def _write_gif(replay: Replay, path: Path) -> None:
    if len(replay.frames) > MAX_GIF_FRAMES:
        logging.getLogger(__name__).warning("The GIF stops after the game's first %d steps.", MAX_GIF_FRAMES)
    reel = Reel()
    for index in range(min(len(replay.frames), MAX_GIF_FRAMES)):
        reel.add(replay.draw(index, "rgb_array"))
    reel.save(path, _seconds_a_frame(replay))


def _write_page(replay: Replay, path: Path) -> None:
    page = replay_page(replay)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
