"""The loops over a batch of rounds. A row is a record for one agent; rows go by game, then by seat."""

from typing import Any

import numpy as np

from games.bomberman.opening import open_game
from games.bomberman.rules import play_step, shuffle_order
from games.bomberman.state import COIN_POINTS, KILL_POINTS, MAX_AGENTS, NUM_EVENTS, Event, State, States
from games.compiler.bits import is_in
from games.compiler.compiling import Part, helper, kernel
from games.compiler.intrinsics import count_bits, lowest_bit

DECISIONS, ENDINGS, RETIREMENTS, WAITING = range(4)

TERMS = np.dtype(
    [
        ("own_points", np.float64),
        ("rival_points", np.float64),  # for their mean
        ("events", np.float64, NUM_EVENTS),
        ("is_shaped", np.bool_),
        ("settles_late", np.bool_),
    ],
    align=True,
)


@kernel
def advance(
    games: States, part: Part, actions: Any, terms: Any, autoreset: bool, finished: Any, scores: Any
) -> tuple[int, int]:
    """Play a step of every round that is not over. Returns how many decisions and endings follow."""
    row = decisions = endings = 0
    for index in part:
        game = games[index]
        if game.over:
            finished[index] = False
            continue
        for agent in range(MAX_AGENTS):  # the dead get the next one's action, which they ignore
            game.action[agent] = actions[min(row, len(actions) - 1)]
            row += is_in(game.living, agent)
        take_step(game, terms[0])
        finished[index] = game.over
        endings += count_bits(ending_agents(game, terms[0]))
        decisions += game.num_agents * autoreset if game.over else count_bits(game.living)
        if game.over:
            record_scores(game, scores[index])
    return decisions, endings


@helper
def take_step(game: State, terms: Any) -> None:
    for agent in range(MAX_AGENTS):
        is_alive = is_in(game.living, agent)
        game.last_acted[agent] += is_alive * (game.step - game.last_acted[agent])
        game.owed[agent] = 0.0 if is_alive else game.owed[agent]
    shuffle_order(game)
    play_step(game)
    pay(game, terms)


@helper
def record_scores(game: State, scores: Any) -> None:
    for agent in range(game.num_agents):
        scores[agent] = game.score[agent]


@helper
def points_won(game: State, agent: int) -> int:
    events = game.events[agent]
    return COIN_POINTS * events[Event.COIN_COLLECTED] + KILL_POINTS * events[Event.KILLED_OPPONENT]


@helper
def pay(game: State, terms: Any) -> None:
    total = 0
    for agent in range(MAX_AGENTS):
        total += points_won(game, agent)
    for agent in range(game.num_agents * (total > 0)):
        own = points_won(game, agent)
        game.owed[agent] += terms.own_points * own + terms.rival_points * (total - own) / max(game.num_agents - 1, 1)
    for agent in range(game.num_agents * terms.is_shaped):
        game.owed[agent] += terms.events[Event.SURVIVED_ROUND] * (game.over and is_in(game.living, agent))
        for event in range(NUM_EVENTS):
            game.owed[agent] += terms.events[event] * game.events[agent, event]


@helper
def ending_agents(game: State, terms: Any) -> int:
    if terms.settles_late:
        return ((1 << game.num_agents) - 1) * game.over
    return game.acted if game.over else game.acted & ~game.living


@kernel
def restart(games: States, part: Part, which: Any, boards: States, crate_chance: int, coins: int) -> None:
    """Start a new round in these games."""
    for index in part:
        if which[index]:
            open_game(games[index], boards[0], crate_chance, coins)


@helper
def agents_for(game: State, purpose: int, terms: Any, has_finished: bool) -> int:
    if game.over and not has_finished:
        return 0
    if purpose == DECISIONS:
        return game.living * (not game.over)
    if purpose == WAITING:
        return ((1 << game.num_agents) - 1 - game.living) * (terms.settles_late and not game.over)
    ending = ending_agents(game, terms)
    return ending if purpose == ENDINGS else game.acted & ~game.living & ~ending


@kernel
def list_rows(games: States, part: Part, purpose: int, terms: Any, finished: Any, rows: Any) -> int:
    """Fill a row for each agent that must decide, has just ended, or has died, now or ever, and will end later."""
    count = 0
    for index in part:
        game = games[index]
        agents = agents_for(game, purpose, terms[0], finished[index])
        while agents:
            fill_row(game, index, lowest_bit(agents), rows[count])
            agents &= agents - 1
            count += 1
    return count


@helper
def fill_row(game: State, index: int, agent: int, row: Any) -> None:
    row.game, row.agent, row.seat, row.slot = index, agent, agent, index * game.num_agents + agent
    row.first, row.truncated = game.step == 0, False
    row.reward, row.elapsed = game.owed[agent], game.step - game.last_acted[agent]
    row.step, row.score, row.cause = game.step, game.score[agent], game.cause[agent]
    row.collected = game.events[agent, Event.COIN_COLLECTED]
    row.destroyed = game.events[agent, Event.CRATE_DESTROYED]
    row.killed = game.events[agent, Event.KILLED_OPPONENT]
    row.coins, row.crates, row.rivals = game.coin_count, game.crate_count, count_bits(game.living & ~(1 << agent))
