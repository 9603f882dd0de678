"""Drawing games, and evaluating players."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from rich.console import Console

from multiagent_envs.arena import export
from multiagent_envs.arena.evaluation import evaluate_lineup
from multiagent_envs.arena.match import Lineup
from multiagent_envs.arena.recording import record
from multiagent_envs.cli.bench.sheet import Sheet
from multiagent_envs.cli.bench.timing import Driver, Request, calls
from multiagent_envs.core.registry import lookup

HEADINGS = ("Game", "Text", "Pixels", "GIF", "Page", "Games of bots", "Games of the baseline")
FRAMES, GAMES, WORLDS = 40, 256, 4


def measure(request: Request) -> Iterator[Sheet]:
    with tempfile.TemporaryDirectory() as folder:
        rows = [_row(request, name, Path(folder)) for name in request.envs]
    yield Sheet("watching", "Frames drawn a second, and games evaluated a second", HEADINGS, rows)


def _row(request: Request, name: str, folder: Path) -> list[Any]:
    entry = lookup(name)
    bots = Lineup(name, [entry.yardstick])
    replay, games = record(bots, 0), WORLDS if bots.roles else GAMES
    replay = replay._replace(frames=replay.frames[:FRAMES])
    frames = cycle(range(len(replay.frames)))
    drivers: dict[str, Driver] = {
        "Text": calls(lambda: replay.draw(next(frames), "ansi")),
        "Pixels": calls(lambda: replay.draw(next(frames), "rgb_array")),
        "GIF": calls(partial(export.show, replay, str(folder / "game.gif"), Console()), len(replay.frames)),
        "Page": calls(partial(export.show, replay, str(folder / "game.html"), Console()), len(replay.frames)),
        "Games of bots": calls(partial(evaluate_lineup, bots, games, 0), games),
    }
    if "baseline" in entry.bot_names:
        lineup = Lineup(name, ["baseline", entry.yardstick][: bots.seats])
        drivers["Games of the baseline"] = calls(partial(evaluate_lineup, lineup, games, 0), games)
    return [name, *map(request.rates(drivers).get, HEADINGS[1:])]
