"""An RLlib module as a player."""

from typing import Any

import numpy as np
import torch

from games.errors import InputError
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import Arrays, Role, Rows
from multiagent_envs.learning.distribution import BANNED, ActionHead
from multiagent_envs.learning.memory import Memory
from multiagent_envs.learning.network import observation_of, to_tensors
from multiagent_envs.learning.policy import seeded_torch
from multiagent_envs.players.protocol import Player


class ModulePlayer(Player):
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
        self.has_memory = module.is_stateful()
        self._memories = {name: Memory(module.get_initial_state()) for name in self._inputs}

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
        if hasattr(self._module, "compute_q_values"):
            return self._module.compute_q_values({"obs": obs})["qf_preds"].clamp(min=BANNED)
        if not self.has_memory:
            return self._module.forward_inference({"obs": obs})["action_dist_inputs"]
        return self._memories[rows.role.name].run(self._step_in_time, obs, rows)

    def _step_in_time(self, obs: Any, state: Any) -> tuple[torch.Tensor, Any]:
        outputs = self._module.forward_inference({"obs": obs, "state_in": state})
        return outputs["action_dist_inputs"], outputs["state_out"]


def _obs_of(rows: Rows) -> Arrays:
    return rows.obs
