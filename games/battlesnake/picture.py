"""A game as pixels: the board, and beside it each snake's name, length and health."""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from games.battlesnake.scene import BACKGROUND, CELL, FOOD, HAZARD, Colour, Scene, SnakeScene
from games.battlesnake.state import MAX_HEALTH

BOARD, MARGIN, PANEL = 440, 20, 220
SMOOTHING = 2  # the board is drawn this much larger, then reduced
TEXT: Colour = (232, 236, 248)
FAINT: Colour = (128, 136, 164)
LEAF: Colour = (110, 204, 110)
WHITE: Colour = (255, 255, 255)


def draw_picture(scene: Scene) -> NDArray[np.uint8]:
    """[row, column, RGB]. The size is the same for every board."""
    picture = Image.new("RGB", (BOARD + PANEL + 3 * MARGIN, BOARD + 2 * MARGIN), BACKGROUND)
    board = _Board(scene).draw().reduce(SMOOTHING)
    picture.paste(board, (MARGIN + (BOARD - board.width) // 2, MARGIN + (BOARD - board.height) // 2))
    _draw_panel(ImageDraw.Draw(picture), scene)
    return np.array(picture)


def _blend(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


class _Board:
    """Draws in the game's own coordinates, where a cell is 1 wide and (x, y) is its middle."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._scale = SMOOTHING * (BOARD // max(scene.width, scene.height))
        self._image = Image.new("RGB", (scene.width * self._scale, scene.height * self._scale), BACKGROUND)
        self._pen = ImageDraw.Draw(self._image)

    def draw(self) -> Image.Image:
        hazards = {(x, y) for x, y in self._scene.hazards}
        for x, y in np.ndindex(self._scene.width, self._scene.height):
            colour = HAZARD if (x, y) in hazards else CELL
            self._pen.rounded_rectangle(self._box(x, y, 0.47), 0.12 * self._scale, colour)
        for x, y in self._scene.food:
            self._disc(x, y - 0.03, 0.27, FOOD)
            self._disc(x - 0.1, y + 0.05, 0.06, _blend(FOOD, WHITE, 0.6))
            self._disc(x + 0.09, y + 0.27, 0.08, LEAF)
        for snake in self._scene.snakes:
            if snake.body:
                self._body(snake)
                self._head(snake)
        return self._image

    def _body(self, snake: SnakeScene) -> None:
        steps = 6
        for index, ((x, y), (next_x, next_y)) in enumerate(pairwise(reversed(snake.body))):
            dx = (next_x - x + 1) % self._scene.width - 1
            dy = (next_y - y + 1) % self._scene.height - 1
            for step in range(steps * 2):
                share = step / (steps * 2)
                along = (index + share) / (len(snake.body) - 1)
                radius = 0.17 + 0.19 * min(1, (index + share) / 2.5)
                colour = _blend(snake.colour, BACKGROUND, 0.4 * (1 - along))
                self._disc(x + dx * share, y + dy * share, radius, colour)
                if (x + dx, y + dy) != (next_x, next_y):  # it leaves by one edge and enters by the other
                    self._disc(next_x - dx * (1 - share), next_y - dy * (1 - share), radius, colour)

    def _head(self, snake: SnakeScene) -> None:
        (x, y), (dx, dy) = snake.body[0], snake.heading
        self._disc(x, y, 0.43, snake.colour)
        for side in (-0.19, 0.19):
            self._disc(x + 0.1 * dx + side * dy, y + 0.1 * dy + side * dx, 0.135, WHITE)
            self._disc(x + 0.15 * dx + side * dy, y + 0.15 * dy + side * dx, 0.07, BACKGROUND)

    def _disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self._pen.ellipse(self._box(x, y, radius), colour)

    def _box(self, x: float, y: float, radius: float) -> list[float]:
        column, row = x + 0.5, self._scene.height - y - 0.5
        return [edge * self._scale for edge in (column - radius, row - radius, column + radius, row + radius)]


def _draw_panel(pen: ImageDraw.ImageDraw, scene: Scene) -> None:
    left, right = BOARD + 2 * MARGIN, BOARD + 2 * MARGIN + PANEL
    pen.text((left, MARGIN), f"Turn {scene.turn}", TEXT, _font(26))
    pitch = min(64, (BOARD - 52) // len(scene.snakes))
    size, bar = min(17, pitch // 2), max(3, pitch // 8)
    for seat, snake in enumerate(scene.snakes):
        top = MARGIN + 56 + seat * pitch
        note = snake.cause.removeprefix("snake-") if snake.cause else f"length {snake.length}"
        room = PANEL - pen.textlength(note, _font(size - 3)) - 10
        colour = _blend(snake.colour, BACKGROUND, 0.5) if snake.cause else snake.colour
        pen.text((left, top + size), _shorten(snake.name, _font(size), room), colour, _font(size), "ls")
        pen.text((right, top + size), note, FAINT, _font(size - 3), "rs")
        top += size + bar + 1
        pen.rounded_rectangle((left, top, right, top + bar), bar // 2, CELL)
        if snake.health:
            pen.rounded_rectangle((left, top, left + PANEL * snake.health / MAX_HEALTH, top + bar), bar // 2, colour)


def _shorten(text: str, font: Any, room: float) -> str:
    kept = min(len(text), 60)
    while kept and font.getlength(text[-kept:]) > room - 12 * (kept < len(text)):
        kept -= 1
    return text if kept == len(text) else "..." + text[len(text) - kept :]


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
