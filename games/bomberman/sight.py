"""What a user may choose about an agent's observation, and the arrays that follow from it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from games.bomberman.observing import choose_observer, observe_board, observe_board_safely, observe_window
from games.bomberman.state import MAX_SIZE, States, fetch_ahead
from games.compiler.compiling import kernel
from games.errors import InputError
from games.options import ANY_CASE, Options


class SightOptions(Options):
    observation: Annotated[Literal["planes", "collect", "destroy", "kill", "none"], ANY_CASE] = Field(
        "planes", description="Which planes an agent sees."
    )
    window: int | None = Field(
        None,
        ge=3,
        le=2 * MAX_SIZE - 1,
        description="An odd side. The agent sees a square around itself, and the outlook.",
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
        observer = choose_observer(size, options.observation, options.window, options.mask)
        self.function, self.arguments, self.board_shape, self.status_size = observer
        self._mask_function = choose_observer(size, "none", None, options.mask).function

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
