"""Batches of each size, with the observation that training uses, on one and two threads."""

import math
import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import multiagent_envs as mae
from multiagent_envs.cli.bench.drivers import batch_steps
from multiagent_envs.cli.bench.sheet import Figure, Sheet
from multiagent_envs.cli.bench.timing import Request, training_observation

HEADINGS = ("Game", "1 game", "64", "1,024", "Most", "Games at most", "Two threads", "Peak memory")
MOST_GAMES, MOST_BYTES = 16_384, 1 << 29


def _world(animals: int) -> dict[str, Any]:
    """At the default density."""
    side, hunters = round(math.sqrt(animals * 8)), animals // 16
    return {"width": side, "height": side, "num_hunters": hunters, "num_prey": animals - hunters}


LARGE: dict[str, dict[str, dict[str, Any]]] = {
    "battlesnake-v0": {"25 x 25, 16 snakes": {"width": 25, "height": 25, "num_snakes": 16}},
    "bomberman-v0": {"size 63": {"size": 63}},
    "hunter-prey-v0": {"10,000 animals": _world(10_000)},
    "oshi-zumo-v0": {"large": {"preset": "large"}},
}


def measure(request: Request) -> Iterator[Sheet]:
    sheet = Sheet("sizes", "Agent steps a second by batch size", HEADINGS)
    for name in request.envs:
        for title, options in {"": {}, **LARGE.get(name, {})}.items():
            make = partial(mae.make_batch, name, **training_observation(name), **options)
            sheet.rows.append([f"{name}, {title}".removesuffix(", "), *_row(request, make)])
    yield sheet


def _row(request: Request, make: Any) -> list[Any]:
    _peak_bytes(make, 1)  # the first loads the kernels
    most = min(MOST_GAMES, 1 << (MOST_BYTES * 64 // _peak_bytes(make, 64)).bit_length() - 1)

    def drive(games: int, threads: int = 1) -> Any:
        return batch_steps(make(games, threads=threads), per_agent=True)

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
