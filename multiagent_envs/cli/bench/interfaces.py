"""Every game through every interface, with the observation that training uses."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import multiagent_envs as mae
from multiagent_envs.cli.bench import drivers
from multiagent_envs.cli.bench.sheet import Sheet
from multiagent_envs.cli.bench.timing import Request, training_observation

BOARDS, WORLDS = 1024, 16  # games at once
HEADINGS = ("Game", "Batch", "VectorEnv", "Dict", "Parallel", "AEC", "Env")


def measure(request: Request) -> Iterator[Sheet]:
    rows = [_row(request, name) for name in request.envs]
    yield Sheet("interfaces", "Decisions that the caller receives each second", HEADINGS, rows)


def _row(request: Request, name: str) -> list[Any]:
    options = training_observation(name)
    size = WORLDS if mae.make_batch(name, 1).seats_are_roles else BOARDS
    views = {
        "Batch": drivers.batch_steps(mae.make_batch(name, size, **options), per_agent=True),
        "VectorEnv": drivers.vector_steps(mae.make_vector(name, size, **options)),
        "Dict": drivers.rllib_steps(mae.make(name, **options), per_agent=True),
        "Env": drivers.single_steps(mae.make_single(name, **options)),
    }
    with suppress(mae.InputError):  # not every game has these
        views["AEC"] = drivers.aec_steps(mae.make_aec(name, **options))
        views["Parallel"] = drivers.parallel_steps(mae.make_parallel(name, **options), per_agent=True)
    return [name, *map(request.rates(views).get, HEADINGS[1:])]
