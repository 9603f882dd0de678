"""Sharing a batch's games among threads. Kernels release the GIL, so plain threads run side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from games.compiling import Part

Result = TypeVar("Result")

# Below this, handing games to a thread takes longer than playing them.
MIN_GAMES_A_THREAD = 512


def split_games(num_games: int, threads: int) -> list[Part]:
    parts = max(1, min(threads, num_games // MIN_GAMES_A_THREAD))
    return list(pairwise(num_games * part // parts for part in range(parts + 1)))


def in_parallel(work: Callable[..., Result], jobs: Sequence[Sequence[Any]]) -> list[Result]:
    """`work(*job)` for each job, the first on the calling thread."""
    others = [_pool(os.getpid(), len(jobs) - 1).submit(work, *job) for job in jobs[1:]]
    return [work(*jobs[0]), *(other.result() for other in others)]


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """One a process, since threads do not survive a fork."""
    return ThreadPoolExecutor(size)
