"""An alpha-beta search that values each move against the most harmful simultaneous move of the nearest rival.

The search keeps its stack in arrays, so that it can stop after any number of nodes and resume later.
"""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.flood import ANYWHERE, FLOOD, survey
from games.battlesnake.masks import CERTAIN_DEATH, allowed_moves
from games.battlesnake.rules import is_decided, resolve_moves
from games.battlesnake.state import GAME, State, States
from games.battlesnake.territory import nearest_rival, roomiest_move
from games.compiler.bits import is_in
from games.compiler.compiling import helper, kernel, large_helper
from games.compiler.intrinsics import copy_record, count_bits, lowest_bit

MAX_DEPTH = 24
NODES_BETWEEN_CLOCKS = 100
DONE, FRESH = -1, -2  # in place of a level of the stack: the search has ended, or has not begun
# A position's value runs from -1 (the snake is dead) to 1 (it has won). These are the weights of its terms.
A_TURN, TRAPPED, RIVAL_TRAPPED, A_RIVAL, TERRITORY, DRAW = 0.01, 0.5, 0.2, 0.15, 0.25, -0.5

FRAME = np.dtype(
    [
        *((name, np.float64) for name in ("alpha", "beta", "best", "worst")),
        *(
            (name, np.int64) for name in ("moves", "replies", "rival")
        ),  # moves and replies still to try are sets of bits
    ]
)


class Search:
    """Working memory for one search at a time."""

    def __init__(self) -> None:
        self._path = np.zeros(MAX_DEPTH + 1, GAME)
        self._frames = np.zeros(MAX_DEPTH + 1, FRAME)
        self._floods = np.zeros(1, FLOOD)
        _resume(self._path, self._frames, self._floods, 0, 0, 1, DONE)  # loads the kernel before any clock runs

    def values(self, game: States, snake: int, moves: list[int], deadline: float) -> NDArray[np.float64]:
        """Each move's value at the greatest depth that was finished by `deadline`, which is a `time.monotonic()`."""
        self._path[:1], known = game, np.zeros(len(moves))
        for depth in range(1, MAX_DEPTH + 1):
            values = []
            for move in moves:
                level = FRESH
                while level != DONE:
                    if time.monotonic() > deadline:
                        return known
                    level = _resume(self._path, self._frames, self._floods, snake, move, depth, level)
                values.append(self._frames["best"][0])
            known = np.array(values)
            if known.max() > 0.7 or (known > -0.7).sum() <= 1:  # a move wins, or all but one lose
                break
        return known


@helper
def open_frame(game: State, frame: Any, snake: int, alpha: float, beta: float) -> None:
    frame.alpha, frame.beta, frame.best = alpha, beta, -2.0
    frame.moves, frame.rival = allowed_moves(game, snake, CERTAIN_DEATH), nearest_rival(game, snake)
    open_move(game, frame, snake)


@helper
def open_move(game: State, frame: Any, snake: int) -> None:
    frame.worst, frame.replies = 2.0, 1 if frame.rival == snake else allowed_moves(game, frame.rival, CERTAIN_DEATH)


@kernel
def _resume(path: States, frames: Any, floods: Any, snake: int, move: int, depth: int, level: int) -> int:
    """Search a few more nodes below `move`. Returns the level to resume at, or `DONE`."""
    nodes = NODES_BETWEEN_CLOCKS
    if level == FRESH:
        open_frame(path[0], frames[0], snake, -2.0, 2.0)
        frames[0].moves, level = 1 << move, 0
    while nodes and level != DONE:
        game, frame, child = path[level], frames[level], path[level + 1]
        if frame.replies == 0 or frame.worst <= max(frame.alpha, frame.best):
            frame.best, frame.moves = max(frame.best, frame.worst), frame.moves & (frame.moves - 1)
            open_move(game, frame, snake)
            if frame.moves == 0 or frame.best >= frame.beta:
                level -= 1
                if level >= 0:
                    frames[level].worst = min(frames[level].worst, frame.best)
            continue
        play_next(game, child, frame, snake)
        nodes -= 1
        if level + 1 == depth or is_decided(child) or not is_in(child.living, snake):
            frame.worst = min(frame.worst, worth(child, snake, level, count_bits(path[0].living), floods[0]))
        else:
            level += 1
            open_frame(child, frames[level], snake, max(frame.alpha, frame.best), min(frame.beta, frame.worst))
    return level


@helper
def play_next(game: State, child: State, frame: Any, snake: int) -> None:
    copy_record(child, game)
    for other in range(game.num_snakes):
        if is_in(game.living, other) and other != snake:
            child.move[other] = lowest_bit(frame.replies) if other == frame.rival else roomiest_move(game, other)
    child.move[snake], frame.replies = lowest_bit(frame.moves), frame.replies & (frame.replies - 1)
    resolve_moves(child)


@large_helper
def worth(game: State, snake: int, turns: int, snakes_at_first: int, flood: Any) -> float:
    if not is_in(game.living, snake):
        return DRAW if game.living == 0 and not game.solo else -1 + A_TURN * turns
    if is_decided(game):
        return 1 - A_TURN * turns
    land = survey(game, snake, flood, ANYWHERE)
    rivals = count_bits(game.living) - 1
    rival = nearest_rival(game, snake)
    value = TERRITORY * (land.mine - land.theirs / max(rivals, 1)) / (game.width * game.height)
    value -= TRAPPED * max(0.0, 1 - land.mine / game.length[snake])
    value += RIVAL_TRAPPED * max(0.0, 1 - land.theirs / game.length[rival]) * (rivals == 1)
    return value + A_RIVAL * min(snakes_at_first - 1 - rivals, 2)
