"""Bomberman as the core plays it: a step with its rewards, and each agent's status, score and infos."""

from typing import Any

import numpy as np

from games.bomberman.opening import open_game
from games.bomberman.rules import play_step, shuffle_order
from games.bomberman.scoring import pay_for_points, team_score
from games.bomberman.state import NUM_EVENTS, Event, State, team_of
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
def pay(game: State, terms: Any, rewards: Any) -> None:
    pay_for_points(game, terms.own_points, terms.rival_points, rewards)
    for agent in range(game.num_agents * terms.is_shaped):
        rewards[agent] += terms.events[Event.SURVIVED_ROUND] * (game.over and is_in(game.living, agent))
        for event in range(NUM_EVENTS):
            rewards[agent] += terms.events[event] * game.events[agent, event]


def status(game: State, agent: int) -> int:
    if game.over:
        return ENDED
    return ACTING if is_in(game.living, agent) else WAITING if game.settles_late else ENDED


def describe(game: State, agent: int, row: Any) -> None:
    row.step, row.score, row.cause = game.step, game.score[agent], game.cause[agent]
    row.collected = game.events[agent, Event.COIN_COLLECTED]
    row.destroyed = game.events[agent, Event.CRATE_DESTROYED]
    row.killed = game.events[agent, Event.KILLED_OPPONENT]
    row.coins, row.crates, row.rivals = (
        game.coin_count,
        game.crate_count,
        count_bits(game.living & ~team_of(game, agent)),
    )


RULES = Rules(open_game, step, status, team_score, describe)
