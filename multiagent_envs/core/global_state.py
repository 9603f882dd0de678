"""A game's global state: one array that shows all of it, whatever each agent sees."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.driver import Job, for_games
from games.errors import InputError
from multiagent_envs.core.slots import NOT_STARTED, Core


class GlobalState(NamedTuple):
    """The space of a game's global state, and the function that reads it."""

    space: spaces.Box
    read: Callable[[], NDArray[Any]]  # returns a new array, with a row for each game
    job: Job | None = None  # what a GPU runs in place of `read`

    @classmethod
    def compiled(cls, core: Core, space: spaces.Box, job: Job, by_game: tuple[Any, ...] = ()) -> Self:
        """The job's `function(game, *by_game, out, *args)` fills in one game's state, which starts as zeros."""

        def read() -> NDArray[Any]:
            if not core.is_open:
                raise InputError(NOT_STARTED)
            out = np.zeros((core.num_games, *space.shape), space.dtype)
            for_games(job, core.states, core.all_games, (*by_game, out))
            return out

        return cls(space, read, None if by_game else job)


def global_state(batch: Any) -> GlobalState:
    """Returns the space of a batch's global state, and the function that reads it."""
    if (state := batch._global_state()) is None:
        raise InputError("this game has no global state; give a Batch `_global_state`, or a PettingZoo game `state`")
    return state
