"""Wrappers that remember each agent's past: its last frames, and its return."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from games.compiler.compiling import kernel
from games.compiler.intrinsics import copy_bytes
from games.errors import InputError
from games.options import Options
from multiagent_envs.core.rows import Role, Rows
from multiagent_envs.wrappers.mapping import RowWrapper
from multiagent_envs.wrappers.observations import part_of, with_part
from multiagent_envs.wrappers.wrapper import with_infos


class _Stacking(Options):
    frames: int = Field(ge=1, le=1024)
    channels_last: bool


class FrameStack(RowWrapper):
    """An agent's last `frames` values at `key`, oldest first, along the first or last axis. Its first is repeated."""

    def __init__(
        self,
        env: Any,
        frames: int,
        key: str | None = None,
        channels_last: bool = False,
        roles: Sequence[str] | None = None,
    ) -> None:
        _Stacking.parse({"frames": frames, "channels_last": channels_last})
        self._frames, self._key, self._axis = frames, key, -1 if channels_last else 1
        super().__init__(env, roles)
        boxes = {name: part_of(self.roles[name].observation_space, key) for name in self._changed}
        self._require_room(3 * sum(self.roles[name].slots * box.low.nbytes for name, box in boxes.items()))
        self._stacks = {
            name: np.zeros((self.num_games * self.roles[name].slots, *box.shape), box.dtype)
            for name, box in boxes.items()
        }

    def _role(self, role: Role) -> Role:
        box = part_of(role.observation_space, self._key)
        if not isinstance(box, spaces.Box) or not box.shape:
            raise InputError(f"{self._key or 'the observation'} is {box}; give the key of a box to stack")
        low, high = np.concatenate([np.stack([box.low, box.high])] * self._frames, self._axis)
        return replace(
            role,
            observation_space=with_part(
                role.observation_space, self._key, lambda _: spaces.Box(low, high, dtype=low.dtype.type)
            ),
        )

    def _convert(self, rows: Rows, remember: bool = False) -> Rows:
        kept = self._stacks[rows.role.name]
        stacks = np.empty((len(rows), *kept.shape[1:]), kept.dtype)
        runs = math.prod(kept.shape[1:-1]) if self._axis == -1 else 1  # in each stack, each with a part of every frame
        newest = np.ascontiguousarray(part_of(rows.obs, self._key), kept.dtype)
        held, fresh, made = (array.ravel().view(np.uint8) for array in (kept, newest, stacks))
        width = kept[0].nbytes // runs // self._frames
        _stack(rows.table, held, fresh, made, runs, self._frames, width, remember)
        obs = with_part(rows.obs, self._key, lambda _: stacks)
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
