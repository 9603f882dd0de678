"""Showing a replay: in the terminal, as a GIF, or as a page."""

import base64
import io
import json
import logging
import time
from importlib.resources import files
from pathlib import Path
from typing import Any

from PIL import Image
from rich.console import Console
from rich.live import Live
from rich.text import Text

from games.drawing.palette import SEAT_COLOURS
from multiagent_envs.arena.replay_format import Replay
from multiagent_envs.files import replacing
from multiagent_envs.wrappers.gif import FRAME_SECONDS, MAX_GIF_FRAMES, Reel

MAX_PAGE_FRAMES = 10_001


def show(replay: Replay, path: str | Path | None, console: Console) -> None:
    """Writes a `.gif`, `.html` or `.jsonl` file, or without a path plays the game on the console."""
    if path is None:
        _animate(replay, console)
    else:
        write = {".gif": _write_gif, ".html": _write_page, ".jsonl": Replay.save}[Path(path).suffix.lower()]
        write(replay, Path(path))


def page(name: str, data: Any) -> str:
    """Builds a self-contained page. `<` is escaped, so that the data cannot close its script element."""
    folder = files(__package__) / "pages"
    text = (folder / name).read_text("utf-8").replace("/*STYLE*/", (folder / "style.css").read_text("utf-8"))
    return text.replace('"DATA"', json.dumps(data).replace("<", "\\u003c"))


def picture_url(pixels: Any) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _first_frames(replay: Replay, most: int, what: str) -> range:
    if len(replay.frames) > most:
        logging.getLogger(__name__).warning("The %s stops after the game's first %d steps.", what, most)
    return range(min(len(replay.frames), most))


def _animate(replay: Replay, console: Console) -> None:
    frames = (Text.from_ansi(replay.draw(index, "ansi")) for index in range(len(replay.frames)))
    if not console.is_terminal:
        for frame in frames:
            console.print(frame, end="\n\n")
        return
    with Live(console=console, auto_refresh=False, vertical_overflow="visible") as live:
        for frame in frames:
            live.update(frame, refresh=True)
            time.sleep(FRAME_SECONDS)


def _write_gif(replay: Replay, path: Path) -> None:
    reel = Reel()
    for index in _first_frames(replay, MAX_GIF_FRAMES, "GIF"):
        reel.add(replay.draw(index, "rgb_array"))
    reel.save(path)


def _write_page(replay: Replay, path: Path) -> None:
    frames = [
        replay.frames[index].model_dump(mode="json", exclude={"state"})
        | {"picture": picture_url(replay.draw(index, "rgb_array"))}
        for index in _first_frames(replay, MAX_PAGE_FRAMES, "page")
    ]
    is_whole = replay.is_whole and len(frames) == len(replay.frames)
    data = {
        "env": replay.header.env,
        "players": replay.header.players,
        "colours": SEAT_COLOURS,
        "frames": frames,
        "whole": is_whole,
    }
    with replacing(path) as draft:
        draft.write_text(page("viewer.html", data), encoding="utf-8")
