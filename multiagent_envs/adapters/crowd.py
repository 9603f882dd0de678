"""Dicts for a crowd. Rewards and flags begin as copies of the usual ones, and only the exceptions are written."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from games.compiling import kernel
from multiagent_envs.adapters.by_id import FLAG, Dicts, RoleById
from multiagent_envs.batch import Crowd

SPARE_ATTRIBUTES = 30  # CPython leaves room for this many in a class's first object, and for one fewer in each next


class Herd:
    """The living of one role, in a batch that is a `Crowd`."""

    def __init__(self, view: RoleById, crowd: Crowd) -> None:
        self._view, self._own_info, self._usual_reward = view, crowd.own_info, crowd.usual_rewards[view.role.name]
        self._members: dict[str, Any] = {}  # each one's own info, oldest first
        self._info = _with_shared_keys(view.role.infos)
        self._common_infos = [(name, labels) for name, _, labels in view.infos if name != crowd.own_info]
        self._places = np.empty(view.role.slots, np.intp)

    def clear(self) -> None:
        self._members = {}

    def bury(self, agents: Iterable[str], usual_rewards: dict[str, float]) -> None:
        for agent in agents:
            self._members.pop(agent, None)
            usual_rewards.pop(agent, None)

    def add_decisions(
        self, rows: Any, dicts: Dicts, living: dict[str, bool], usual_rewards: dict[str, float]
    ) -> tuple[str, ...]:
        """Returns their ids."""
        observations, rewards, terminated, truncated, infos = dicts
        view, table, members = self._view, rows.table, self._members
        if (known := len(members)) < len(table):
            numbers, own_infos = table["agent"][known:].tolist(), table[self._own_info][known:].tolist()
            for number, own_info in zip(numbers, own_infos):  # noqa: B905
                agent = view.ids[number]
                members[agent] = own_info
                living[agent] = terminated[agent] = truncated[agent] = False
                usual_rewards[agent] = rewards[agent] = self._usual_reward
        ids, paid, places = tuple(members), table["reward"], self._places
        for index in range(_find_unusual(paid, self._usual_reward, places)):
            place = places.item(index)
            rewards[ids[place]] = paid.item(place)
        key, states = view.key, view.states(rows)
        if view.is_masked:
            for agent, state, mask in zip(ids, states, rows.action_mask.view(FLAG)):  # noqa: B905
                observations[agent] = {key: state, "action_mask": mask}
        else:
            observations.update(zip(ids, states, strict=True))
        self._add_infos(table, infos)
        return ids

    def _add_infos(self, table: Any, infos: dict[str, Any]) -> None:
        common, own_name = self._info, self._own_info
        for name, labels in self._common_infos:
            common[name] = labels[table[name].item(0)] if labels else table[name].item(0)
        for agent, own_info in self._members.items():
            infos[agent] = info = common.copy()
            info[own_name] = own_info


def _with_shared_keys(keys: Collection[str]) -> dict[str, Any]:
    """An object's own dict shares its keys with its copies, which makes them quicker and smaller."""
    kind = type("Keys", (), {})
    for _ in range(SPARE_ATTRIBUTES):
        holder = kind()
        for key in keys:
            setattr(holder, key, None)
    return vars(holder)


@kernel
def _find_unusual(rewards: Any, usual: float, places: Any) -> int:
    count = 0
    for index in range(min(len(rewards), len(places))):
        places[count] = index
        count += rewards[index] != usual
    return count
