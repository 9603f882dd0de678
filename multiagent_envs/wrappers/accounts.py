"""Turning a base game's rows into those of a hierarchy's high and low agents, in place."""

from typing import Any

import numpy as np

from games.compiling import kernel

# For each slot: its low agent's number, and what its high agent has earned since it chose.
ACCOUNT = np.dtype([("low", np.int64), ("reward", np.float64), ("elapsed", np.int64)])


@kernel
def pay_high(accounts: Any, rows: Any) -> None:
    for row in rows:
        accounts[row.slot].reward += row.reward
        accounts[row.slot].elapsed += row.elapsed


@kernel
def settle_high(accounts: Any, rows: Any) -> None:
    for row in rows:
        account = accounts[row.slot]
        row.reward, row.elapsed, account.reward, account.elapsed = account.reward, account.elapsed, 0, 0


@kernel
def pay_low(accounts: Any, rows: Any, succeeded: Any, ran_out: Any, died: Any, bonus: Any, rewards: Any) -> None:
    success, failure, step = rewards
    for index, row in enumerate(rows):
        earned = failure if died[index] else success if succeeded[index] else failure if ran_out[index] else step
        row.agent, row.reward = accounts[row.slot].low, earned + bonus[index]
        row.truncated &= not (succeeded[index] or ran_out[index])


@kernel
def introduce_low(accounts: Any, started: Any, rows: Any, places: Any, options: Any) -> None:
    for index, place in enumerate(places):
        row = rows[place]
        row.agent = accounts[row.slot].low = started[options[index], row.game]
        row.first, row.reward, row.elapsed = True, 0, 0
        started[options[index], row.game] += 1
