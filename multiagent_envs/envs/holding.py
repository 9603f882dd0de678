"""Letting some games stand still, for batches whose kernels pass over a game that is `over`."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiling import Part, kernel
from multiagent_envs.batch import Batch, OptionsType


class RecordBatch(Batch[OptionsType]):
    """A batch with one record a game, played in parts."""

    can_hold = True
    _chosen: NDArray[np.bool_] | None = None
    _parts: list[Part]

    def _over(self) -> NDArray[np.bool_]:
        """The `over` field of each game's record, to write to."""
        raise NotImplementedError

    @contextmanager
    def _holding(self, chosen: NDArray[np.bool_]) -> Iterator[None]:
        over, were_over, self._chosen = self._over(), np.empty(self.num_games, bool), chosen
        _hold(over, were_over, chosen)
        try:
            yield
        finally:
            self._chosen = None
            _release(over, were_over, chosen)

    def _begin_reset(self) -> tuple[NDArray[np.bool_], list[int]]:
        """Which games to open, and how many of them each part has."""
        opening = np.ones(self.num_games, bool) if self._chosen is None else self._chosen
        self._over()[:], self._finished[:] = True, False  # the rest are held, and so over for now
        return opening, [int(np.count_nonzero(opening[start:stop])) for start, stop in self._parts]

    def _first_rows(self, role: str) -> list[int]:
        """Where each part's actions begin, and the last one's end."""
        deciding: Any = self._deciding
        games = deciding[role]["game"] if role in deciding else ()
        # Not `searchsorted`, which would first copy the whole column.
        return [0, *(bisect_left(games, stop) for _, stop in self._parts)]


@kernel
def _hold(over: Any, were_over: Any, chosen: Any) -> None:
    for game in range(len(over)):
        were_over[game], over[game] = over[game], over[game] | (not chosen[game])


@kernel
def _release(over: Any, were_over: Any, chosen: Any) -> None:
    for game in range(len(over)):
        over[game] = (over[game] & chosen[game]) | (were_over[game] & (not chosen[game]))
