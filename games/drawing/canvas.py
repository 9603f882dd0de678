"""What the games' pictures share: a board to draw on, and a panel of players beside it."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.drawing.lettering import shorten, width_of, write
from games.drawing.painting import paint_boxes
from games.drawing.palette import BACKGROUND, CELL, FAINT, TEXT, Colour, blend, without_colours

BOARD, MARGIN, PANEL = 440, 20, 220
WIDTH, HEIGHT = BOARD + PANEL + 3 * MARGIN, BOARD + 2 * MARGIN
Pixels = NDArray[np.uint8]  # [row, column, RGB]


class Gauge(NamedTuple):
    """A player's line in the panel."""

    name: str
    colour: Colour
    note: str
    share: float  # of the bar
    is_out: bool


class Canvas:
    """Draws in a game's own coordinates, where a cell is 1 wide and (x, y) is its middle."""

    def __init__(self, y_is_up: bool = False) -> None:
        self._y_is_up = y_is_up
        self._boxes: list[tuple[float, ...]] = []

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self._boxes.append((x, y, radius, radius, radius, *colour))

    def tile(self, x: float, y: float, reach_x: float, reach_y: float, colour: Colour, corner: float = 0.12) -> None:
        self._boxes.append((x, y, reach_x, reach_y, corner, *colour))

    def finish(self, ground: Any, grounds: Sequence["Ground"], title: str, gauges: Sequence[Gauge]) -> Pixels:
        """`ground[y, x]` picks the one of `grounds` that lies under each cell. The size is the same for every board."""
        (height, width), pixels = ground.shape, blank(HEIGHT, WIDTH).copy()
        side = BOARD // max(width, height)
        left, top = MARGIN + (BOARD - width * side) // 2, MARGIN + (BOARD - height * side) // 2
        cells = _cells(tuple(grounds), side).take(ground[::-1] if self._y_is_up else ground, 1)
        board = pixels[top : top + height * side, left : left + width * side]
        board.reshape(height, side, width * side, 3)[:] = cells.reshape(side, height, width * side, 3).swapaxes(0, 1)
        self._paint(pixels, left, top, width, height, side)
        _draw_panel(pixels, title, gauges)
        return pixels

    def _paint(self, pixels: Pixels, left: int, top: int, width: int, height: int, side: int) -> None:
        boxes = np.array(self._boxes, float).reshape(-1, 8)
        if self._y_is_up:
            boxes[:, 1] = height - 1 - boxes[:, 1]
        boxes[:, :5] = boxes[:, :5] * side + (left + side / 2, top + side / 2, 0, 0, 0)
        paint_boxes(pixels, boxes, (left, top, left + width * side, top + height * side))


Ground = Callable[[Canvas], None]  # draws one cell, at (0, 0)


@lru_cache(64)
def _cells(grounds: tuple[Ground, ...], side: int) -> Pixels:
    """By [row, kind of ground, column, RGB]."""
    cells = [blank(side, side).copy() for _ in grounds]
    for draw, pixels in zip(grounds, cells, strict=True):
        draw(canvas := Canvas())
        canvas._paint(pixels, 0, 0, 1, 1, side)
    return np.stack(cells, axis=1)


@cache
def blank(height: int, width: int) -> Pixels:
    return np.full((height, width, 3), BACKGROUND, np.uint8)


def _draw_panel(pixels: Pixels, title: str, gauges: Sequence[Gauge]) -> None:
    left, pitch, bars = BOARD + 2 * MARGIN, min(64, (BOARD - 52) // len(gauges)), []
    size, bar = min(17, pitch // 2), max(3, pitch // 8) / 2
    write(pixels, left, MARGIN + 26, title, 26, TEXT)
    for place, gauge in enumerate(gauges):
        line, note = MARGIN + 56 + place * pitch + size, width_of(gauge.note, size - 3)
        colour = blend(gauge.colour, BACKGROUND, 0.5) if gauge.is_out else gauge.colour
        write(pixels, left, line, shorten(gauge.name, size, PANEL - note - 10), size, colour)
        write(pixels, left + PANEL - note, line, gauge.note, size - 3, FAINT)
        for reach, paint in ((PANEL / 2, CELL), (PANEL / 2 * gauge.share, colour))[: 1 + (gauge.share > 0)]:
            bars.append((left + reach, line + 3 * bar + 1, reach, bar, bar, *paint))
    paint_boxes(pixels, np.array(bars, float), (left, 0, left + PANEL, HEIGHT))


def typeset(text: str) -> Pixels:
    """A picture of a few lines, for a game that has no board."""
    text, pixels = without_colours(text[:4000]), blank(160, WIDTH).copy()
    size = 20 if len(text) < 160 else 11
    for number, line in enumerate(text.splitlines()[:6]):
        write(pixels, MARGIN, MARGIN + size + number * (size + 14), line, size, TEXT)
    return pixels
