"""The bookkeeping for any game with one agent in each seat: who acts, what each has earned, and when the game ends."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from games.compiler.compiling import helper, kernel, specialised
from games.compiler.driver import Job
from games.compiler.intrinsics import copy_record
from games.compiler.randomness import draw

# An agent's status. The rules give one of the first four; an agent that ended on an earlier step is GONE.
ACTING, WAITING, ENDED, TRUNCATED, GONE = range(5)


class Rules(NamedTuple):
    """A game as functions of one record, its state. Numba compiles them."""

    open: Callable[..., None]  # open(game) starts an episode on a copy of the template
    step: Callable[..., None]  # step(game, actions, rewards, *args): both are by agent, and the rewards start at 0
    status: Callable[..., int]  # status(game, agent); the game is over when no agent is ACTING or WAITING
    score: Callable[..., float]  # score(game, agent), once the game is over; the highest wins
    describe: Callable[..., None] | None = None  # describe(game, agent, row) writes the infos into the row
    prefetch: Callable[..., None] | None = None  # as for the driver's jobs
    seats: int = 0  # their number, if it never varies; the compiler then unrolls the loops over them


@helper
def copy_template(game: Any, template: Any) -> None:
    """The game keeps its random stream."""
    stream = game.rng
    copy_record(game, template)
    game.rng = stream


@cache
def with_ledger(rules: Rules) -> tuple[Job, Job]:
    """Returns jobs that reset and step one game, and keep each of its agents' row and status."""
    open_, step, status, score = helper(rules.open), helper(rules.step), helper(rules.status), helper(rules.score)
    describe, seats = rules.describe and helper(rules.describe), rules.seats

    def reset_game(game: Any, rows: Any, statuses: Any, templates: Any) -> None:
        copy_template(game, templates[draw(game, len(templates)) if len(templates) > 1 else 0])
        open_(game)
        for agent in range(seats or len(rows)):
            row, statuses[agent] = rows[agent], status(game, agent)
            row.reward, row.elapsed, row.first, row.truncated = 0.0, 0, True, False
            if describe is not None:
                describe(game, agent, row)

    def step_game(
        game: Any, actions: Any, rewards: Any, rows: Any, statuses: Any, scores: Any, finished: Any, args: Any
    ) -> None:
        was_on, is_on, agents = False, False, seats or len(rows)
        for agent in range(agents):
            was_on, rewards[agent] = was_on | (statuses[agent] <= WAITING), 0.0
        if was_on:
            step(game, actions, rewards, *args)
        for agent in range(agents):
            if statuses[agent] > WAITING:
                statuses[agent] = GONE
                continue
            now = status(game, agent)
            update_row(rows[agent], statuses[agent] == ACTING, rewards[agent], now)
            statuses[agent], is_on = min(now, ENDED), is_on | (now <= WAITING)
            if describe is not None:
                describe(game, agent, rows[agent])
        finished[0] = has_finished = was_on & (not is_on)
        for agent in range(agents):
            scores[agent] = score(game, agent) if has_finished else scores[agent]

    return Job(specialised(reset_game, rules.open)), Job(specialised(step_game, rules.step), prefetch=rules.prefetch)


@helper
def update_row(row: Any, has_acted: bool, reward: float, status: int) -> None:
    """The reward and the time are counted from the agent's last action."""
    row.first &= not has_acted
    row.reward = (0.0 if has_acted else row.reward) + reward
    row.elapsed = (0 if has_acted else row.elapsed) + (not row.first)
    row.truncated = status == TRUNCATED


@kernel
def find_slots(statuses: Any, status: int, games: Any, slots: Any) -> int:
    """Lists in `slots` the flat slots of these games that have this status, and returns their number."""
    count, agents = 0, statuses.shape[1]
    run = len(games) if len(games) == len(statuses) else 1  # all the games make one run, which is twice as quick
    for game in games[::run]:
        for slot in range(game * agents, (game + run) * agents):
            slots[np.uint64(count)] = slot  # kept only if it is counted, since a branch would often be mispredicted
            count += statuses.flat[np.uint64(slot)] == status
    return count


@kernel
def copy_rows(table: Any, slots: Any, rows: Any) -> None:
    """`rows[:] = table.flat[slots]`, which NumPy does slowly for records."""
    for row in range(len(slots)):
        copy_record(rows[row], table.flat[np.uint64(slots[row])])


@kernel
def place_actions(by_slot: Any, slots: Any, actions: Any) -> None:
    """Copies each row of `actions` to its flat slot of `by_slot`, an array by [game, slot]."""
    if len(actions) != len(slots):
        raise IndexError("there must be an action for each slot")
    width = 1 if actions.ndim == 1 else actions.size // max(len(actions), 1)
    for row in range(len(slots)):
        for part in range(width):
            by_slot.flat[slots[row] * width + part] = actions.flat[row * width + part]
