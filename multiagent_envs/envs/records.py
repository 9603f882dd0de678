"""What batches share whose kernels loop over the games that they are given."""

from bisect import bisect_left
from typing import Any

import numpy as np

from games.compiler.compiling import Part
from multiagent_envs.core.batch import Batch, OptionsType
from multiagent_envs.core.threads import split_games


class RecordBatch(Batch[OptionsType]):
    """A batch with one record a game, played in parts."""

    supports_partial_step = True

    def _divide(self, weight: float) -> None:
        """`weight` is how much work one of these games is, beside a small board game."""
        self._weight, self._everything = weight, np.arange(self.num_games)
        self._all_parts = split_games(self._everything, self.settings.threads, weight)
        self._parts = self._all_parts  # those of the latest step or reset

    def _choose_parts(self) -> list[Part]:
        """Begin a step or a reset. Kernels will not see the games that stand still."""
        if self._chosen is None:
            self._parts = self._all_parts
        else:
            self._finished[:] = False
            self._parts = split_games(self._chosen_games(), self.settings.threads, self._weight)
        return self._parts

    def _first_rows(self, role: str) -> list[int]:
        """Where each part's actions begin, and the last one's end."""
        deciding: Any = self._deciding
        games = deciding[role]["game"] if role in deciding else ()
        # Not `searchsorted`, which would first copy the whole column.
        return [0, *(bisect_left(games, part.item(-1) + 1) for part in self._parts)]
