"""Bomberman's state, as a user's own observations and rewards are given it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.bomberman.observing import ObservingFunction, observe_board, observe_board_safely
from games.bomberman.state import Event, State, floor_row
from games.compiler.compiling import helper
from multiagent_envs.core.observer import Observer
from multiagent_envs.envs.custom.arrays import SeatedArrays, bits_of, by_seat
from multiagent_envs.envs.custom.observers import NOTHING, Host
from multiagent_envs.envs.custom.planes import Canvas, Framing


class BombermanArrays(SeatedArrays):
    """Boards are by [row, y, x], with y = 0 at the top. They include the outer wall."""

    seats_field = "num_agents"

    x, y, score = by_seat("x"), by_seat("y"), by_seat("score")
    bomb_x, bomb_y, timer = by_seat("bomb_x"), by_seat("bomb_y"), by_seat("timer")

    @cached_property
    def width(self) -> int:
        return int(self._states["size"][self.game[0]])

    @property
    def height(self) -> int:
        return self.width

    @cached_property
    def step(self) -> NDArray[np.int64]:
        return self._numbers("step")

    @cached_property
    def armed(self) -> NDArray[np.bool_]:
        return self._flags("armed")

    @cached_property
    def ticking(self) -> NDArray[np.bool_]:
        return self._flags("ticking")

    @cached_property
    def events(self) -> dict[str, NDArray[np.int64]]:
        counts = self._by_seat("events")
        return {event.name.lower(): counts[..., event] for event in Event}

    @cached_property
    def walls(self) -> NDArray[np.bool_]:
        floor = np.array([floor_row(self.width, y) for y in range(self.height)], np.int64)
        return np.repeat(~bits_of(floor, self.width)[None], len(self), axis=0)

    @cached_property
    def crates(self) -> NDArray[np.bool_]:
        return self._layer("crates")

    @cached_property
    def coins(self) -> NDArray[np.bool_]:
        return self._layer("coins") & ~self._layer("crates")

    @cached_property
    def fire(self) -> NDArray[np.bool_]:
        return self._layer("fire")

    def _layer(self, name: str) -> NDArray[np.bool_]:
        return bits_of(self._states[name][self.game, : self.height], self.width)


def host_for(size: int, has_window: bool) -> Host:
    return Host(BombermanArrays, Canvas(frame_window if has_window else frame_board, size))


def mask_observer(blind: ObservingFunction) -> Observer:
    """`blind` is the observation `none`, whose arrays are empty."""
    args = np.empty(blind.board_shape, np.uint8), np.empty(0, np.float32), blind.arguments
    function = observe_mask if blind.function is observe_board else observe_safe_mask
    return Observer("mask", NOTHING, function, args, overwrites=True)


def observe_mask(game: State, agent: int, mask: Any, board: Any, status: Any, arguments: Any) -> None:
    observe_board(game, agent, board, status, mask, *arguments)


def observe_safe_mask(game: State, agent: int, mask: Any, board: Any, status: Any, arguments: Any) -> None:
    observe_board_safely(game, agent, board, status, mask, *arguments)


@helper
def frame_board(game: State, agent: int, rows: int, columns: int) -> Framing:
    return upright(game, 1, 1)


@helper
def frame_window(game: State, agent: int, rows: int, columns: int) -> Framing:
    return upright(game, game.x[agent] - columns // 2, game.y[agent] - rows // 2)


@helper
def upright(game: State, left: int, top: int) -> Framing:
    return Framing(game.size + 0, game.size + 0, left, top, 1, 0, 0, 1, False)
