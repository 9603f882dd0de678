"""Every game through every view of it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import multiagent_envs as mae
from multiagent_envs.cli.bench import drivers
from multiagent_envs.cli.bench.sheet import Figure, Sheet
from multiagent_envs.cli.bench.timing import Driver, Request

BOARDS, WORLDS = (1024, 4096, 8192), (16, 64)
HEADINGS = ("Game", "Batch", "VectorEnv", "Of batch", "Dict", "Parallel", "Of dict", "AEC", "Env")


def measure(request: Request) -> Iterator[Sheet]:
    rows = [_row(request, name) for name in request.envs]
    yield Sheet("interfaces", "Turns a second through each interface", HEADINGS, rows)


def _row(request: Request, name: str) -> list[Any]:
    """The batch and the vector each count at their better size."""
    sizes = WORLDS if mae.make_batch(name, 1).seats_are_roles else BOARDS
    arrays: dict[Any, Driver] = {}
    for size in sizes:
        arrays["batch", size] = drivers.batch_steps(mae.make_batch(name, size), per_agent=True)
        arrays["vector", size] = drivers.vector_steps(mae.make_vector(name, size))
    dicts = {"dict": drivers.rllib_steps(mae.make(name))}
    others = {"env": drivers.single_steps(mae.make_single(name))}
    with suppress(mae.InputError):  # not every game has these
        others["aec"] = drivers.aec_steps(mae.make_aec(name))
        dicts["parallel"] = drivers.parallel_steps(mae.make_parallel(name))
    rates = request.rates(arrays) | request.rates(dicts) | request.rates(others)
    batch, vector = (max(rates[view, size] for size in sizes) for view in ("batch", "vector"))
    parallel = rates.get("parallel")
    of_batch = Figure(vector / batch)
    of_dict = parallel and Figure(parallel / rates["dict"])
    return [name, batch, vector, of_batch, rates["dict"], parallel, of_dict, rates.get("aec"), rates["env"]]
