"""Dicts for a crowd. Rewards, flags and infos begin as copies of the usual ones, and only exceptions are written."""

from collections.abc import Collection
from itertools import repeat
from typing import Any

import numpy as np

from games.compiler.compiling import kernel
from multiagent_envs.adapters.by_id import FLAG, Dicts, RoleById
from multiagent_envs.adapters.dicts import DictGame
from multiagent_envs.core.batch import Batch, Crowd, Step
from multiagent_envs.core.rows import AGENT, COLUMNS, REWARD, TRUNCATED

SPARE_ATTRIBUTES = 30  # CPython leaves room for this many in a class's first object, and for one fewer in each next


def dict_game(batch: Batch[Any], flat: bool, key: str, with_labels: bool = True) -> DictGame:
    return (CrowdGame if batch.crowd else DictGame)(batch, flat, key, with_labels)


class CrowdGame(DictGame):
    _borrows = True

    def __init__(self, batch: Any, flat: bool, key: str, with_labels: bool) -> None:
        super().__init__(batch, flat, key, with_labels)
        self._herds = {name: _Herd(view, batch.crowd) for name, view in self._views.items()}

    def _forget_the_living(self) -> None:
        self.living, self._usual_rewards = {}, dict[str, float]()
        for herd in self._herds.values():
            herd.members, herd.own_infos = {}, {}

    def _to_dicts(self, steps: dict[str, Step]) -> Dicts:
        # A dict is quick to copy only while deaths have left few gaps in it, so a fresh copy is the one to keep.
        flags, rewards = self.living, self._usual_rewards
        self.living, self._usual_rewards = living, usual = flags.copy(), rewards.copy()
        dicts: Dicts = {}, rewards, living.copy(), flags, {}
        self.deciding, self.ended = {}, []
        for role, (decisions, endings) in steps.items():
            if len(endings.table):
                self.ended += self._herds[role].add_endings(endings, dicts, usual)
            if len(decisions.table):
                self.deciding[role] = self._herds[role].add_decisions(decisions, dicts, living, usual)
        return self._conclude(dicts)


class _Herd:
    """The living of one role."""

    def __init__(self, view: RoleById, crowd: Crowd) -> None:
        role = view.role
        self._view, self._crowd, self._usual_reward = view, crowd, crowd.usual_rewards[role.name]
        columns = {name: column for column, name in enumerate(role.infos, len(COLUMNS))}
        self._own_column = columns.pop(crowd.own_info)
        self._common_infos = [(name, column, view.infos.labels.get(name)) for name, column in columns.items()]
        self._info = _with_shared_keys(role.infos)
        self._info[crowd.own_info] = crowd.usual_info
        self._places = np.empty(role.slots, np.intp)
        self.members: dict[str, bool] = {}  # oldest first
        self.own_infos: dict[str, Any] = {}  # those that are not the usual one

    def add_endings(self, rows: Any, dicts: Dicts, usual: dict[str, float]) -> list[str]:
        observations, rewards, terminated, _, infos = dicts
        view, ids = self._view, []
        masks = rows.action_mask.astype(FLAG) if view.is_masked else repeat(None)
        for row, state, mask in zip(view.role.tuples(rows.table), view.states(rows), masks):  # noqa: B905
            ids.append(agent := view.ids[row[AGENT]])
            del self.members[agent], usual[agent]
            self.own_infos.pop(agent, None)
            observations[agent] = state if mask is None else {view.key: state, "action_mask": mask}
            rewards[agent], terminated[agent], infos[agent] = row[REWARD], not row[TRUNCATED], view.infos.read(row)
        return ids

    def add_decisions(
        self, rows: Any, dicts: Dicts, living: dict[str, bool], usual: dict[str, float]
    ) -> tuple[str, ...]:
        """Returns their ids."""
        observations, rewards, _, _, infos = dicts
        view, table, known, common = self._view, rows.table, len(self.members), self._info
        row = self._welcome(table[known:], dicts, living, usual) if known < len(table) else table.item(0)
        for name, column, labels in self._common_infos:
            common[name] = labels[row[column]] if labels else row[column]
        ids, key, own_name = tuple(self.members), view.key, self._crowd.own_info
        if self._crowd.has_bonuses:
            self._pay_bonuses(table["reward"][:known], ids, rewards)
        if view.is_masked:
            for agent, state, mask in zip(ids, view.states(rows), rows.action_mask.astype(FLAG)):  # noqa: B905
                observations[agent] = {key: state, "action_mask": mask}
                infos[agent] = common.copy()
        else:
            for agent, state in zip(ids, view.states(rows)):  # noqa: B905
                observations[agent], infos[agent] = state, common.copy()
        for agent, own_info in self.own_infos.items():
            infos[agent][own_name] = own_info
        return ids

    def _pay_bonuses(self, paid: Any, ids: tuple[str, ...], rewards: dict[str, float]) -> None:
        for place in self._places[: _find_unusual(paid, self._usual_reward, self._places)].tolist():
            rewards[ids[place]] = paid.item(place)

    def _welcome(self, table: Any, dicts: Dicts, living: dict[str, bool], usual: dict[str, float]) -> tuple[Any, ...]:
        """Takes in the rows of the newborn, and returns the last."""
        _, rewards, terminated, truncated, _ = dicts
        known, column, usual_info = self._view.ids, self._own_column, self._crowd.usual_info
        for row in self._view.role.tuples(table):
            agent = known[row[AGENT]]
            rewards[agent], usual[agent] = row[REWARD], self._usual_reward
            self.members[agent] = living[agent] = terminated[agent] = truncated[agent] = False
            if row[column] != usual_info:
                self.own_infos[agent] = row[column]
        return row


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
