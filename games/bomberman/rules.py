"""A step, as BombeRLe plays it. It seldom branches on who is alive or what they chose, which cannot be predicted."""

from itertools import permutations

import numpy as np

from games.bomberman.state import (
    BOMB,
    BOMB_TIMER,
    COIN_POINTS,
    FIRE_STEPS,
    KILL_POINTS,
    KILLED_BY_MATE,
    KILLED_BY_RIVAL,
    KILLED_SELF,
    MAX_AGENTS,
    SMOKE_STEPS,
    STEP_X,
    STEP_Y,
    Event,
    State,
    blast_covers,
    blast_row,
    blast_rows,
    is_possible,
    lane_of,
    obstacles,
    team_of,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import clear, count_bits, fill_bytes, lowest_bit
from games.compiler.randomness import draw

_ORDERS = np.array([*permutations(range(MAX_AGENTS))], np.int8)


@helper
def play_step(game: State) -> None:
    """Play `game.action` in `game.order`."""
    game.step += 1
    game.acted = game.living
    clear(game.events)
    act(game)
    collect_coins(game)
    age_fire(game)
    tick_bombs(game)
    burn_agents(game)
    game.over = is_over(game)


@helper
def shuffle_order(game: State) -> None:
    order = draw(game, len(_ORDERS))
    for place in range(MAX_AGENTS):
        game.order[place] = _ORDERS[order, place]


@helper
def act(game: State) -> None:
    (agents, bombs), laid = obstacles(game), 0
    for place in range(MAX_AGENTS):
        agent = game.order[place]
        action, is_alive = game.action[agent], is_in(game.living, agent)
        is_done = is_alive & is_possible(game, agent, action, agents, bombs)
        game.events[agent, action if is_done else Event.INVALID_ACTION.value] = is_alive
        step_x, step_y = STEP_X[action] * is_done, STEP_Y[action] * is_done
        game.x[agent] += step_x
        game.y[agent] += step_y
        agents += lane_of(step_x, step_y, agent)
        laid |= (is_done & (action == BOMB)) << place
    while laid:  # under their owners, who have not moved, and so have kept others off those cells
        lay_bomb(game, game.order[lowest_bit(laid)], lowest_bit(laid))
        laid &= laid - 1


@helper
def lay_bomb(game: State, agent: int, place: int) -> None:
    game.armed &= ~(1 << agent)
    game.ticking |= 1 << agent
    game.bomb_x[agent], game.bomb_y[agent] = game.x[agent], game.y[agent]
    game.timer[agent], game.laid_as[agent] = BOMB_TIMER, place


@helper
def collect_coins(game: State) -> None:
    for agent in range(MAX_AGENTS if game.coin_count else 0):
        if is_in(game.living, agent) & is_in(game.coins[game.y[agent]], game.x[agent]):
            game.coins[game.y[agent]] ^= 1 << game.x[agent]
            game.coin_count -= 1
            game.score[agent] += COIN_POINTS
            game.events[agent, Event.COIN_COLLECTED] = 1


@helper
def age_fire(game: State) -> None:
    rearmed = cleared = 0
    for owner in range(MAX_AGENTS):
        game.blast_age[owner] += is_in(game.burning, owner)
        rearmed |= (game.blast_age[owner] == FIRE_STEPS) << owner
        cleared |= (game.blast_age[owner] == FIRE_STEPS + SMOKE_STEPS) << owner
    fill_bytes(game.fire, 0, game.size * 8, 0)  # it holds the last step's blasts, which kill only once more
    game.armed |= rearmed & game.burning
    game.burning &= ~cleared


@helper
def tick_bombs(game: State) -> None:
    due = 0  # a bit for each place and owner, so that the oldest comes first: it gets the crates that two would hit
    for owner in range(MAX_AGENTS):
        is_ticking = is_in(game.ticking, owner)
        due |= (is_ticking & (game.timer[owner] == 0)) << (game.laid_as[owner] * MAX_AGENTS + owner)
        game.timer[owner] -= is_ticking
    while due:
        explode(game, lowest_bit(due) % MAX_AGENTS)
        due &= due - 1


@helper
def explode(game: State, owner: int) -> None:
    x, y = game.bomb_x[owner], game.bomb_y[owner]
    crates = coins = 0
    for row in range(*blast_rows(game.size, x, y)):
        blast = blast_row(game.size, x, y, row)
        crates += count_bits(blast & game.crates[row])
        coins += count_bits(blast & game.crates[row] & game.coins[row])
        game.crates[row] &= ~blast
        game.fire[row] |= blast
    game.crate_count -= crates
    game.coin_count += coins
    # By `value`, since an exported agent may run on a Numba that cannot index by an enum.
    game.events[owner, Event.BOMB_EXPLODED.value] = 1
    game.events[owner, Event.CRATE_DESTROYED.value], game.events[owner, Event.COIN_FOUND.value] = crates, coins
    game.ticking &= ~(1 << owner)
    game.burning |= 1 << owner
    game.blast_x[owner], game.blast_y[owner], game.blast_age[owner] = x, y, 0


@helper
def burn_agents(game: State) -> None:
    hit = hit_by_rivals = fires = 0
    for owner in range(MAX_AGENTS):
        fires |= (game.blast_age[owner] < FIRE_STEPS) << owner
    fires &= game.burning
    while fires:
        burnt = burn_by(game, lowest_bit(fires))
        hit, hit_by_rivals = hit | burnt, hit_by_rivals | burnt & ~team_of(game, lowest_bit(fires))
        fires &= fires - 1
    if hit:
        game.living &= ~hit
        for agent in range(MAX_AGENTS):
            by_other = KILLED_BY_RIVAL if is_in(hit_by_rivals, agent) else KILLED_BY_MATE
            cause = KILLED_SELF if game.events[agent, Event.KILLED_SELF] else by_other
            game.cause[agent] |= cause * is_in(hit, agent)
            game.events[agent, Event.GOT_KILLED] = is_in(hit, agent)
            rivals_hit = count_bits(hit & ~game.mates[agent])
            game.events[agent, Event.OPPONENT_ELIMINATED] = rivals_hit * is_in(game.living, agent)


@helper
def burn_by(game: State, owner: int) -> int:
    """Credit one fire with those that stand in it, and return them."""
    hit, x, y = 0, game.blast_x[owner], game.blast_y[owner]
    for agent in range(MAX_AGENTS):
        hit |= blast_covers(x, y, game.x[agent], game.y[agent]) << agent
    hit &= game.living
    kills = count_bits(hit & ~team_of(game, owner))
    game.events[owner, Event.KILLED_SELF], game.events[owner, Event.KILLED_OPPONENT] = is_in(hit, owner), kills
    game.score[owner] += KILL_POINTS * kills
    return hit


@helper
def is_over(game: State) -> bool:
    is_idle = (game.crate_count | game.coin_count | game.ticking | game.burning) == 0
    if game.living == 0 or game.step >= game.max_steps:
        return True
    return is_idle and game.living & ~team_of(game, lowest_bit(game.living)) == 0
