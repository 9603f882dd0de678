"""One policy's experience as a table by [step, game, seat]. The advantages are computed as on the CPU."""

from typing import Any

import torch
from torch import Tensor

from games.compiler.compiling import helper
from multiagent_envs.core.device.driver import Driver
from multiagent_envs.core.device.memory import DeviceArray
from multiagent_envs.core.rows import map_arrays
from multiagent_envs.learning.rollout import ENTRY, estimate_advantages


class DeviceRollout:
    """Step 0 holds each seat's carried action, and the last step only tells what came of earlier actions."""

    def __init__(self, driver: Driver, seats: int, most_steps: int, gamma: float, lambda_: float) -> None:
        self._driver, self._discounts = driver, (float(gamma), float(lambda_))
        self._entries = DeviceArray.zeros((most_steps + 2, driver.num_games, seats), ENTRY, driver.device)
        self._fields = {name: self._entries.field(name).flatten(1) for name in ENTRY.names or ()}
        self._fields["is_blank"].fill_(True)
        self._next, self._columns = driver.zeros(torch.int64, 1), dict[str, Any]()

    def add(self, step: Tensor, entries: dict[str, Tensor], columns: dict[str, Any] | None = None) -> None:
        """`step` holds one number, from 1. The other tensors have a row for each game and seat."""
        for name, values in entries.items():
            self._fields[name].index_copy_(0, step, values[None].to(self._fields[name].dtype))
        if columns:
            steps = len(self._entries.raw) - 1
            self._columns = self._columns or map_arrays(lambda part: part.new_zeros(steps, *part.shape), columns)
            map_arrays(lambda store, part: store.index_copy_(0, step, part[None]), self._columns, columns)

    def cut(self, steps: int) -> dict[str, Any] | None:
        """As `Rollout.cut`, for a table of this many steps, the first and last included."""
        self._driver.launch(_estimate_game, (self._entries, steps, self._next, *self._discounts))
        fields = {name: values[:steps].flatten() for name, values in self._fields.items()}
        complete = fields["answered"].nonzero()[:, 0]
        columns = map_arrays(lambda store: store.flatten(0, 1).index_select(0, complete), self._columns)
        columns["advantages"] = fields["advantage"][complete].float()
        columns["value_targets"] = (fields["advantage"][complete] + fields["value"][complete]).float()
        self._carry((fields["acted"] & ~fields["answered"]).view(steps, -1))
        return columns if len(complete) else None

    def _carry(self, is_open: Tensor) -> None:
        """Moves each seat's action that has no result yet, of which it has at most one, to step 0."""
        has_one, step = is_open.max(0)
        seat, entries = torch.arange(len(step), device=step.device), self._entries.raw.flatten(1, 2)
        map_arrays(lambda store: store[0].copy_(store[step, seat]), (self._columns, entries))
        entries[0].masked_fill_(~has_one[:, None], 0)
        entries[1:].zero_()
        self._fields["is_blank"][0] = ~has_one


@helper
def _estimate_game(game: int, _: Any, entries: Any, steps: int, next_entry: Any, gamma: float, lambda_: float) -> None:
    """Each seat's column of the table is a log in which every entry has slot 0."""
    for seat in range(entries.shape[2]):
        next_entry[game, 0] = -1
        estimate_advantages(entries[:steps, game, seat], next_entry[game], gamma, lambda_)
