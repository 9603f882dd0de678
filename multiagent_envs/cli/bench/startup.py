"""From starting Python to a first step, and memory over a long run. Each is a process of its own."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from multiagent_envs.cli.bench.sheet import Figure, Sheet
from multiagent_envs.cli.bench.timing import Request, clock

HEADINGS = ("Game", "First start", "Later starts", "Memory then", "Growth in a long run")
LONG_RUN = 5e7  # turns, or animals' actions, for each of a request's seconds: 10 million by default

_FIRST_STEP = """
import resource, sys, multiagent_envs as mae
from multiagent_envs.players.sampling import RandomPlayer
def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
batch = mae.make_batch(sys.argv[1], 1)
batch.step({role: RandomPlayer(batch).act(step.decisions) for role, step in batch.reset().items()})
print(peak_mib())
"""
_LONG_RUN = """
from multiagent_envs.cli.bench.drivers import batch_steps
is_world = batch.seats_are_roles
steps = batch_steps(mae.make_batch(sys.argv[1], 16 if is_world else 1024), per_agent=is_world, skip=500)
done, before = next(steps)[1], peak_mib()
while done < float(sys.argv[2]):
    done += next(steps)[1]
print(peak_mib() - before)
"""


def measure(request: Request) -> Iterator[Sheet]:
    yield Sheet("startup", "Start-up and memory", HEADINGS, [_row(request, name) for name in request.envs])


def _row(request: Request, name: str) -> list[Any]:
    """With an empty kernel cache, and then with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        (first, _), (later, memory) = (_run(_FIRST_STEP, cache, name) for _ in range(2))
        _, growth = _run(_FIRST_STEP + _LONG_RUN, cache, name, str(LONG_RUN * request.seconds))
    seconds = Figure(first, " s", most=20), Figure(later, " s", most=2)
    return [name, *seconds, Figure(memory, " MiB"), Figure(growth, " MiB", most=10)]


def _run(program: str, cache: str, *arguments: str) -> tuple[float, float]:
    """Its seconds, and the last number that it prints."""
    start, environment = clock(), os.environ | {"NUMBA_CACHE_DIR": cache}
    done = subprocess.run([sys.executable, "-c", program, *arguments], env=environment, check=True, capture_output=True)
    return clock() - start, float(done.stdout.split()[-1])
