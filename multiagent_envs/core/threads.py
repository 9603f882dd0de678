"""Sharing a batch's games among threads. Kernels release the GIL, so plain threads run side by side."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from games.compiler.compiling import Part

Result = TypeVar("Result")

MIN_GAMES_A_THREAD = 512  # below this, handing games to a thread takes longer than playing them
MAX_GAMES_A_PART = 2048  # so that the kernels of a step find a part's games still in the cache


def split_games(games: Part, threads: int, weight: float = 1) -> list[Part]:
    """`weight` is how many small board games one of these is worth."""
    count = len(games)
    threads = max(1, min(threads, int(count * weight // MIN_GAMES_A_THREAD)))
    parts = max(1, min(count, threads * math.ceil(count * weight / threads / MAX_GAMES_A_PART)))
    return [games[count * part // parts : count * (part + 1) // parts] for part in range(parts)]


def in_parallel(work: Callable[..., Result], jobs: Sequence[Sequence[Any]], threads: int) -> list[Result]:
    """`work(*job)` for each job. The calling thread is one of the `threads`."""
    if len(jobs) == 1:
        return [work(*jobs[0])]
    results: list[Any] = [None] * len(jobs)
    waiting = enumerate(jobs)

    def take_jobs() -> None:
        for index, job in waiting:
            results[index] = work(*job)

    helpers = [_pool(os.getpid(), threads - 1).submit(take_jobs) for _ in range(min(threads, len(jobs)) - 1)]
    take_jobs()
    for helper in helpers:
        helper.result()
    return results


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """One a process, since threads do not survive a fork."""
    return ThreadPoolExecutor(size)
