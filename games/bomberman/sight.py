"""What a user may choose about an agent's observation, and the arrays that follow from it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from games.bomberman.observing import (
    OUTLOOK,
    STATUS,
    Plane,
    mask_escapable,
    mask_possible,
    observe_outlook,
    observe_planes,
)
from games.bomberman.state import MAX_SIZE, States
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


def _mask_nothing(games: States, table: NDArray[Any], masks: NDArray[np.bool_]) -> None:
    masks.fill(True)


_MASKS = {"possible": mask_possible, "escapable": mask_escapable, "none": _mask_nothing}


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
    def __init__(self, options: SightOptions, size: int) -> None:
        planes, self._centred = PLANES[options.observation], options.window is not None
        self._planes = np.array([Plane.BURNING if self._centred and one == Plane.SELF else one for one in planes], int)
        self.fill_masks = _MASKS[options.mask]
        side = options.window or size - 2
        self.board_shape = (len(planes), side, side)
        self.status_size = (STATUS + OUTLOOK * self._centred) if planes else 0

    def fill(self, games: States, table: NDArray[Any], obs: dict[str, Any], masks: NDArray[np.bool_]) -> None:
        if self.status_size:
            observe_planes(games, table, self._planes, self._centred, obs["board"], obs["status"])
            if self._centred:
                observe_outlook(games, table, obs["status"])
        self.fill_masks(games, table, masks)
