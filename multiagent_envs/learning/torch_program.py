"""Writes any network as a `torch.export` program, which runs with torch alone and without the network's code."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import optree
import torch
from torch import Tensor, nn

from games.errors import InputError
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.core.plugins import describe_exception
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Role, leaves, scale_of, space_tree, zeros
from multiagent_envs.learning.distribution import BANNED
from multiagent_envs.learning.module_player import ModulePolicy, assign_modules, module_logits


def save_program(policy: Any, role_name: str, seat: int, path: Path) -> None:
    """Writes the network of one role and seat of a `Policy` or `ModulePolicy` to a `.pt2` file.

    The program takes the observation's arrays in the order of their sorted keys, and then the mask as booleans. Each
    has a leading axis of 1. It returns the masked logits.
    """
    if not (hasattr(policy, "networks") or hasattr(policy, "modules")):
        raise InputError(f"a {type(policy).__name__.lower()} is not one network, so it cannot be exported")
    roles = lookup(str(policy.env)).make_batch(1, **policy.options).roles
    by_role: Any = assign_modules(policy.modules, roles) if isinstance(policy, ModulePolicy) else policy.networks
    if role_name not in by_role:
        raise InputError(f"the player has no module for role {role_name!r}")
    role, network = roles[role_name], by_role[role_name][seat % len(by_role[role_name])]
    if network.is_stateful() if isinstance(policy, ModulePolicy) else network.memory is not None:
        raise InputError("a network with memory, such as an lstm, cannot be exported")
    arrays = (*leaves(zeros(role.observation_space, 1)), np.ones((1, role.mask_size), bool))
    program = _MaskedLogits(copy.deepcopy(network).requires_grad_(False).eval(), role)
    try:
        exported = torch.export.export(program, tuple(map(torch.as_tensor, arrays)))
    except Exception as error:
        name = type(getattr(network, "own", None) or network).__name__
        raise InputError(f"torch cannot export the network {name}: {describe_exception(error)[:400]}") from error
    torch.export.save(exported, path)


class _MaskedLogits(nn.Module):
    scale: Tensor

    def __init__(self, network: Any, role: Role) -> None:
        super().__init__()
        self.network, self._role, parts = network, role, space_tree(role.observation_space)
        self._nest: Callable[[Any], Any] = optree.tree_structure(parts).unflatten
        self.register_buffer("scale", torch.as_tensor(np.concatenate([*map(scale_of, leaves(parts))])))

    def forward(self, *arrays: Tensor) -> Tensor:
        *parts, mask = arrays
        obs: Any = {"state": self._nest(parts), "action_mask": mask}
        if not hasattr(self.network, "forward_inference"):
            return self.network(obs)
        if self.network.observation_space == self._role.observation_space:
            obs = obs["state"]
        elif self.network.observation_space != agent_space(self._role):  # the vector of `flat=True`
            obs = torch.cat([torch.cat([part.flatten(1).float() for part in parts], 1) * self.scale, mask.float()], 1)
        return module_logits(self.network, obs).clamp(min=BANNED / 2).where(mask, BANNED)
