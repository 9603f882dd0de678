"""From an index into a population to the base action of that member."""

from collections.abc import Iterator, Mapping, Sequence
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
from restricted.delegates import name_of, names_function, seat_delegate

MAX_MEMBERS = 10_000


class RestrictedToBaseGameActionSpaceConverter:
    """Turns action k of a restricted game into the base game's action that member k of `population` takes.

    With `use_delegate_policy_exploration` members sample their actions; if it is None, only solved strategies do.
    """

    def __init__(
        self,
        population: Sequence[Any],
        use_delegate_policy_exploration: bool | None = False,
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

    def seat_at(self, batch: Batch[Any], seed: int, viewing: Mapping[str, Any] | None = None) -> "Delegates":
        """Seats the members. Those with no observation options of their own observe with `viewing`, if it is given."""
        return Delegates(self, batch, seed, viewing)


class Delegates:
    """A converter's population, seated at one batch."""

    def __init__(
        self, converter: RestrictedToBaseGameActionSpaceConverter, batch: Batch[Any], seed: int, viewing: Any
    ) -> None:
        self._clips, self._members, self.players = converter.clip_base_game_actions, converter.population, []
        samples = converter.use_delegate_policy_exploration
        for index, member in enumerate(self._members):
            with _blaming(index, member):
                self.players.append(seat_delegate(member, batch, child_seed(seed, index), samples, viewing))

    def to_base_actions(self, rows: Rows, choices: NDArray[Any]) -> Arrays:
        """Returns the action of each row's chosen member. A member with memory is shown every row, chosen or not."""
        for row in (choices >= len(self.players)).nonzero()[0][:1]:
            culprit, last = rows.role.agent_id(rows.agent[row]), len(self.players) - 1
            raise InputError(f"{culprit} chose {choices[row]}; the members of its population are 0 to {last}")
        parts, shares = list[Any](), list[Any]()
        for index, player in enumerate(self.players):
            places = (choices == index).nonzero()[0]
            if player.has_memory:
                parts.append(take(self.ask(index, rows), places))
            elif len(places):
                parts.append(self.ask(index, rows[places] if len(places) < len(rows) else rows))
            shares += [places] * (len(parts) > len(shares))
        return merge(parts, shares)

    def picks(self, rows: Rows) -> NDArray[np.bool_]:
        """Returns, by [row, action], whether some member picks that action."""
        picked = np.zeros((len(rows), rows.role.mask_size), bool)
        for index in range(len(self.players)):
            picked[np.arange(len(rows)), self.ask(index, rows)] = True
        return picked

    def ask(self, index: int, rows: Rows) -> Arrays:
        """Returns one member's actions, checked."""
        with _blaming(index, self._members[index]):
            actions = self.players[index].act(rows)
            if self._clips:
                actions = map_arrays(_clip, space_tree(rows.role.action_space), actions)
            return check_actions(rows.role, rows.table, actions)


def _clip(space: Any, actions: Any) -> Any:
    fits = isinstance(space, spaces.Box) and np.shape(actions)[1:] == space.shape
    return np.clip(actions, space.low, space.high) if fits else actions


@contextmanager
def _blaming(index: int, member: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        culprit = f" (in {name_of(member)})" if names_function(member) and name_of(member) not in str(error) else ""
        raise InputError(f"member {index} of the population: {error}{culprit}") from error.__cause__
