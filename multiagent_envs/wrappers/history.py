"""Wrappers that remember each agent's past: its last frames, and its return."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from games.compiler.compiling import kernel
from games.compiler.intrinsics import copy_bytes
from games.errors import InputError
from multiagent_envs.core.rows import Role, Rows, map_arrays, map_spaces, zeros
from multiagent_envs.wrappers.mapping import Arguments, RowWrapper
from multiagent_envs.wrappers.observations import part_of, with_part
from multiagent_envs.wrappers.wrapper import with_infos


class FrameStack(RowWrapper):
    """Shows an agent's last `frames` values of each box at `key`, oldest first, along the first or last axis.

    At the start of an episode, the first value is repeated.
    """

    def __init__(
        self,
        env: Any,
        frames: int,
        key: str | None = None,
        channels_last: bool = False,
        roles: Sequence[str] | None = None,
    ) -> None:
        Arguments.parse({"frames": frames, "channels_last": channels_last})
        self._frames, self._key, self._axis = frames, key, -1 if channels_last else 1
        super().__init__(env, roles)
        changed = [self.roles[name] for name in self._changed]
        self._require_room(3 * sum(role.slots * role.row_bytes for role in changed))
        self._stacks = {
            role.name: zeros(part_of(role.observation_space, key), self.num_games * role.slots) for role in changed
        }

    def _role(self, role: Role) -> Role:
        return replace(
            role, observation_space=with_part(role.observation_space, self._key, partial(map_spaces, self._widen))
        )

    def _widen(self, box: Any) -> spaces.Box:
        if not isinstance(box, spaces.Box) or not box.shape:
            raise InputError(f"{self._key or 'the observation'} has the part {box}; give the key of a box to stack")
        low, high = np.concatenate([np.stack([box.low, box.high])] * self._frames, self._axis)
        return spaces.Box(low, high, dtype=low.dtype.type)

    def _convert(self, rows: Rows, remember: bool = False) -> Rows:
        def stack(kept: Any, newest: Any) -> Any:
            stacks = np.empty((len(rows), *kept.shape[1:]), kept.dtype)
            runs = math.prod(kept.shape[1:-1]) if self._axis == -1 else 1  # each run has a part of every frame
            held, fresh, made = (
                array.ravel().view(np.uint8) for array in (kept, np.asarray(newest, kept.dtype), stacks)
            )
            _stack(rows.table, held, fresh, made, runs, self._frames, kept[0].nbytes // runs // self._frames, remember)
            return stacks

        obs = with_part(rows.obs, self._key, partial(map_arrays, stack, self._stacks[rows.role.name]))
        return Rows(self.roles[rows.role.name], rows.table, obs, rows.action_mask)

    def _take_in(self, rows: Rows) -> Rows:
        return self._convert(rows, remember=True)


@kernel
def _stack(table: Any, kept: Any, newest: Any, stacks: Any, runs: int, frames: int, width: int, remember: bool) -> None:
    size = runs * frames * width
    for index, row in enumerate(table):
        if not 0 <= row.slot * size <= len(kept) - size or (index + 1) * runs * width > len(newest):
            raise IndexError("the rows do not fit their role")
        if not row.first:  # moving the whole stack down by a frame leaves each run's last to be overwritten
            copy_bytes(stacks, index * size, kept, row.slot * size + width, size - width)
        for run in range(index * runs, (index + 1) * runs):
            for frame in range(0 if row.first else frames - 1, frames):
                copy_bytes(stacks, (run * frames + frame) * width, newest, run * width, width)
        if remember:
            copy_bytes(kept, row.slot * size, stacks, index * size, size)


class EpisodeStatistics(RowWrapper):
    """Adds the infos `episode_return` and `episode_length`: an agent's reward and actions so far."""

    def __init__(self, env: Any, roles: Sequence[str] | None = None) -> None:
        super().__init__(env, roles)
        self._sums = {name: np.zeros((2, self.num_games * self.roles[name].slots)) for name in self._changed}

    def _role(self, role: Role) -> Role:
        return replace(role, infos={**role.infos, "episode_return": np.float64, "episode_length": np.int64})

    def _convert(self, rows: Rows) -> Rows:
        (returns, lengths), has_acted = self._sums[rows.role.name].take(rows.slot, 1), ~rows.first
        sums = {"episode_return": returns * has_acted + rows.reward, "episode_length": (lengths + 1) * has_acted}
        return with_infos(self.roles[rows.role.name], rows, **sums)

    def _take_in(self, rows: Rows) -> Rows:
        counted = self._convert(rows)
        self._sums[rows.role.name][:, rows.slot] = counted.table["episode_return"], counted.table["episode_length"]
        return counted
