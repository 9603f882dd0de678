"""Dicts for a crowd. They begin as copies of ones that have every living agent: growing them takes far longer."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from games.compiling import kernel
from multiagent_envs.adapters.by_id import FLAG, Dicts, RoleById
from multiagent_envs.batch import Crowd

SPARE_ATTRIBUTES = 30  # CPython leaves room for this many in a class's first object, and for one fewer in each next


class Herd:
    """The living of one role, oldest first, in a batch that is a `Crowd`."""

    def __init__(self, view: RoleById, crowd: Crowd) -> None:
        self._view, self._own_info, self._usual_reward = view, crowd.own_info, crowd.usual_rewards[view.role.name]
        self._members: dict[str, Any] = {}
        self._places = np.empty(view.role.slots, np.intp)
        self._info = _with_shared_keys(view.role.infos)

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
        _, rewards, terminated, truncated, _ = dicts
        table, members = rows.table, self._members
        for index in range(len(members), len(table)):
            agent = self._view.ids[table["agent"].item(index)]
            members[agent] = table[self._own_info].item(index)
            living[agent] = terminated[agent] = truncated[agent] = False
            usual_rewards[agent] = rewards[agent] = self._usual_reward
        ids, paid = tuple(members), table["reward"]
        places = self._places
        for index in places[: _find_unusual(paid, self._usual_reward, places)].tolist():
            rewards[ids[index]] = paid.item(index)
        self._add_observations_and_infos(ids, rows, dicts[0], dicts[4])
        return ids

    def _add_observations_and_infos(self, ids: Iterable[str], rows: Any, observations: Any, infos: Any) -> None:
        view, name, common, row = self._view, self._own_info, self._info, rows.table.item(0)
        for each, column, labels in view.infos:
            common[each] = labels[row[column]] if labels else row[column]
        key, states, values = view.key, view.states(rows), self._members.values()
        if not view.is_masked:
            observations.update(zip(ids, states, strict=False))
            infos.update((agent, common | {name: value}) for agent, value in zip(ids, values, strict=False))
            return
        for agent, state, mask, value in zip(ids, states, rows.action_mask.view(FLAG), values):  # noqa: B905
            observations[agent] = {key: state, "action_mask": mask}
            infos[agent] = info = common.copy()
            info[name] = value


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
