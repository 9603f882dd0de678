"""A player made of a `torch.export` program, as `save_program` writes it. It needs torch, but not Ray."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Rows, leaves
from multiagent_envs.learning.policy import seat_as_trained
from multiagent_envs.players.protocol import Player


class ProgramPolicy(Player):
    """Plays the likeliest action. Loading a program can run code, so only an exported folder loads one, its own."""

    has_memory = is_mixed = False

    def __init__(self, env: str, options: Mapping[str, Any], path: Path) -> None:
        self.env, self.options, self._program = env, options, torch.export.load(path).module()

    def seat_at(self, batch: Batch[Any], seed: int | None, sample: bool) -> Player:
        return seat_as_trained(self.env, self.options, batch, seed, lambda _: self)

    @torch.no_grad()
    def act(self, rows: Rows) -> Any:
        by_row = zip(*(torch.as_tensor(array).split(1) for array in (*leaves(rows.obs), rows.action_mask)), strict=True)
        return torch.cat([self._program(*arrays) for arrays in by_row]).argmax(1).numpy()
