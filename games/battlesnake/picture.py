"""A game as pixels: the board, and beside it each snake's name, length and health."""

from itertools import pairwise

import numpy as np

from games.battlesnake.scene import FOOD, HAZARD, Scene, SnakeScene
from games.battlesnake.state import MAX_HEALTH
from games.drawing.canvas import Canvas, Gauge, Pixels
from games.drawing.palette import BACKGROUND, CELL, WHITE, Colour, blend

LEAF: Colour = (110, 204, 110)
SHINE = blend(FOOD, WHITE, 0.6)
GIRTH, TAPERED, DISCS_A_SEGMENT = 0.36, 2, 8  # the last TAPERED segments narrow to half the girth
_GROUNDS = [lambda canvas, colour=colour: canvas.tile(0, 0, 0.47, 0.47, colour) for colour in (CELL, HAZARD)]


def draw_picture(scene: Scene) -> Pixels:
    ground = np.zeros((scene.height, scene.width), np.intp)
    for x, y in scene.hazards:
        if 0 <= x < scene.width and 0 <= y < scene.height:
            ground[y, x] = 1
    return _Board(scene).finish(ground, _GROUNDS, f"Turn {scene.turn}", [*map(_gauge, scene.snakes)])


def _gauge(snake: SnakeScene) -> Gauge:
    note = snake.cause.removeprefix("snake-") if snake.cause else f"length {len(snake.body)}"
    return Gauge(snake.name, snake.colour, note, snake.health / MAX_HEALTH, bool(snake.cause))


class _Board(Canvas):
    def __init__(self, scene: Scene) -> None:
        super().__init__(y_is_up=True)
        self._scene = scene
        for x, y in scene.food:
            self.disc(x, y - 0.03, 0.27, FOOD)
            self.disc(x - 0.1, y + 0.05, 0.06, SHINE)
            self.disc(x + 0.09, y + 0.27, 0.08, LEAF)
        for snake in scene.snakes:
            if snake.body:
                self._body(snake)
                self._head(snake)

    def _body(self, snake: SnakeScene) -> None:
        for index, ((x, y), (next_x, next_y)) in enumerate(pairwise(reversed(snake.body))):
            dx = (next_x - x + 1) % self._scene.width - 1
            dy = (next_y - y + 1) % self._scene.height - 1
            colour = blend(snake.colour, BACKGROUND, 0.4 * (1 - index / (len(snake.body) - 1)))
            # On a wrapped board, a segment that leaves by one edge also enters by the other.
            for start_x, start_y in {(x, y), (next_x - dx, next_y - dy)}:
                self._segment(start_x, start_y, dx, dy, index, colour)

    def _segment(self, x: int, y: int, dx: int, dy: int, from_tail: int, colour: Colour) -> None:
        if from_tail >= TAPERED:
            self.tile(x + dx / 2, y + dy / 2, GIRTH + abs(dx) / 2, GIRTH + abs(dy) / 2, colour, GIRTH)
            return
        for step in range(DISCS_A_SEGMENT):
            share = step / DISCS_A_SEGMENT
            self.disc(x + dx * share, y + dy * share, GIRTH * (1 + (from_tail + share) / TAPERED) / 2, colour)

    def _head(self, snake: SnakeScene) -> None:
        (x, y), (dx, dy) = snake.body[0], snake.heading
        self.disc(x, y, 0.43, snake.colour)
        for side in (-0.19, 0.19):
            self.disc(x + 0.1 * dx + side * dy, y + 0.1 * dy + side * dx, 0.135, WHITE)
            self.disc(x + 0.15 * dx + side * dy, y + 0.15 * dy + side * dx, 0.07, BACKGROUND)
