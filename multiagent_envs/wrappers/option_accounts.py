"""What a hierarchy's high and low agents have earned, and how its low agents are numbered."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from multiagent_envs.core.rows import Games

_HIGH = [("reward", np.float64), ("elapsed", np.int64)]  # since the high agent chose
_LOW = [("low_reward", np.float64), ("low_number", np.int64), ("is_new", np.bool_)]  # it is new until it has acted


class Accounts:
    """It holds an account for each slot. The tables that it is given must be the hierarchy's own."""

    def __init__(self, num_games: int, slots: int, options: int) -> None:
        self._accounts = np.zeros(num_games * slots, np.dtype(_HIGH + _LOW, align=True))
        self._started = np.zeros((num_games, options), np.int64)  # low agents, in each game's episode

    def clear(self, games: Games) -> None:
        chosen = slice(None) if games is None else games
        self._started[chosen] = self._accounts.reshape(len(self._started), -1)[chosen] = 0

    def clear_numbers(self, games: NDArray[np.bool_]) -> None:
        self._started[games.nonzero()[0]] = 0

    def pay_high(self, table: NDArray[Any]) -> None:
        _pay_high(self._accounts, table)

    def settle_high(self, table: NDArray[Any]) -> None:
        """Moves each high agent's reward and time from its account into its row."""
        _settle_high(self._accounts, table)

    def start_low(self, table: NDArray[Any], options: NDArray[Any]) -> None:
        _start_low(self._accounts, self._started, table, options)

    def pay_low(self, slots: NDArray[np.intp], rewards: NDArray[Any]) -> None:
        self._accounts["low_reward"][slots], self._accounts["is_new"][slots] = rewards, False

    def write_low(self, table: NDArray[Any]) -> None:
        """Turns base rows into those of the low agents in their slots."""
        _write_low(self._accounts, table)


@kernel
def _pay_high(accounts: Any, table: Any) -> None:
    for row in table:
        accounts[row.slot].reward += row.reward
        accounts[row.slot].elapsed += row.elapsed


@kernel
def _settle_high(accounts: Any, table: Any) -> None:
    for row in table:
        account = accounts[row.slot]
        row.reward, row.elapsed, account.reward, account.elapsed = account.reward, account.elapsed, 0, 0


@kernel
def _start_low(accounts: Any, started: Any, table: Any, options: Any) -> None:
    for index, row in enumerate(table):
        account = accounts[row.slot]
        account.low_number, account.low_reward, account.is_new = started[row.game, options[index]], 0, True
        started[row.game, options[index]] += 1


@kernel
def _write_low(accounts: Any, table: Any) -> None:
    for row in table:
        account = accounts[row.slot]
        row.agent, row.reward, row.first = account.low_number, account.low_reward, account.is_new
        row.elapsed *= not account.is_new
