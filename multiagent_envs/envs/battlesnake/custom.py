"""Battlesnake's state, as a user's own observations and rewards are given it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.camera import Camera, following, overhead
from games.battlesnake.masks import fill_mask
from games.battlesnake.state import MAX_SIZE, NOBODY, ROWS, STRIDE, WALL, State, x_of, y_of
from games.compiler.compiling import helper
from multiagent_envs.core.observer import Observer
from multiagent_envs.envs.custom.arrays import SeatedArrays, bits_of, by_seat
from multiagent_envs.envs.custom.observers import NOTHING, Host
from multiagent_envs.envs.custom.planes import Canvas, Framing


class SnakeArrays(SeatedArrays):
    """Boards are by [row, y, x], with y = 0 at the bottom. If they differ in size, all have that of the largest."""

    seats_field = "num_snakes"

    length, health, heading = by_seat("length"), by_seat("health"), by_seat("heading")

    @cached_property
    def width(self) -> int:
        return int(self.field("width").max())

    @cached_property
    def height(self) -> int:
        return int(self.field("height").max())

    @cached_property
    def turn(self) -> NDArray[np.int64]:
        return self._numbers("turn")

    @cached_property
    def x(self) -> Any:
        return x_of(self._heads)

    @cached_property
    def y(self) -> Any:
        return y_of(self._heads)

    @cached_property
    def ate(self) -> NDArray[np.bool_]:
        return self._flags("ate")

    @cached_property
    def died(self) -> NDArray[np.bool_]:
        return self._flags("moved") & ~self.alive

    @cached_property
    def food(self) -> NDArray[np.bool_]:
        return bits_of(self._states["food"][self.game, 1 : self.height + 1], self.width + 1)[..., 1:]

    @cached_property
    def hazard(self) -> NDArray[np.int16]:
        return self._board("hazard")

    @cached_property
    def owner(self) -> NDArray[np.int16]:
        return np.maximum(self._board("owner"), NOBODY)

    @cached_property
    def on_board(self) -> NDArray[np.bool_]:
        return self._board("owner") != WALL

    @cached_property
    def _heads(self) -> Any:
        return self._by_seat("head")

    def _board(self, name: str) -> NDArray[np.int16]:
        grids = self._states[name].reshape(-1, ROWS, STRIDE)
        return grids[self.game, 1 : self.height + 1, 1 : self.width + 1].astype(np.int16)


def host_for(built_in: Observer, is_centred: bool) -> Host:
    has_planes = any(box.dtype == np.uint8 for box in built_in.boxes)
    return Host(SnakeArrays, Canvas(frame_head if is_centred else frame_board, MAX_SIZE) if has_planes else None)


def mask_observer(heuristics: int) -> Observer:
    return Observer("mask", NOTHING, observe_mask, (heuristics,), overwrites=True)


def observe_mask(game: State, snake: int, mask: Any, heuristics: int) -> None:
    fill_mask(game, snake, heuristics, False, mask)


@helper
def frame_board(game: State, snake: int, rows: int, columns: int) -> Framing:
    return framing_of(game, overhead(game, rows, columns), False)


@helper
def frame_head(game: State, snake: int, rows: int, columns: int) -> Framing:
    return framing_of(game, following(game, snake, rows), game.wrapped)


@helper
def framing_of(game: State, camera: Camera, repeats: bool) -> Framing:
    """Inverts the camera's `project`."""
    _, _, row, column, up_x, up_y = camera
    x, y = row * up_x - column * up_y, row * up_y + column * up_x
    return Framing(game.width + 0, game.height + 0, x, y, up_y, -up_x, -up_x, -up_y, repeats)
