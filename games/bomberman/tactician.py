"""A strong player: it keeps a way out whatever nearby rivals do, springs traps, and races for what scores."""

from typing import Any

from games.bits import is_in
from games.bomberman.escape import NOBODY, escapable_actions
from games.bomberman.observing import safe_actions
from games.bomberman.outlook import COIN, CRATE, RIVAL, crates_hit, find_way, mark_doomed, rivals_near, would_trap
from games.bomberman.state import BOMB, MAX_AGENTS, MOVES, ROWS, STEP_X, STEP_Y, WAIT, State, States, blast_covers
from games.compiling import helper, kernel
from games.intrinsics import copy_record, scratch
from games.randomness import draw_bit

FAR_FOR_A_COIN = 14
_BOMB = 1 << BOMB


@kernel
def play_tactically(trials: States, games: States, rows: Any, streams: Any, actions: Any) -> None:
    for index in range(len(rows)):
        row = rows[index]
        actions[index] = draw_bit(streams[row.game], best_actions(games[row.game], row.seat, trials[0]))


@helper
def best_actions(game: State, agent: int, trial: State) -> int:
    near = rivals_near(game, agent)
    safe = escapable_actions(game, agent, near, NOBODY) or safe_actions(game, agent)
    if safe & _BOMB and would_trap(game, agent):
        return _BOMB
    if near:
        safe = safest_among(game, agent, near, safe, trial)
    return safe & wanted_actions(game, agent, near, safe) or safe & ~_BOMB or safe


@helper
def safest_among(game: State, agent: int, near: int, safe: int, trial: State) -> int:
    """Drop the actions that a rival can make fatal, by a bomb now, or by a step and then a bomb."""
    safe = safe & escapable_actions(game, agent, near, near & game.armed) or safe
    safest = safe
    copy_record(trial, game)
    for rival in range(MAX_AGENTS):
        for move in range(MOVES * is_in(near, rival)):
            if is_in(escapable_actions(game, rival, NOBODY, NOBODY), move):
                trial.x[rival], trial.y[rival] = game.x[rival] + STEP_X[move], game.y[rival] + STEP_Y[move]
                safest &= escapable_actions(trial, agent, near, game.armed & 1 << rival)
        trial.x[rival], trial.y[rival] = game.x[rival], game.y[rival]
    return safest or safe


@helper
def wanted_actions(game: State, agent: int, near: int, safe: int) -> int:
    doomed = scratch(ROWS)
    mark_doomed(game, doomed)
    to_coin, moves = find_way(game, agent, COIN, doomed)
    if to_coin and (to_coin < FAR_FOR_A_COIN or not game.crate_count) and is_first_to_a_coin(game, agent, to_coin):
        return moves
    to_crate, moves = find_way(game, agent, CRATE, doomed)
    if to_crate:
        return richest_spot(game, agent, safe, doomed) if to_crate == 1 else moves
    to_rival, moves = find_way(game, agent, RIVAL, doomed)
    return _BOMB if safe & _BOMB and to_rival <= 2 and has_rival_in_line(game, agent, near) else moves


@helper
def is_first_to_a_coin(game: State, agent: int, steps: int) -> bool:
    """With one coin on the board, a race that is already lost is not worth the walk."""
    unused = scratch(ROWS)
    for rival in range(MAX_AGENTS * (game.coin_count == 1)):
        if rival != agent and is_in(game.living, rival) and 0 < find_way(game, rival, COIN, unused)[0] < steps - 2:
            return False
    return True


@helper
def richest_spot(game: State, agent: int, safe: int, doomed: Any) -> int:
    """Bomb here, unless one step on would break two crates more."""
    if not is_in(game.armed, agent):
        return 1 << WAIT
    best, most = _BOMB, crates_hit(game, game.x[agent], game.y[agent], doomed) + 1
    for move in range(MOVES):
        if is_in(safe, move):
            crates = crates_hit(game, game.x[agent] + STEP_X[move], game.y[agent] + STEP_Y[move], doomed)
            if crates > most:
                best, most = 1 << move, crates
    return best if safe & _BOMB else (1 << MOVES) - 1


@helper
def has_rival_in_line(game: State, agent: int, near: int) -> bool:
    for rival in range(MAX_AGENTS):
        if is_in(near, rival) and blast_covers(game.size, game.x[agent], game.y[agent], game.x[rival], game.y[rival]):
            return True
    return False
