"""Batches of 1 to 65,536 games, under small, usual and large settings, on one and two threads."""

import math
import tracemalloc
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import multiagent_envs as mae
from multiagent_envs.cli.bench.drivers import batch_steps
from multiagent_envs.cli.bench.sheet import AGAINST_PEERS, Figure, Sheet
from multiagent_envs.cli.bench.timing import Request

MOST_GAMES, MOST_BYTES = 65_536, 2 << 30
POPULATIONS = (1000, 10_000, 100_000)


class Setting(NamedTuple):
    options: Mapping[str, Any] = {}
    player: str | None = None  # if random play would not do
    skip: int = 0  # steps before the timing
    most_games: int = MOST_GAMES


def _world(animals: int) -> dict[str, Any]:
    """At the default density."""
    side, hunters = round(math.sqrt(animals * 8)), animals // 16
    return {"width": side, "height": side, "num_hunters": hunters, "num_prey": animals - hunters}


_CONSTRICTOR = {"ruleset": "constrictor", "width": 25, "height": 25, "num_snakes": 2}
SETTINGS: dict[str, dict[str, Setting]] = {
    "battlesnake-v0": {
        "7 x 7, 2 snakes": Setting({"width": 7, "height": 7, "num_snakes": 2}),
        "25 x 25, 16 snakes": Setting({"width": 25, "height": 25, "num_snakes": 16}),
        "snakes of over 100 on 25 x 25": Setting(_CONSTRICTOR, "spacer", skip=100, most_games=1024),
        "royale": Setting({"ruleset": "royale"}),
        "wrapped, centred-planes": Setting({"ruleset": "wrapped", "observation": "centred-planes"}),
        "outlook": Setting({"observation": "outlook", "window": 7}, most_games=4096),
        "max-bordered-51s": Setting({"observation": "max-bordered-51s"}),
    },
    "bomberman-v0": {
        "size 7, 2 agents": Setting({"size": 7, "num_agents": 2}),
        "size 63": Setting({"size": 63}),
        "window 7, escapable": Setting({"window": 7, "mask": "escapable"}, most_games=4096),
    },
    "hunter-prey-v0": {
        "classic": Setting({"preset": "classic"}),
        "ten times the animals": Setting(_world(3200)),
        "3,200 on 5 x 5": Setting(_world(3200) | {"width": 5, "height": 5}),
        "wrapped, 8,192 x 8,192": Setting({"width": 8192, "height": 8192, "wrapped": True}),
    },
    "ecosystem-v0": {"ten times the animals": Setting(_world(1700)), "window 15": Setting({"window": 15})},
    "leduc-v0": {"20 clones": Setting({"clones": 20})},
    "oshi-zumo-v0": {"large": Setting({"preset": "large"})},
    "loss-game-v0": {"16 dimensions": Setting({"dimensions": 16})},
}


def measure(request: Request) -> Iterator[Sheet]:
    headings = ("Game", "1 game", "64", "1,024", "Most", "Games at most", "Two threads", "Peak memory")
    sheet = Sheet("sizes", "Turns a second by batch size; for hunters and prey, agent steps", headings)
    for name in request.envs:
        for title, setting in {"": Setting(), **SETTINGS.get(name, {})}.items():
            sheet.rows.append([f"{name}, {title}".removesuffix(", "), *_row(request, name, setting)])
    yield sheet
    yield _populations(request)


def _row(request: Request, name: str, setting: Setting) -> list[Any]:
    make: Any = partial(mae.make_batch, name, **setting.options)
    per_agent = make(1).seats_are_roles
    _peak_bytes(make, 1)  # the first loads the kernels
    most = min(setting.most_games, 1 << (MOST_BYTES * 64 // _peak_bytes(make, 64)).bit_length() - 1)

    def drive(games: int, threads: int = 1) -> Any:
        return batch_steps(make(games, threads=threads), per_agent, setting.player, setting.skip)

    small = request.rates({games: drive(games) for games in (1, 64, 1024) if games <= most})
    large, speed_up = request.speed_up(drive(most), drive(most, threads=2))
    memory = Figure(_peak_bytes(make, most) / 2**20, " MiB")
    return [*map(small.get, (1, 64, 1024)), large, f"{most:,}", Figure(speed_up), memory]


def _peak_bytes(make: Any, games: int) -> int:
    """Of a batch and its rows over a few steps, as allocated."""
    tracemalloc.start()
    try:
        next(batch_steps(make(games), skip=2))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _populations(request: Request) -> Sheet:
    """Episodes are too short for a population to stray far from its start."""
    sheet = Sheet("populations", "Agent steps a second in one world", AGAINST_PEERS)
    for name in (name for name in ("hunter-prey-v0", "ecosystem-v0") if name in request.envs):
        worlds = {animals: mae.make_batch(name, 1, max_steps=15, **_world(animals)) for animals in POPULATIONS}
        rates = request.rates({animals: batch_steps(world, per_agent=True) for animals, world in worlds.items()})
        for animals, rate in rates.items():
            sheet.compare(f"{name}, {animals:,} animals", rate, "the fastest of the three", max(rates.values()))
    return sheet
