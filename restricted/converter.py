"""From an index into a population to the base action of that member."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.randomness import child_seed
from games.errors import InputError
from multiagent_envs.core.actions import check_actions
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Arrays, Rows, map_arrays, merge, space_tree, take
from restricted.delegates import seat_delegate

MAX_MEMBERS = 10_000


class RestrictedToBaseGameActionSpaceConverter:
    """Action k means "do what member k of the population does here"."""

    def __init__(
        self,
        population: Sequence[Any],
        use_delegate_policy_exploration: bool = False,
        clip_base_game_actions: bool = False,
    ) -> None:
        if isinstance(population, str) or not isinstance(population, Sequence):
            raise InputError(f"a population must be a list of players, but got {population!r}")
        if not 0 < len(population) <= MAX_MEMBERS:
            raise InputError(
                f"the population is {'too large' if population else 'empty'}; give it 1 to {MAX_MEMBERS:,} members"
            )
        self.population = list(population)
        self.action_space: Any = spaces.Discrete(len(population))
        self.use_delegate_policy_exploration = use_delegate_policy_exploration
        self.clip_base_game_actions = clip_base_game_actions

    def seat_at(self, batch: Batch[Any], seed: int) -> "Delegates":
        return Delegates(self, batch, seed)


class Delegates:
    """A converter's population, seated at one batch."""

    def __init__(self, converter: RestrictedToBaseGameActionSpaceConverter, batch: Batch[Any], seed: int) -> None:
        self._clips, self.players = converter.clip_base_game_actions, []
        for index, member in enumerate(converter.population):
            with _blaming(index):
                self.players.append(
                    seat_delegate(member, batch, child_seed(seed, index), converter.use_delegate_policy_exploration)
                )

    def to_base_actions(self, rows: Rows, choices: NDArray[Any]) -> Arrays:
        """A delegate with memory is shown every row, chosen or not."""
        for row in (choices >= len(self.players)).nonzero()[0][:1]:
            culprit, last = rows.role.agent_id(rows.agent[row]), len(self.players) - 1
            raise InputError(f"{culprit} chose {choices[row]}; the members of its population are 0 to {last}")
        parts, shares = list[Any](), list[Any]()
        for index, player in enumerate(self.players):
            places = (choices == index).nonzero()[0]
            if player.has_memory:
                parts.append(take(self._ask(index, rows), places))
            elif len(places):
                parts.append(self._ask(index, rows[places] if len(places) < len(rows) else rows))
            shares += [places] * (len(parts) > len(shares))
        return merge(parts, shares)

    def picks(self, rows: Rows) -> NDArray[np.bool_]:
        """[row, action]: whether some member picks it."""
        picked = np.zeros((len(rows), rows.role.mask_size), bool)
        for index in range(len(self.players)):
            picked[np.arange(len(rows)), self._ask(index, rows)] = True
        return picked

    def _ask(self, index: int, rows: Rows) -> Arrays:
        with _blaming(index):
            actions = self.players[index].act(rows)
            if self._clips:
                actions = map_arrays(_clip, space_tree(rows.role.action_space), actions)
            return check_actions(rows.role, rows.table, actions)


def _clip(space: Any, actions: Any) -> Any:
    fits = isinstance(space, spaces.Box) and np.shape(actions)[1:] == space.shape
    return np.clip(actions, space.low, space.high) if fits else actions


@contextmanager
def _blaming(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"member {index} of the population: {error}") from None
