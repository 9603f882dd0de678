"""What a hierarchy's high and low agents have earned, and how its low agents are numbered.

`accounts` has an ACCOUNT for each slot. These kernels index it by the rows' slots, so the rows must be the hierarchy's.
"""

from typing import Any

import numpy as np

from games.compiler.compiling import kernel

_HIGH = [("reward", np.float64), ("elapsed", np.int64)]  # since the high agent last chose
_LOW = [("option", np.intp), ("low_reward", np.float64), ("low_number", np.int64), ("has_acted", np.bool_)]
ACCOUNT = np.dtype(_HIGH + _LOW, align=True)


@kernel
def pay_high(accounts: Any, table: Any) -> None:
    for row in table:
        accounts[row.slot].reward += row.reward
        accounts[row.slot].elapsed += row.elapsed


@kernel
def settle_high(accounts: Any, table: Any) -> None:
    """Moves each high agent's reward and time from its account into its row."""
    for row in table:
        account = accounts[row.slot]
        row.reward, row.elapsed, account.reward, account.elapsed = account.reward, account.elapsed, 0, 0


@kernel
def start_low(accounts: Any, table: Any, options: Any, started: Any) -> None:
    """`started[game, option]` counts the low agents of each game's episode."""
    for index, row in enumerate(table):
        account, option = accounts[row.slot], options[index]
        account.option, account.low_number = option, started[row.game, option]
        account.low_reward, account.has_acted = 0, False
        started[row.game, option] += 1


@kernel
def pay_low(accounts: Any, table: Any, rewards: Any, bonuses: Any) -> None:
    """`bonuses` is by [option, row]."""
    for index, row in enumerate(table):
        account = accounts[row.slot]
        account.low_reward, account.has_acted = rewards[index] + bonuses[account.option, index], True


@kernel
def write_low(accounts: Any, table: Any) -> None:
    """Turns base rows into those of the low agents in their slots."""
    for row in table:
        account = accounts[row.slot]
        row.agent, row.reward, row.first = account.low_number, account.low_reward, not account.has_acted
        row.elapsed *= account.has_acted
