"""A game as pixels: the board, and beside it each snake's name, length and health."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.scene import FOOD, HAZARD, Scene, SnakeScene
from games.battlesnake.state import MAX_HEALTH
from games.canvas import Canvas, Gauge, compose
from games.palette import BACKGROUND, CELL, WHITE, Colour, blend

LEAF: Colour = (110, 204, 110)


def draw_picture(scene: Scene) -> NDArray[np.uint8]:
    return compose(_Board(scene).finish(), f"Turn {scene.turn}", [*map(_gauge, scene.snakes)])


def _gauge(snake: SnakeScene) -> Gauge:
    note = snake.cause.removeprefix("snake-") if snake.cause else f"length {len(snake.body)}"
    return Gauge(snake.name, snake.colour, note, snake.health / MAX_HEALTH, bool(snake.cause))


class _Board(Canvas):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene.width, scene.height, y_is_up=True)
        self._scene = scene
        hazards = {(x, y) for x, y in scene.hazards}
        for x, y in np.ndindex(scene.width, scene.height):
            self.tile(x, y, 0.47, 0.47, HAZARD if (x, y) in hazards else CELL)
        for x, y in scene.food:
            self.disc(x, y - 0.03, 0.27, FOOD)
            self.disc(x - 0.1, y + 0.05, 0.06, blend(FOOD, WHITE, 0.6))
            self.disc(x + 0.09, y + 0.27, 0.08, LEAF)
        for snake in scene.snakes:
            if snake.body:
                self._body(snake)
                self._head(snake)

    def _body(self, snake: SnakeScene) -> None:
        steps = 6
        for index, ((x, y), (next_x, next_y)) in enumerate(pairwise(reversed(snake.body))):
            dx = (next_x - x + 1) % self._scene.width - 1
            dy = (next_y - y + 1) % self._scene.height - 1
            for step in range(steps * 2):
                share = step / (steps * 2)
                along = (index + share) / (len(snake.body) - 1)
                radius = 0.17 + 0.19 * min(1, (index + share) / 2.5)
                colour = blend(snake.colour, BACKGROUND, 0.4 * (1 - along))
                self.disc(x + dx * share, y + dy * share, radius, colour)
                if (x + dx, y + dy) != (next_x, next_y):  # it leaves by one edge and enters by the other
                    self.disc(next_x - dx * (1 - share), next_y - dy * (1 - share), radius, colour)

    def _head(self, snake: SnakeScene) -> None:
        (x, y), (dx, dy) = snake.body[0], snake.heading
        self.disc(x, y, 0.43, snake.colour)
        for side in (-0.19, 0.19):
            self.disc(x + 0.1 * dx + side * dy, y + 0.1 * dy + side * dx, 0.135, WHITE)
            self.disc(x + 0.15 * dx + side * dy, y + 0.15 * dy + side * dx, 0.07, BACKGROUND)
