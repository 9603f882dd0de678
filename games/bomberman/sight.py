"""What a user may choose about an agent's observation, and the arrays that follow from it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from games.bomberman.observing import STATUS, Mask, observe_board, observe_board_safely, observe_window
from games.bomberman.outlook import OUTLOOK
from games.bomberman.planes import Plane
from games.bomberman.state import MAX_SIZE, States, fetch_ahead
from games.compiler.compiling import kernel
from games.errors import InputError
from games.options import ANY_CASE, Options

_DANGERS = (Plane.BOMBS, Plane.FIRE, Plane.SELF, Plane.RIVALS)
PLANES = {
    "planes": (Plane.WALLS, Plane.FREE, Plane.CRATES, Plane.COINS, *_DANGERS),
    "collect": (Plane.BLOCKED, Plane.FREE, Plane.COINS, *_DANGERS),
    "destroy": (Plane.WALLS, Plane.FREE, Plane.CRATES, *_DANGERS),
    "kill": (Plane.WALLS, Plane.FREE, Plane.CRATES, *_DANGERS),
    "none": (),
}


class SightOptions(Options):
    observation: Annotated[Literal["planes", "collect", "destroy", "kill", "none"], ANY_CASE] = Field(
        "planes", description="Which planes an agent sees."
    )
    window: int | None = Field(
        None, ge=3, le=2 * MAX_SIZE - 1, description="An odd side: see only this far, centred, and the outlook."
    )
    mask: Annotated[Literal["possible", "escapable", "none"], ANY_CASE] = Field(
        "possible", description="`escapable` also bans the actions that no escape can follow; `none` bans nothing."
    )

    @model_validator(mode="after")
    def _window_is_odd(self) -> Self:
        if self.window is not None and self.window % 2 == 0:
            raise InputError(f"window is {self.window}; it must be odd, to have the agent in its middle")
        return self


class Sight:
    """How an agent observes a round.

    `function(game, agent, board, status, mask, *arguments)` is a compiled helper that writes every element of one
    agent's three arrays. `board` must be contiguous.
    """

    def __init__(self, options: SightOptions, size: int) -> None:
        planes, masking = PLANES[options.observation], Mask[options.mask.upper()]
        side = options.window or size - 2
        self.board_shape, self.status_size = (len(planes), side, side), STATUS if planes else 0
        self.function = observe_board_safely if masking == Mask.ESCAPABLE else observe_board
        self._mask_function = self.function
        if planes and options.window:
            planes = tuple(Plane.BURNING if plane == Plane.SELF else plane for plane in planes)
            self.function, self.status_size = observe_window, STATUS + OUTLOOK
        self.arguments = (np.array(planes, np.int64), masking.value)

    def fill(self, games: States, table: NDArray[Any], obs: dict[str, Any], masks: NDArray[np.bool_]) -> None:
        _LOOPS[self.function](games, table, obs["board"], obs["status"], masks, *self.arguments)

    def fill_masks(self, games: States, table: NDArray[Any], masks: NDArray[np.bool_]) -> None:
        boards, status = np.empty((len(table), 0, 1, 1), np.uint8), np.empty((len(table), 0), np.float32)
        _LOOPS[self._mask_function](games, table, boards, status, masks, np.empty(0, np.int64), self.arguments[1])


@kernel
def _loop_board(games: States, rows: Any, boards: Any, status: Any, masks: Any, planes: Any, masking: int) -> None:
    for index, row in enumerate(rows):
        fetch_ahead(games[row.game], games[rows[min(index + 3, len(rows) - 1)].game])
        observe_board(games[row.game], row.seat, boards[index], status[index], masks[index], planes, masking)


@kernel
def _loop_board_safely(
    games: States, rows: Any, boards: Any, status: Any, masks: Any, planes: Any, masking: int
) -> None:
    for index, row in enumerate(rows):
        fetch_ahead(games[row.game], games[rows[min(index + 3, len(rows) - 1)].game])
        observe_board_safely(games[row.game], row.seat, boards[index], status[index], masks[index], planes, masking)


@kernel
def _loop_window(games: States, rows: Any, boards: Any, status: Any, masks: Any, planes: Any, masking: int) -> None:
    for index, row in enumerate(rows):
        fetch_ahead(games[row.game], games[rows[min(index + 3, len(rows) - 1)].game])
        observe_window(games[row.game], row.seat, boards[index], status[index], masks[index], planes, masking)


_LOOPS = {observe_board: _loop_board, observe_board_safely: _loop_board_safely, observe_window: _loop_window}
