"""Bomberman as the core plays it: a step with its rewards, and each agent's status, score and infos."""

from typing import Any

import numpy as np

from games.bomberman.opening import open_game
from games.bomberman.rules import play_step, shuffle_order
from games.bomberman.state import COIN_POINTS, KILL_POINTS, MAX_AGENTS, NUM_EVENTS, Event, State
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import count_bits
from games.ledger import ACTING, ENDED, WAITING, Rules

REWARD_TERMS = np.dtype(
    [
        ("own_points", np.float64),
        ("rival_points", np.float64),  # for their mean
        ("events", np.float64, NUM_EVENTS),
        ("is_shaped", np.bool_),
    ],
    align=True,
)


def step(game: State, actions: Any, rewards: Any, terms: Any) -> None:
    for agent in range(game.num_agents):
        game.action[agent] = actions[agent]
    shuffle_order(game)
    play_step(game)
    pay(game, terms[0], rewards)


@helper
def points_won(game: State, agent: int) -> int:
    events = game.events[agent]
    return COIN_POINTS * events[Event.COIN_COLLECTED] + KILL_POINTS * events[Event.KILLED_OPPONENT]


@helper
def pay(game: State, terms: Any, rewards: Any) -> None:
    total = 0
    for agent in range(MAX_AGENTS):
        total += points_won(game, agent)
    for agent in range(game.num_agents * (total > 0)):
        own = points_won(game, agent)
        rewards[agent] += terms.own_points * own + terms.rival_points * (total - own) / max(game.num_agents - 1, 1)
    for agent in range(game.num_agents * terms.is_shaped):
        rewards[agent] += terms.events[Event.SURVIVED_ROUND] * (game.over and is_in(game.living, agent))
        for event in range(NUM_EVENTS):
            rewards[agent] += terms.events[event] * game.events[agent, event]


def status(game: State, agent: int) -> int:
    if game.over:
        return ENDED
    return ACTING if is_in(game.living, agent) else WAITING if game.settles_late else ENDED


def score(game: State, agent: int) -> int:
    return game.score[agent]


def describe(game: State, agent: int, row: Any) -> None:
    row.step, row.score, row.cause = game.step, game.score[agent], game.cause[agent]
    row.collected = game.events[agent, Event.COIN_COLLECTED]
    row.destroyed = game.events[agent, Event.CRATE_DESTROYED]
    row.killed = game.events[agent, Event.KILLED_OPPONENT]
    row.coins, row.crates, row.rivals = game.coin_count, game.crate_count, count_bits(game.living & ~(1 << agent))


RULES = Rules(open_game, step, status, score, describe)
