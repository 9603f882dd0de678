"""The seats that one network plays, as its rows. It runs on all of them, since no shape may depend on play."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from multiagent_envs.core.device.slots import DeviceCore, DeviceView
from multiagent_envs.core.rows import map_arrays
from multiagent_envs.learning.network import observation_of


class Seats:
    def __init__(self, core: DeviceCore, seats: Sequence[int], first_state: dict[str, Tensor]) -> None:
        """`first_state` is a recurrent network's, and otherwise empty."""
        self._core, self._are_all = core, len(seats) == core.role.slots
        self._index = torch.tensor(seats, device=core.driver.device)
        self._first_state = map_arrays(lambda part: part.to(core.driver.device), first_state)
        self._states = map_arrays(lambda part: part.repeat(core.num_games * len(seats), 1), self._first_state)

    def rows_of(self, by_slot: Any) -> Any:
        return map_arrays(
            lambda part: (part if self._are_all else part.index_select(1, self._index)).flatten(0, 1), by_slot
        )

    def observation(self, view: DeviceView) -> dict[str, Any]:
        return self.rows_of(observation_of(view))

    def recall(self) -> dict[str, Tensor]:
        """Returns each row's recurrent state, which is the first state until the agent has acted."""
        is_first = self.rows_of(self._core.columns["first"])[:, None]
        return map_arrays(lambda first, state: first.where(is_first, state), self._first_state, self._states)

    def store(self, states: dict[str, Tensor], acting: Tensor) -> None:
        map_arrays(lambda kept, new: kept.copy_(new.where(acting[:, None], kept)), self._states, states)

    def play(self, actions: Tensor, acting: Tensor) -> None:
        """Hands the core the actions of the rows that are acting."""
        stored = self.rows_of(self._core.actions)
        chosen = actions.to(stored.dtype).where(acting.view(-1, *[1] * (stored.ndim - 1)), stored)
        self._core.actions.index_copy_(1, self._index, chosen.unflatten(0, (self._core.num_games, -1)))
