"""A batch of one game as an RLlib `MultiAgentEnv`."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import tree
from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from games.errors import InputError, unknown
from multiagent_envs.batch import RENDER_MODES, Batch, Step
from multiagent_envs.registry import Entry, lookup
from multiagent_envs.rows import COLUMNS, Role, Rows, role_of, scale_of, space_tree, take

Dicts = tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]]
_REWARD, _AGENT, _FIRST, _TRUNCATED = map(list(COLUMNS).index, ("reward", "agent", "first", "truncated"))
_FLAG = np.dtype(np.int8)


def make(name: str, **options: Any) -> "RLlibEnv":
    """An RLlib `MultiAgentEnv`. Besides the game's own options it takes `flat`, `render_mode` and `seed`."""
    return RLlibEnv(lookup(name), **options)


def agent_space(role: Role) -> spaces.Dict:
    mask = {"action_mask": spaces.Box(0, 1, (role.mask_size,), np.int8)} if role.mask_size else {}
    return spaces.Dict({"state": role.observation_space, **mask})


class _RoleView:
    """Turns one role's rows into RLlib's values."""

    def __init__(self, role: Role, flat: bool) -> None:
        self.role, self.flat = role, flat
        self.ids = [role.agent_id(agent) for agent in range(role.max_agents or role.slots)]
        self.is_nested = isinstance(role.action_space, spaces.Dict | spaces.Tuple)
        self.infos = [(name, column, role.labels.get(name)) for column, name in enumerate(role.infos, len(COLUMNS))]
        self.space: spaces.Space[Any] = agent_space(role)
        if flat:
            self._parts = tree.flatten(space_tree(role.observation_space))
            self._scale = np.concatenate([*map(scale_of, self._parts), np.ones(role.mask_size, np.float32)])
            bounds: Any = spaces.flatten_space(spaces.Tuple([*self._parts, *[spaces.Box(0, 1)] * role.mask_size]))
            low, high = (bound.astype(np.float32) * self._scale for bound in (bounds.low, bounds.high))
            self.space = spaces.Box(low, high)

    def observations(self, rows: Rows) -> Any:
        obs, masks = rows.obs, rows.action_mask
        if self.flat:
            leaves = [obs] if isinstance(obs, np.ndarray) else tree.flatten(obs)
            columns = [*map(_flatten_rows, self._parts, leaves), *([] if masks is None else [masks])]
            return np.concatenate(columns, axis=1, dtype=np.float32, casting="unsafe") * self._scale
        if masks is None:
            return [{"state": take(obs, row)} for row in range(len(rows))]
        flags = masks.view(_FLAG)
        states = obs if type(obs) is np.ndarray else [take(obs, row) for row in range(len(flags))]
        return [{"state": states[row], "action_mask": flags[row]} for row in range(len(flags))]


def _flatten_rows(space: spaces.Space[Any], values: Any) -> Any:
    if isinstance(space, spaces.Box):
        return values.reshape(len(values), -1)
    return np.array([spaces.flatten(space, value) for value in values])


class ByRole(dict[str, Any]):
    """Values by agent id. An id that a birth took beyond the listed ones gets the value of its role's first."""

    def __missing__(self, agent: str) -> Any:
        first = f"{role_of(agent)}_0"
        if first not in self:
            raise KeyError(agent)
        return self[first]


