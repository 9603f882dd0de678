"""Turning a base game's rows into those of a hierarchy's high and low agents."""

from typing import Any

import numpy as np

from games.compiler.compiling import helper, kernel
from multiagent_envs.wrappers.option import NO_OPTION

ACCOUNT = np.dtype(  # one a slot
    [
        ("reward", np.float64),  # what its high agent has earned since it chose
        ("elapsed", np.int64),
        ("low", np.int64),  # its low agent's number
        ("low_reward", np.float64),
        ("is_new", np.bool_),  # its low agent has yet to act
    ],
    align=True,
)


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
def pay_low(
    accounts: Any, rows: Any, review: Any, died: Any, is_leaving: bool, bonuses: Any, rewards: Any, places: Any
) -> int:
    """Returns how many of the rows end an option. `places` gets their places."""
    (options, succeeded, ran_out), (success, failure, step), count = review, rewards, 0
    for index, row in enumerate(rows):
        account, option = accounts[row.slot], options[index]
        if option != NO_OPTION:
            earned = failure if died[index] else success if succeeded[index] else failure if ran_out[index] else step
            account.low_reward, account.is_new = earned + bonuses[option, index], False
            places[count] = index
            count += is_leaving | succeeded[index] | ran_out[index]
    return count


@kernel
def end_low(accounts: Any, option_of_slot: Any, rows: Any, places: Any, review: Any) -> None:
    """`rows` are those at these `places` among the reviewed."""
    _, succeeded, ran_out = review
    for row, place in zip(rows, places):  # noqa: B905
        as_low(accounts[row.slot], row)
        row.truncated &= not (succeeded[place] or ran_out[place])
        option_of_slot[row.slot] = NO_OPTION


@kernel
def ask_low(accounts: Any, rows: Any) -> None:
    for row in rows:
        as_low(accounts[row.slot], row)


@helper
def as_low(account: Any, row: Any) -> None:
    row.agent, row.reward, row.first = account.low, account.low_reward, account.is_new
    row.elapsed *= not account.is_new


@kernel
def introduce_low(accounts: Any, started: Any, rows: Any, places: Any, options: Any) -> None:
    for index, place in enumerate(places):
        account, option, game = accounts[rows[place].slot], options[index], rows[place].game
        account.low, account.low_reward, account.is_new = started[game, option], 0, True
        started[game, option] += 1
