"""The bookkeeping for any game with one agent in each seat: who acts, what each has earned, and when the game ends."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from games.compiler.compiling import helper, specialised
from games.compiler.intrinsics import copy_record

# An agent's status. The rules give one of the first four; the ledger marks as GONE those that ended on an earlier step.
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
def with_ledger(rules: Rules) -> tuple[Callable[..., None], Callable[..., None]]:
    """Returns functions that reset and step one game, and keep each of its agents' row and status."""
    open_, step, status, score = helper(rules.open), helper(rules.step), helper(rules.status), helper(rules.score)
    describe, seats = rules.describe and helper(rules.describe), rules.seats

    def reset_game(game: Any, rows: Any, statuses: Any, templates: Any) -> None:
        copy_template(game, templates[0])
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

    return specialised(reset_game, rules.open), specialised(step_game, rules.step)


@helper
def update_row(row: Any, has_acted: bool, reward: float, status: int) -> None:
    """The reward and the time are counted from the agent's last action."""
    row.first &= not has_acted
    row.reward = (0.0 if has_acted else row.reward) + reward
    row.elapsed = (0 if has_acted else row.elapsed) + (not row.first)
    row.truncated = status == TRUNCATED