class RLlibEnv(MultiAgentEnv):
    """`agents` has the living and those that ended on the last step, as RLlib's checks require."""

    def __init__(self, entry: Entry, flat: bool = False, render_mode: str | None = None, **options: Any) -> None:
        if not isinstance(flat, bool):
            raise InputError(f"flat is {flat!r}; it should be True or False")
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render mode", render_mode, RENDER_MODES)
        seed = options.pop("seed", None)
        self.entry, self.flat, self.render_mode = entry, flat, render_mode
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": 8}
        self.batch: Batch[Any] = entry.make_batch(1, seed, autoreset=False, **entry.parse_options(options).given())
        self._views = {name: _RoleView(role, flat) for name, role in self.batch.roles.items()}
        self.possible_agents = [agent for view in self._views.values() for agent in view.ids]
        self.agents = list(self.possible_agents)
        view_of = {agent: self._views[role_of(agent)] for agent in self.possible_agents}
        self.observation_spaces = ByRole({agent: view.space for agent, view in view_of.items()})
        self.action_spaces = ByRole({agent: view.role.action_space for agent, view in view_of.items()})
        self.observation_space = spaces.Dict(self.observation_spaces)
        self.action_space = spaces.Dict(self.action_spaces)
        self._deciding: dict[str, list[str]] = {}
        self._living: dict[str, None] = {}
        self._roster_changed = False
        super().__init__()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        steps = self.batch.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        self._living = {}
        observations, *_, infos = self._to_dicts(steps)
        return observations, infos

    def step(self, action_dict: Mapping[str, Any]) -> Dicts:
        actions, asked = {}, 0
        for role, ids in self._deciding.items():
            try:
                chosen = [action_dict[agent] for agent in ids]
            except (KeyError, TypeError, IndexError):
                raise self._wrong_agents(action_dict) from None
            actions[role] = self._stack(role, chosen) if self._views[role].is_nested else chosen
            asked += len(ids)
        if asked and len(action_dict) != asked:
            raise self._wrong_agents(action_dict)
        return self._to_dicts(self.batch.step(actions))

    def render(self, mode: str | None = None) -> Any:
        return self.batch.render(mode or self.render_mode or "ansi")

    def __getattr__(self, name: str) -> Any:
        """A game's own methods, such as `set_effective_map_size`, are the batch's."""
        if name.startswith("_") or "batch" not in vars(self) or not hasattr(self.batch, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.batch, name)

    def _to_dicts(self, steps: dict[str, Step]) -> Dicts:
        dicts: Dicts = ({}, {}, {}, {}, {})
        deciding, was_cut, ended = {}, False, []
        for role, (decisions, endings) in steps.items():
            if len(decisions.table):
                deciding[role] = self._add_rows(self._views[role], decisions, dicts, False)
            if len(endings.table):
                ended += self._add_rows(self._views[role], endings, dicts, True)
                was_cut = was_cut or not all(dicts[2][agent] for agent in ended)
        self._deciding = deciding
        if self._roster_changed or ended:
            self.agents, self._roster_changed = list(self._living), bool(ended)
            for agent in ended:
                del self._living[agent]
        # RLlib counts an agent's own truncation flag as a termination once another agent has died.
        dicts[2]["__all__"], dicts[3]["__all__"] = not deciding and not was_cut, not deciding and was_cut
        if deciding and was_cut:
            dicts[3].update({agent: not dicts[2][agent] for agent in ended})
        return dicts

    def _add_rows(self, view: _RoleView, rows: Rows, dicts: Dicts, ending: bool) -> list[str]:
        observations, rewards, terminated, truncated, infos = dicts
        ids, known, seen = [], view.ids, view.observations(rows)
        for index, row in enumerate(rows.table.tolist()):
            number = row[_AGENT]
            agent = known[number] if number < len(known) else view.role.agent_id(number)
            ids.append(agent)
            observations[agent] = seen[index]
            rewards[agent] = row[_REWARD]
            terminated[agent] = ending and not row[_TRUNCATED]
            truncated[agent] = False
            infos[agent] = info = {}
            for name, column, labels in view.infos:
                info[name] = labels[row[column]] if labels else row[column]
            if row[_FIRST]:
                self._living[agent], self._roster_changed = None, True
        return ids

    def _stack(self, role: str, chosen: list[Any]) -> Any:
        space = self._views[role].role.action_space
        shape = space_tree(space)
        for agent, action in zip(self._deciding[role], chosen, strict=True):
            try:
                tree.flatten_up_to(shape, action)
            except (TypeError, ValueError):
                raise InputError(f"{agent} chose {reprlib.repr(action)}; actions are in {space}") from None
        return tree.map_structure_up_to(shape, lambda *parts: list(parts), *chosen)

    def _wrong_agents(self, action_dict: Any) -> InputError:
        asked = [agent for ids in self._deciding.values() for agent in ids]
        if not isinstance(action_dict, Mapping):
            return InputError(f"actions must be a dict by agent id, but got {reprlib.repr(action_dict)}")
        strangers = [agent for agent in action_dict if agent not in asked]
        if strangers:
            return InputError(f"{strangers[0]!r} was not asked to act; the deciding agents are {reprlib.repr(asked)}")
        return InputError(f"{next(agent for agent in asked if agent not in action_dict)} must act, but got no action")
