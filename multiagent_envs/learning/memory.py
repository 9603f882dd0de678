"""A recurrent network's state for each agent."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from multiagent_envs.core.rows import Rows, leaves, map_arrays, scatter


class Memory:
    def __init__(self, first: Any) -> None:
        self._first = map_arrays(torch.as_tensor, first)
        self._states = map_arrays(lambda part: torch.zeros(0, *part.shape), self._first)

    def run(self, network: Callable[[Any, Any], tuple[Tensor, Any]], obs: Any, rows: Rows) -> Tensor:
        """Run one step of a network that takes [row, time] observations and a state, and gives outputs and a state."""
        slots = torch.tensor(rows.slot, dtype=torch.int64)
        if (lacking := int(slots.max()) + 1 - len(leaves(self._states)[0])) > 0:
            self._states = map_arrays(
                lambda part: torch.cat([part, part.new_zeros(lacking, *part.shape[1:])]), self._states
            )
        scatter(self._states, slots[torch.tensor(rows.first)], self._first)
        outputs, states = network(
            map_arrays(lambda part: part[:, None], obs), map_arrays(lambda part: part[slots], self._states)
        )
        scatter(self._states, slots, states)
        return outputs[:, 0]
