"""The player protocol: anything that turns decisions into actions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError
from multiagent_envs.core.actions import check_actions
from multiagent_envs.core.plugins import describe_exception
from multiagent_envs.core.rows import Arrays, Rows, merge
from multiagent_envs.core.views import View


class PolicyOutput(NamedTuple):
    """What a network or a table computed for some rows."""

    rows: Rows  # as the policy observed them
    probs: NDArray[Any]  # [row, action]; it has no columns if the action has no mask
    values: NDArray[Any] | None  # [row]


class Choice(NamedTuple):
    """A player's actions, with the outputs of any policies behind them."""

    actions: Arrays
    outputs: Sequence[PolicyOutput] = ()


class Player:
    """Chooses the actions for some seats of one batch.

    On each step it is asked once for each role, with the rows of all the seats that it holds. A subclass
    implements `act`, or `choose` if it has probabilities to report.
    """

    has_memory = True  # if false, it need not be shown the rows whose action is not wanted
    reads_obs = True  # if false, its rows may come without observations and masks
    is_remote = False  # if true, it runs in another process, and `ask` returns before it has answered
    faults: Mapping[tuple[int, int, str], int] = {}  # its failures to answer, by game, seat and kind

    def act(self, rows: Rows) -> Arrays:
        """Returns an action for each row."""
        if type(self).choose is Player.choose:
            raise InputError(f"{type(self).__name__} needs a method act(rows)")
        return self.choose(rows).actions

    def choose(self, rows: Rows) -> Choice:
        return Choice(self.act(rows))

    def ask(self, rows: Rows) -> Callable[[], Choice]:
        """Starts choosing, and returns a function that waits for the choice."""
        choice = self.choose(rows)
        return lambda: choice

    def finish(self) -> None:
        """Called when the batch's games are over."""


class PlayerWrapper(Player):
    """A player that wraps another, and shares its flags and faults."""

    def __init__(self, player: Player) -> None:
        self.player, self.faults = player, player.faults
        self.has_memory, self.reads_obs = player.has_memory, player.reads_obs

    def finish(self) -> None:
        self.player.finish()


class ViewingPlayer(PlayerWrapper):
    """Gives a player the observations and masks of a view, in place of the batch's own."""

    def __init__(self, view: View, player: Player) -> None:
        super().__init__(player)
        self.roles, self._view = view.roles, view
        self.has_memory, self.reads_obs = view.has_memory or player.has_memory, view.reads_obs

    def choose(self, rows: Rows) -> Choice:
        if not len(rows):
            return Choice([])
        seen = self._view.observe(rows)
        actions, outputs = self.player.choose(seen)
        return Choice(self._view.to_batch_actions(seen, actions), outputs)


class CheckedPlayer(PlayerWrapper):
    """Wraps a user's registered player, so that an exception or a wrong action names it."""

    def __init__(self, name: str, player: Player) -> None:
        super().__init__(player)
        self._name = name

    def choose(self, rows: Rows) -> Choice:
        try:
            choice = self.player.choose(rows)
        except Exception as error:
            raise InputError(f"player {self._name} failed: {describe_exception(error)}") from error
        try:
            return choice._replace(actions=check_actions(rows.role, rows.table, choice.actions))
        except InputError as error:
            raise InputError(f"player {self._name} gave wrong actions: {error}") from None


class _UsersPlayer(Player):
    def __init__(self, own: Any) -> None:
        self._own = own
        self.has_memory, self.reads_obs = getattr(own, "has_memory", True), getattr(own, "reads_obs", True)

    def act(self, rows: Rows) -> Arrays:
        return self._own.act(rows)


def as_player(own: Any) -> Player:
    """Gives the whole protocol to any object that has `act(rows)`."""
    if not hasattr(own, "act"):
        raise InputError(f"a player needs a method act(rows), and {type(own).__name__} has none")
    return own if isinstance(own, Player) else _UsersPlayer(own)


def merge_choices(choices: Sequence[Choice], places: Sequence[NDArray[np.intp]]) -> Choice:
    """Joins the choices made for the parts of a `split`."""
    actions = merge([choice.actions for choice in choices], places) if choices else []
    return Choice(actions, [output for choice in choices for output in choice.outputs])
