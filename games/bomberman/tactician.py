"""A strong player: it keeps a way out whatever nearby rivals do, springs traps, and races for what scores."""

from typing import Any

from games.bits import is_in
from games.bomberman.escape import NOBODY, escapable_actions, possible_actions, spread
from games.bomberman.observing import safe_actions
from games.bomberman.outlook import COIN, CRATE, RIVAL, crates_hit, find_way, mark_doomed, rivals_near, would_trap
from games.bomberman.state import BOMB, MAX_AGENTS, MOVES, ROWS, STEP_X, STEP_Y, WAIT, State, States, free_row
from games.compiling import helper, kernel, large_helper
from games.intrinsics import copy_record, lowest_bit, scratch
from games.randomness import draw_bit

LONGEST_DETOUR = 6  # to a better place for a bomb
STEPS_A_BOMB = 7
_BOMB = 1 << BOMB


@kernel
def play_tactically(trials: States, games: States, rows: Any, streams: Any, actions: Any) -> None:
    for index in range(len(rows)):
        row = rows[index]
        actions[index] = draw_bit(streams[row.game], best_actions(games[row.game], row.seat, trials[0]))


@helper
def best_actions(game: State, agent: int, trial: State) -> int:
    near = rivals_near(game, agent)
    safe = escapable_actions(game, agent, near, NOBODY, NOBODY) or safe_actions(game, agent)
    if not near:
        return among(safe, wanted_actions(game, agent, safe))
    if safe & _BOMB and would_trap(game, agent):
        return _BOMB
    safe = safe & escapable_actions(game, agent, near, NOBODY, near) or safe & ~_BOMB or safe
    safe = safe & escapable_actions(game, agent, near, near & game.armed, NOBODY) or safe
    copy_record(trial, game)
    safe = safe & ~ambushed_actions(trial, agent, near) or safe
    return safe & stalking_moves(trial, agent) or among(safe, wanted_actions(game, agent, safe))


@helper
def among(safe: int, wanted: int) -> int:
    return safe & wanted or safe & ~_BOMB or safe


@helper
def take_step(game: State, agent: int, move: int, direction: int) -> None:
    game.x[agent] += direction * STEP_X[move]
    game.y[agent] += direction * STEP_Y[move]


@helper
def ambushed_actions(trial: State, agent: int, near: int) -> int:
    """Those that a rival can make fatal by a step and then a bomb."""
    fatal = 0
    for rival in range(MAX_AGENTS):
        for move in range(MOVES * is_in(near & trial.armed, rival)):
            if is_in(possible_actions(trial, rival), move):
                take_step(trial, rival, move, 1)
                fatal |= ~escapable_actions(trial, agent, near, 1 << rival, NOBODY)
                take_step(trial, rival, move, -1)
    return fatal


@helper
def stalking_moves(trial: State, agent: int) -> int:
    """Those after which a bomb would trap a rival, if it stayed."""
    moves, possible = 0, possible_actions(trial, agent)
    for move in range(MOVES):
        if is_in(possible, move):
            take_step(trial, agent, move, 1)
            moves |= would_trap(trial, agent) << move
            take_step(trial, agent, move, -1)
    return moves


@large_helper
def wanted_actions(game: State, agent: int, safe: int) -> int:
    doomed = scratch(ROWS)
    mark_doomed(game, doomed)
    to_coin, moves = find_way(game, agent, COIN, doomed)
    if to_coin and not has_lost_the_race(game, agent, to_coin, doomed):
        return moves
    to_crate, moves = find_way(game, agent, CRATE, doomed)
    if to_crate:
        return way_to_richest_spot(game, agent, safe, doomed) or moves
    to_rival, moves = find_way(game, agent, RIVAL, doomed)
    return _BOMB if safe & _BOMB and to_rival == 1 else moves


@helper
def has_lost_the_race(game: State, agent: int, steps: int, doomed: Any) -> bool:
    for rival in range(MAX_AGENTS * (game.coin_count == 1)):
        if rival != agent and is_in(game.living, rival) and 0 < find_way(game, rival, COIN, doomed)[0] < steps - 1:
            return True
    return False


@helper
def way_to_richest_spot(game: State, agent: int, safe: int, doomed: Any) -> int:
    """The action that breaks most crates for the time it takes. 0 if no crate is within a short walk."""
    x, y, is_armed = game.x[agent], game.y[agent], is_in(game.armed, agent)
    best = _BOMB if is_armed else 1 << WAIT
    most = crates_hit(game, x, y, doomed) / STEPS_A_BOMB * (is_in(safe, BOMB) or not is_armed)
    for move in range(MOVES):
        if is_in(safe, move):
            rate = richest_rate_from(game, x, y, move, doomed)
            if rate > most:
                best, most = 1 << move, rate
    return best * (most > 0)


@helper
def richest_rate_from(game: State, x: int, y: int, move: int, doomed: Any) -> float:
    ground, reached, seen, most = scratch(ROWS), scratch(ROWS), scratch(ROWS), 0.0
    for row in range(1, game.size - 1):
        ground[row] = free_row(game, row) & ~((row == y) << x)
    reached[y + STEP_Y[move]] = 1 << (x + STEP_X[move])
    for steps in range(1, LONGEST_DETOUR + 1):
        for row in range(max(y - steps, 1), min(y + steps + 1, game.size - 1)):
            cells, seen[row] = reached[row] & ~seen[row], reached[row]
            while cells:
                most = max(most, crates_hit(game, lowest_bit(cells), row, doomed) / (STEPS_A_BOMB + steps))
                cells &= cells - 1
        spread(reached, ground, game.size)
    return most
