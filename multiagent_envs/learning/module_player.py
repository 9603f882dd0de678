"""An RLlib module as a player."""

from typing import Any

import numpy as np
import torch

from games.errors import InputError
from multiagent_envs.adapters.flat import Flattener
from multiagent_envs.adapters.rllib import agent_space
from multiagent_envs.batch import Batch
from multiagent_envs.learning.distribution import BANNED, ActionHead
from multiagent_envs.learning.network import observation_of, to_tensors
from multiagent_envs.learning.policy import seeded_torch
from multiagent_envs.rows import Arrays, Role, Rows, map_arrays


class ModulePlayer:
    """The module may take `{"state", "action_mask"}`, the observation alone, or the vector of `flat=True`."""

    def __init__(self, module: Any, batch: Batch[Any], seed: int | None, sample: bool) -> None:
        self._module, self._rng = module, np.random.default_rng(seed) if sample else None
        self._inputs = {name: reader for name, role in batch.roles.items() if (reader := self._reader_for(role))}
        if not self._inputs:
            role = next(iter(batch.roles.values()))
            raise InputError(
                f"the module sees {module.observation_space} and acts in {module.action_space}, "
                f"but role {role.name!r} sees {role.observation_space} and acts in {role.action_space}"
            )
        self.has_memory, slots = (
            module.is_stateful(),
            batch.num_games * max(role.slots for role in batch.roles.values()),
        )
        self._memory = map_arrays(lambda first: torch.zeros(slots, *first.shape), module.get_initial_state())

    def _reader_for(self, role: Role) -> Any:
        flat = Flattener(role)
        readers = ((agent_space(role), observation_of), (role.observation_space, _obs_of), (flat.space, flat.vectors))
        fitting = (reader for space, reader in readers if space == self._module.observation_space)
        return next(fitting, None) if role.action_space == self._module.action_space else None

    @torch.no_grad()
    def act(self, rows: Rows) -> Arrays:
        if rows.role.name not in self._inputs:
            raise InputError(f"the module's spaces are not those of role {rows.role.name!r}")
        logits = self._logits(to_tensors(self._inputs[rows.role.name](rows)), rows)
        if rows.action_mask is not None:
            logits = logits.masked_fill(torch.as_tensor(~rows.action_mask), BANNED)
        distribution = self._module.get_inference_action_dist_cls().from_logits(logits)
        with seeded_torch(self._rng):
            actions = (distribution if self._rng else distribution.to_deterministic()).sample()
        return ActionHead(rows.role.action_space).fit_to_space(actions)

    def _logits(self, obs: Any, rows: Rows) -> torch.Tensor:
        if not self.has_memory:
            return self._module.forward_inference({"obs": obs})["action_dist_inputs"]
        slots, fresh = torch.as_tensor(rows.slot.astype(int)), torch.as_tensor(rows.slot[rows.first].astype(int))
        map_arrays(
            lambda store, first: store.__setitem__(fresh, torch.as_tensor(first)),
            self._memory,
            self._module.get_initial_state(),
        )
        inputs = {
            "obs": map_arrays(lambda part: part[:, None], obs),
            "state_in": map_arrays(lambda store: store[slots], self._memory),
        }
        outputs = self._module.forward_inference(inputs)
        map_arrays(lambda store, state: store.__setitem__(slots, state), self._memory, outputs["state_out"])
        return outputs["action_dist_inputs"][:, 0]


def _obs_of(rows: Rows) -> Arrays:
    return rows.obs
