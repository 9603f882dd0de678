"""RLlib modules as players."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import torch

from games.errors import InputError
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.plugins import describe_exception
from multiagent_envs.core.rows import Arrays, Role, Rows, role_of, split
from multiagent_envs.learning.distribution import BANNED, ActionHead
from multiagent_envs.learning.memory import Memory
from multiagent_envs.learning.network import observation_of, to_tensors
from multiagent_envs.learning.policy import seat_as_trained, seeded_torch
from multiagent_envs.players.protocol import Choice, Player, PolicyOutput, ViewingPlayer, merge_choices


@dataclass(frozen=True, eq=False, repr=False)
class ModulePolicy:
    """RLlib modules by their ids. If `env` is None, the game that they were trained on is not known."""

    modules: Mapping[str, Any]
    env: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    is_mixed = False

    def seat_at(self, batch: Batch[Any], seed: int | None, sample: bool) -> Player:
        """Without a known game, the modules see what the batch shows if that fits them, or else the default."""

        def player_for(seen: Any) -> Player:
            return _ModulesPlayer(self.modules, seen, seed, sample)

        if self.env:
            return seat_as_trained(self.env, self.options, batch, seed, player_for)
        try:
            return player_for(batch)
        except InputError as misfit:
            try:
                return ViewingPlayer(view := batch.view(), player_for(view))
            except InputError:
                raise misfit from None

    def file_contents(self) -> NoReturn:
        raise InputError("only this suite's networks and RLlib's default MLP fit in a policy file; use the checkpoint")

    def save(self, _: Any) -> NoReturn:
        self.file_contents()


def reader_for(module: Any, role: Role) -> Callable[[Rows], Arrays] | None:
    """Returns the function that makes a module's input from rows, or None if its spaces do not fit the role."""
    flat = Flattener(role)
    readers = ((agent_space(role), observation_of), (role.observation_space, _obs_of), (flat.space, flat.vectors))
    fitting = (reader for space, reader in readers if space == module.observation_space)
    return next(fitting, None) if role.action_space == module.action_space else None


def assign_modules(modules: Mapping[str, Any], roles: Mapping[str, Role]) -> dict[str, list[Any]]:
    """Returns for each role the module that all its seats share, or one for each seat. A role may have none.

    A config's `policy_mapping_fn` is code, so this goes by the modules' ids and spaces instead.
    """
    assigned = {}
    for name, role in roles.items():
        others = roles.keys() - {name}
        ids = [key for key, each in modules.items() if reader_for(each, role) and not others & {key, role_of(key)}]
        by_seat = [role.agent_id(seat) for seat in range(len(ids))]
        chosen = [name] if name in ids else by_seat if set(by_seat) == set(ids) else ids
        if chosen is ids and len(ids) > 1:
            raise InputError(
                f"any of the modules {', '.join(ids)} could play role {name!r}; give one of them. "
                "In a checkpoint, each has a folder in learner_group/learner/rl_module"
            )
        if chosen:
            assigned[name] = [modules[key] for key in chosen]
    if not assigned:
        raise _misfit(next(iter(modules.values())), next(iter(roles.values())))
    return assigned


class _ModulesPlayer(Player):
    def __init__(self, modules: Mapping[str, Any], seen: Any, seed: int | None, sample: bool) -> None:
        seeds = np.random.default_rng(seed)
        self._players = {
            role: [ModulePlayer(module, seen, int(seeds.integers(1 << 62)), sample) for module in by_seat]
            for role, by_seat in assign_modules(modules, seen.roles).items()
        }
        self.has_memory = any(player.has_memory for players in self._players.values() for player in players)

    def choose(self, rows: Rows) -> Choice:
        if not (players := self._players.get(rows.role.name)):
            raise InputError(f"no module fits role {rows.role.name!r}; seat this player as {', '.join(self._players)}")
        shares: Sequence[Any] = split(rows, players, rows.seat % len(players))
        return merge_choices([player.choose(part) for player, part, _ in shares], [places for *_, places in shares])


class ModulePlayer(Player):
    """The module may take `{"state", "action_mask"}`, the observation alone, or the vector of `flat=True`."""

    def __init__(self, module: Any, batch: Batch[Any], seed: int | None, sample: bool) -> None:
        self._module, self._rng = module, np.random.default_rng(seed) if sample else None
        self._inputs = {name: reader for name, role in batch.roles.items() if (reader := reader_for(module, role))}
        if not self._inputs:
            raise _misfit(module, next(iter(batch.roles.values())))
        self.has_memory = module.is_stateful()
        self._memories = {name: Memory(module.get_initial_state()) for name in self._inputs}

    @torch.no_grad()
    def choose(self, rows: Rows) -> Choice:
        if rows.role.name not in self._inputs:
            raise InputError(f"the module's spaces are not those of role {rows.role.name!r}")
        logits = self._checked_logits(rows)
        if rows.action_mask is not None:
            logits = logits.clamp(min=BANNED / 2).masked_fill(torch.as_tensor(~rows.action_mask), BANNED)
        head = ActionHead(rows.role.action_space)
        kind = head if rows.role.mask_size else self._module.get_inference_action_dist_cls()
        distribution = kind.from_logits(logits)
        with seeded_torch(self._rng):
            actions = (distribution if self._rng else distribution.to_deterministic()).sample()
        probs = logits[:, : rows.role.mask_size].softmax(1).numpy()
        return Choice(head.fit_to_space(actions), [PolicyOutput(rows, probs, None)])

    def _checked_logits(self, rows: Rows) -> torch.Tensor:
        module, obs = self._module, to_tensors(self._inputs[rows.role.name](rows))
        name, memory = f"the module {type(module).__name__}", self._memories[rows.role.name]
        try:
            logits = memory.run(self._step_in_time, obs, rows) if self.has_memory else module_logits(module, obs)
        except Exception as error:
            raise InputError(f"{name} failed: {describe_exception(error)}") from error
        wanted = len(rows), rows.role.mask_size or logits.shape[-1]
        if logits.shape != wanted:
            raise InputError(f"{name} should give logits of shape {list(wanted)}, but gave {list(logits.shape)}")
        if not (logits < torch.inf).all():
            raise InputError(f"{name} gave NaN or infinity")
        return logits

    def _step_in_time(self, obs: Any, state: Any) -> tuple[torch.Tensor, Any]:
        outputs = self._module.forward_inference({"obs": obs, "state_in": state})
        return outputs["action_dist_inputs"], outputs["state_out"]


def module_logits(module: Any, obs: Any) -> torch.Tensor:
    """Runs a module that has no memory. A Q network's values stand for its logits."""
    if hasattr(module, "compute_q_values"):
        return module.compute_q_values({"obs": obs})["qf_preds"]
    outputs = module.forward_inference({"obs": obs})
    if "action_dist_inputs" not in outputs:
        raise InputError("its forward_inference should return `action_dist_inputs`")
    return outputs["action_dist_inputs"]


def _misfit(module: Any, role: Role) -> InputError:
    return InputError(
        f"the module sees {module.observation_space} and acts in {module.action_space}, "
        f"but role {role.name!r} sees {role.observation_space} and acts in {role.action_space}; "
        "give the game's options that it was trained with"
    )


def _obs_of(rows: Rows) -> Arrays:
    return rows.obs
