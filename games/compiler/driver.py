"""Runs a function of one game, or of one agent, for many of them. No other code loops over a batch's games.

`states` is an array with a record for each game, and the function gets one record. Any further state of a game comes
in the arrays `by_game`.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import helper, kernel, specialised
from games.compiler.intrinsics import items_at

Function = Callable[..., Any]
Indices = NDArray[np.intp]
GAMES_AHEAD = 2  # how far ahead of the loop a game's state is prefetched


class SlotError(IndexError):
    """A slot is not in the batch."""


class Workspace(threading.local):
    """Working memory for a job. Each thread gets its own, from `make(*args)`, and a pickle carries none of it."""

    def __init__(self, make: Callable[..., tuple[Any, ...]], *args: Any) -> None:
        self._recipe, self._arrays = (make, *args), make(*args)

    def __call__(self) -> tuple[Any, ...]:
        return self._arrays

    def __reduce__(self) -> Any:
        return Workspace, self._recipe


class Job(NamedTuple):
    """A function, and what the driver needs in order to run it."""

    function: Function
    args: tuple[Any, ...] = ()  # its last arguments, the same on every call
    workspace: Callable[[], tuple[Any, ...]] = tuple  # gives the calling thread's working memory, passed before `args`
    prepare: Function | None = None  # `prepare(game, *workspace)` does the work that a game's agents share
    prefetch: Function | None = None  # `prefetch(game, upcoming)` starts to load a game that the loop will reach


class Threads(NamedTuple):
    """How a loop may be shared out."""

    most: int = 1
    least_share: int = 1  # of games or slots; with fewer, handing them to a thread takes longer than running them


ONE_THREAD = Threads()


def for_games(
    job: Job,
    states: Any,
    games: Indices,
    by_game: tuple[Any, ...] = (),
    args: tuple[Any, ...] = (),
    threads: Threads = ONE_THREAD,
) -> None:
    """Calls `function(game, *by_game, *workspace, *job.args, *args)`, with each array of `by_game` indexed by game."""
    if threads.most == 1 or len(games) < 2 * threads.least_share:
        return _game_loop(job.function, job.prefetch)(states, games, by_game, job.workspace() + job.args + args)
    _share(lambda part: for_games(job, states, games[part], by_game, args), len(games), threads)


def for_slots(
    job: Job,
    states: Any,
    slots: Indices,
    shape: tuple[int, int],
    by_row: tuple[Any, ...] = (),
    by_game: tuple[Any, ...] = (),
    threads: Threads = ONE_THREAD,
    results: NDArray[Any] | None = None,
) -> None:
    """Calls `function(game, agent, *by_row, *by_game, *workspace, *args)` for each slot.

    A slot is a flat index into `shape`, which is (games, agents a game). Arrays of `by_row` have a row for each slot,
    and so has `results`, which gets what the function returns.
    """
    if threads.most == 1 or len(slots) < 2 * threads.least_share:
        loop = _slot_loop(job.function, job.prepare, job.prefetch)
        return loop(states, slots, *shape, by_row, by_game, job.workspace(), job.args, results)

    def run(part: slice) -> None:
        rows, own = tuple(array[part] for array in by_row), None if results is None else results[part]
        for_slots(job, states, slots[part], shape, rows, by_game, results=own)

    _share(run, len(slots), threads)


@cache
def _game_loop(function: Function, prefetch: Function | None) -> Function:
    function, prefetch = helper(function), prefetch and helper(prefetch)

    def loop(states: Any, games: Any, by_game: Any, args: Any) -> None:
        for place in range(len(games)):
            index = np.uint64(games[place])
            if prefetch is not None:
                prefetch(states[index], states[games[min(place + GAMES_AHEAD, len(games) - 1)]])
            function(states[index], *(items_at(by_game, index) + args))

    return kernel(specialised(loop, function))


@cache
def _slot_loop(function: Function, prepare: Function | None, prefetch: Function | None) -> Function:
    function, prepare, prefetch = helper(function), prepare and helper(prepare), prefetch and helper(prefetch)

    def loop(
        states: Any, slots: Any, games: int, agents: int, by_row: Any, by_game: Any, work: Any, args: Any, results: Any
    ) -> None:
        previous = np.uint64(games)
        for row in range(len(slots)):
            if np.uint64(slots[row]) >= np.uint64(games * agents):
                raise SlotError
            index = np.uint64(np.uint32(slots[row]) // np.uint32(agents))  # a 32-bit division is several times quicker
            game, agent = states[index], slots[row] - np.int64(index) * agents
            if index != previous:
                previous = index
                if prefetch is not None:
                    prefetch(game, states[min(np.int64(index) + GAMES_AHEAD, games - 1)])
                if prepare is not None:
                    prepare(game, *work)
            result = function(game, agent, *(items_at(by_row, np.uint64(row)) + items_at(by_game, index) + work + args))
            if results is not None:
                results[row] = result

    return kernel(specialised(loop, function))


def _share(run: Callable[[slice], None], count: int, threads: Threads) -> None:
    """Runs equal parts side by side, one of them in the calling thread. Kernels release the GIL."""
    parts = min(threads.most, count // threads.least_share)
    own, *others = (slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1)))
    running = []
    try:
        for part in others:
            running.append(_pool(os.getpid(), threads.most - 1).submit(run, part))
        run(own)
    finally:
        wait(running)  # even after Ctrl-C, so that no thread is still writing when the caller goes on
    for result in running:
        result.result()


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """Each process has its own, since threads do not survive a fork."""
    return ThreadPoolExecutor(size)
