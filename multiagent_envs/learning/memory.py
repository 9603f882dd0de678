"""A recurrent network's state for each agent."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from multiagent_envs.core.rows import Rows, leaves, map_arrays, scatter


class Memory:
    def __init__(self, first: Any, device: torch.device | None = None) -> None:
        self._first = map_arrays(lambda part: torch.as_tensor(part, device=device), first)
        self._states = map_arrays(lambda part: part.new_zeros(0, *part.shape), self._first)

    def recall(self, rows: Rows) -> Any:
        """Returns a copy of each row's state. An agent's first row gets the first state."""
        slots = _slots(rows)
        if (lacking := int(slots.max()) + 1 - len(leaves(self._states)[0])) > 0:
            self._states = map_arrays(
                lambda part: torch.cat([part, part.new_zeros(lacking, *part.shape[1:])]), self._states
            )
        states = map_arrays(lambda part: part.index_select(0, slots.to(part.device)), self._states)
        scatter(states, torch.from_numpy(rows.first.nonzero()[0]), self._first)
        return states

    def store(self, rows: Rows, states: Any) -> None:
        scatter(self._states, _slots(rows), states)

    def run(self, network: Callable[[Any, Any], tuple[Tensor, Any]], obs: Any, rows: Rows) -> Tensor:
        """Run one step of a network that takes [row, time] observations and a state, and gives outputs and a state."""
        outputs, states = network(with_time_axis(obs), self.recall(rows))
        self.store(rows, states)
        return outputs[:, 0]


def with_time_axis(obs: Any) -> Any:
    return map_arrays(lambda part: part[:, None], obs)


def _slots(rows: Rows) -> Tensor:
    return torch.from_numpy(rows.slot.astype("int64"))
