"""One agent's observation and action mask."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from games.bomberman.escape import (
    FORECAST,
    NOBODY,
    POSSIBLE,
    escapable_actions,
    fill_forecast,
    possible_actions,
    safe_actions,
)
from games.bomberman.outlook import NUM_ACTIONS, OUTLOOK, fill_outlook, put_bits
from games.bomberman.paths import rivals_of
from games.bomberman.planes import Plane, fill_planes
from games.bomberman.scoring import team_score
from games.bomberman.state import (
    MAX_AGENTS,
    MAX_SIZE,
    State,
)
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import scratch
from games.errors import InputError, known

POINTS_A_UNIT = 10
STATUS = 2 + MAX_AGENTS
WINDOWS = range(3, 2 * MAX_SIZE, 2)
EVERY_ACTION = (1 << NUM_ACTIONS) - 1
_DANGERS = (Plane.BOMBS, Plane.FIRE, Plane.SELF, Plane.RIVALS)
PLANES = {
    "planes": (Plane.WALLS, Plane.FREE, Plane.CRATES, Plane.COINS, *_DANGERS),
    "collect": (Plane.BLOCKED, Plane.FREE, Plane.COINS, *_DANGERS),
    "destroy": (Plane.WALLS, Plane.FREE, Plane.CRATES, *_DANGERS),
    "kill": (Plane.WALLS, Plane.FREE, Plane.CRATES, *_DANGERS),
    "none": (),
}


class Mask(IntEnum):
    POSSIBLE = 0
    ESCAPABLE = 1
    NONE = 2


class ObservingFunction(NamedTuple):
    """`function(game, agent, board, status, mask, *arguments)` is a helper that fills one agent's three arrays."""

    function: Callable[..., None]
    arguments: tuple[Any, ...]
    board_shape: tuple[int, int, int]
    status_size: int


def choose_observer(size: int, observation: str, window: int | None, mask: str) -> ObservingFunction:
    if window is not None and window not in WINDOWS:
        raise InputError(f"window is {window!r}; it must be odd, from {WINDOWS[0]} to {WINDOWS[-1]}")
    planes, side = PLANES[known("observation", observation, PLANES)], window or size - 2
    masking = Mask[known("mask", mask, [each.name.lower() for each in Mask]).upper()]
    function = observe_board_safely if masking == Mask.ESCAPABLE else observe_board
    status_size = STATUS if planes else 0
    if planes and window:
        planes = tuple(Plane.BURNING if plane == Plane.SELF else plane for plane in planes)
        function, status_size = observe_window, STATUS + OUTLOOK
    return ObservingFunction(
        function, (np.array(planes, np.int64), masking.value), (len(planes), side, side), status_size
    )


# Each of these three fills one agent's arrays. They are apart so that a user compiles only the searches that they use.


@helper
def observe_board(game: State, agent: int, board: Any, status: Any, mask: Any, planes: Any, masking: int) -> None:
    """The whole board, with any mask but `escapable`."""
    if len(planes):
        fill_planes(game, agent, planes, 1, 1, board)
        fill_status(game, agent, status)
    put_bits(mask, 0, EVERY_ACTION if masking == Mask.NONE else possible_actions(game, agent), NUM_ACTIONS)


@helper
def observe_board_safely(
    game: State, agent: int, board: Any, status: Any, mask: Any, planes: Any, masking: int
) -> None:
    """The whole board, with the `escapable` mask."""
    if len(planes):
        fill_planes(game, agent, planes, 1, 1, board)
        fill_status(game, agent, status)
    forecast = scratch(FORECAST)
    fill_forecast(game, agent, forecast)
    put_bits(mask, 0, safe_actions(game, agent, forecast), NUM_ACTIONS)


@helper
def observe_window(game: State, agent: int, board: Any, status: Any, mask: Any, planes: Any, masking: int) -> None:
    """A window around the agent and the outlook, with any mask."""
    reach = board.shape[1] // 2
    fill_planes(game, agent, planes, game.x[agent] - reach, game.y[agent] - reach, board)
    fill_status(game, agent, status)
    forecast = scratch(FORECAST)
    fill_forecast(game, agent, forecast)
    escapable = escapable_actions(game, agent, forecast, NOBODY, NOBODY, NOBODY)
    fill_outlook(game, agent, forecast, escapable, status[STATUS:])
    allowed = escapable if masking == Mask.ESCAPABLE and escapable else forecast[POSSIBLE]
    put_bits(mask, 0, EVERY_ACTION if masking == Mask.NONE else allowed, NUM_ACTIONS)


@helper
def fill_status(game: State, agent: int, status: Any) -> None:
    """The rivals' scores are sorted from the highest. Only living rivals count, since BombeRLe shows no others."""
    first = second = third = 0
    for rival in range(MAX_AGENTS):
        score = game.score[rival] * is_in(rivals_of(game, agent) & ~game.mates[agent], rival)
        first, second, third = max(first, score), max(second, min(first, score)), max(third, min(second, score))
    status[0], status[1] = is_in(game.armed, agent), 1 - game.step / game.max_steps
    for place, score in enumerate((team_score(game, agent), first, second, third)):
        status[2 + place] = score * (1 / POINTS_A_UNIT)
