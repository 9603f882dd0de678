"""An observer: what an agent sees, as a name, a space and a compiled function of the game's state."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.driver import Indices, Job, Threads, Workspace, for_slots
from games.errors import InputError


@dataclass(frozen=True, eq=False)
class Observer:
    """What an agent sees in a compiled game: a name, a space, and a function of the game's state.

    `function(game, agent, *arrays, mask)` fills in one agent's observation, and its mask if its role has one.
    The space is a box, or a dict of boxes, whose arrays come in the order of its keys. They start as zeros, and the
    mask as all true. Any memory, workspace and `args` follow as further arguments, in that order.
    """

    name: str
    space: spaces.Space[Any]
    function: Callable[..., None]
    args: tuple[Any, ...] = ()
    memory: np.dtype[Any] | None = None  # kept for each agent of a game, and zeroed on the agent's first row
    workspace: tuple[np.dtype[Any], ...] = ()  # a thread's working memory: an array of one record for each type
    prepare: Callable[..., None] | None = None  # as for the driver's jobs
    prefetch: Callable[..., None] | None = None  # likewise
    overwrites: bool = False  # true if the function writes every element, so that nothing need be cleared first

    is_compiled: ClassVar[bool] = True  # if false, `job` does not give the whole observation, and only `run` does

    def __post_init__(self) -> None:
        if not all(isinstance(box, spaces.Box) for box in self.boxes):
            raise InputError(f"observer {self.name!r} has the space {self.space}; give it a Box, or a Dict of boxes")

    @cached_property
    def boxes(self) -> list[Any]:
        return list(self.space.values()) if isinstance(self.space, spaces.Dict) else [self.space]

    @cached_property
    def job(self) -> Job:
        workspace = Workspace(_records, self.workspace) if self.workspace else tuple
        return Job(self.function, self.args, workspace, self.prepare, self.prefetch)

    @cached_property
    def keys(self) -> list[str]:
        """The space's keys, if it is a dict."""
        return list(self.space) if isinstance(self.space, spaces.Dict) else []

    @cached_property
    def _layout(self) -> list[Any]:
        return [(box.shape, box.dtype) for box in self.boxes]

    def allocate(self, count: int, mask_size: int) -> tuple[NDArray[Any], ...]:
        """Returns arrays for `count` agents: one for each box, and then the masks if there are any."""
        arrays: tuple[NDArray[Any], ...] = ()
        for shape, dtype in self._layout:
            arrays += ((np.empty if self.overwrites else np.zeros)((count, *shape), dtype),)
        return (*arrays, np.empty((count, mask_size), bool)) if mask_size else arrays

    def run(
        self,
        states: Any,
        slots: Indices,
        shape: tuple[int, int],
        out: tuple[Any, ...],
        by_game: tuple[Any, ...],
        threads: Threads,
    ) -> None:
        """Observes these slots into `out`, on the CPU. The arguments are those of the driver's `for_slots`."""
        for_slots(self.job, states, slots, shape, out, by_game, threads)


def _records(types: tuple[np.dtype[Any], ...]) -> tuple[NDArray[Any], ...]:
    return tuple(np.zeros(1, record) for record in types)
