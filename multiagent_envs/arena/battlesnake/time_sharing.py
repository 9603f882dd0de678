"""Sharing a server's cores among the searches of its live games, so that none of them answers late."""

import os
import time
from concurrent.futures import Future, ThreadPoolExecutor

from multiagent_envs.arena.battlesnake.searching import Found, Search

MAX_WORKERS = 4  # a container may see many more cores than it is allowed to use


class SearchQueue:
    """Runs a few searches at a time, in the order in which they came. One core is left for reading requests.

    A search divides the time until the earliest deadline among itself and those that wait, and takes one share. It
    does this again whenever it looks at the clock, so it makes way for later requests. A search that starts after its
    deadline plays the network's own move at once.
    """

    def __init__(self, workers: int | None = None) -> None:
        self._workers = workers or min(max((os.cpu_count() or 1) - 1, 1), MAX_WORKERS)
        self._pool, self._waiting = ThreadPoolExecutor(self._workers), dict[object, float]()

    def submit(self, search: Search, deadline: float) -> Future[Found]:
        """`deadline` is a `time.monotonic()`."""
        ticket = object()
        self._waiting[ticket] = deadline
        future = self._pool.submit(self._run, ticket, search, deadline)
        future.add_done_callback(lambda _: self._waiting.pop(ticket, None))  # it may be cancelled before it runs
        return future

    def _run(self, ticket: object, search: Search, deadline: float) -> Found:
        del self._waiting[ticket]
        start = time.monotonic()

        def end_of_share() -> float:
            waiting = list(self._waiting.values())
            return start + (min([deadline, *waiting]) - start) / (1 + len(waiting) / self._workers)

        return search(end_of_share)
