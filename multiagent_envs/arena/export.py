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
from games.errors import InputError
from multiagent_envs.arena.replay import Replay
from multiagent_envs.files import replacing
from multiagent_envs.wrappers.gif import FRAME_SECONDS, MAX_GIF_FRAMES, Reel

MAX_PAGE_FRAMES = 10_001
SUFFIXES = (".gif", ".html", ".jsonl")


def check_target(target: str, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    if target == "terminal" and suffixes == SUFFIXES:
        return
    path = Path(target)
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(
            f"cannot write to {target!r}; give {'`terminal` or ' * (suffixes == SUFFIXES)}"
            f"a file ending in {', '.join(suffixes)}"
        )
    if not path.parent.is_dir():
        raise InputError(f"cannot write to {target!r}: there is no folder {str(path.parent)!r}")


def show(replay: Replay, target: str, console: Console) -> None:
    check_target(target)
    if target == "terminal":
        _animate(replay, console)
    else:
        {".gif": _write_gif, ".html": _write_page, ".jsonl": Replay.save}[Path(target).suffix.lower()](
            replay, Path(target)
        )


def page(name: str, data: Any) -> str:
    """A page that stands alone. Its data cannot close the element that holds it."""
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
