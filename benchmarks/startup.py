"""Seconds from starting Python to a first step."""

import os
import subprocess
import sys
import tempfile
import time

_PROGRAM = """
import sys, multiagent_envs as mae
from multiagent_envs.player import RandomPlayer
batch = mae.make_batch(sys.argv[1], 1)
batch.step({role: RandomPlayer(batch).act(step.decisions) for role, step in batch.reset().items()})
"""


def first_and_later_start(name: str) -> tuple[float, float]:
    """With an empty kernel cache, and then with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        return _start(name, cache), _start(name, cache)


def _start(name: str, cache: str) -> float:
    start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", _PROGRAM, name], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start
