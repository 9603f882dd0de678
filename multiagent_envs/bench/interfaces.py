"""Every game through every view of it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import multiagent_envs as mae
from multiagent_envs.bench import drivers
from multiagent_envs.bench.sheet import Figure, Sheet
from multiagent_envs.bench.timing import Driver, Request

BOARDS, WORLDS = (1024, 4096, 8192), (16, 64)
HEADINGS = ("Game", "Batch", "VectorEnv", "Of batch", "Dict", "Parallel", "Of dict", "AEC", "Env")


def measure(request: Request) -> Iterator[Sheet]:
    rows = [_row(request, name) for name in request.envs]
    yield Sheet("interfaces", "Turns a second through each interface", HEADINGS, rows)


def _row(request: Request, name: str) -> list[Any]:
    """The batch and the vector each count at their better size."""
    sizes = WORLDS if mae.make_batch(name, 1).seats_are_roles else BOARDS
    views: dict[Any, Driver] = {"dict": drivers.rllib_steps(mae.make(name))}
    views["env"] = drivers.single_steps(mae.make_single(name))
    for size in sizes:
        views["batch", size] = drivers.batch_steps(mae.make_batch(name, size), per_agent=True)
        views["vector", size] = drivers.vector_steps(mae.make_vector(name, size))
    with suppress(mae.InputError):  # not every game has these
        views["aec"] = drivers.aec_steps(mae.make_aec(name))
        views["parallel"] = drivers.parallel_steps(mae.make_parallel(name))
    rates = request.rates(views)
    batch, vector = (max(rates[view, size] for size in sizes) for view in ("batch", "vector"))
    parallel = rates.get("parallel")
    of_batch = Figure(vector / batch, least=0.5)
    of_dict = parallel and Figure(parallel / rates["dict"], least=0.8)
    return [name, batch, vector, of_batch, rates["dict"], parallel, of_dict, rates.get("aec"), rates["env"]]
