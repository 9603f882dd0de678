"""The layout that the games' pictures share: a board, and a panel of players beside it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from games.drawing.lettering import shorten, width_of, width_of_line, write
from games.drawing.palette import BACKGROUND, CELL, FAINT, TEXT, Colour, blend, without_colours
from games.drawing.shapes import paint_box

BOARD, MARGIN, PANEL = 440, 20, 220
WIDTH, HEIGHT = BOARD + PANEL + 3 * MARGIN, BOARD + 2 * MARGIN
TEXT_HEIGHT, LONGEST_TEXT, LONGEST_NOTE = 160, 20_000, 40
Pixels = NDArray[np.uint8]  # [row, column, RGB]


class Gauge(NamedTuple):
    """A player's line in the panel: a name, a note and a bar."""

    name: str
    colour: Colour
    note: str
    share: float  # how full the bar is, from 0 to 1
    is_out: bool


class Canvas:
    """Collects shapes in a game's own coordinates, where a cell is 1 wide and (x, y) is its middle."""

    def __init__(self, y_is_up: bool = False) -> None:
        self._y_is_up = y_is_up
        self._boxes: list[tuple[float, float, float, float, float, Colour]] = []

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self.tile(x, y, radius, radius, colour, radius)

    def tile(self, x: float, y: float, reach_x: float, reach_y: float, colour: Colour, corner: float = 0.12) -> None:
        """A box that extends by its reach to each side of (x, y). `corner` is the radius of its corners."""
        self._boxes.append((x, y, reach_x, reach_y, corner, colour))

    def finish(
        self, ground: NDArray[np.integer], grounds: Sequence["Ground"], title: str, gauges: Sequence[Gauge]
    ) -> Pixels:
        """The picture, of one size for every board. The cell (x, y) has `grounds[ground[y, x]]` under the shapes."""
        (height, width), picture = ground.shape, Image.new("RGB", (WIDTH, HEIGHT), BACKGROUND)
        side = BOARD // max(width, height)
        cells = _ground_cells(tuple(grounds), side).take(ground[::-1] if self._y_is_up else ground, 1)
        board = Image.fromarray(cells.swapaxes(0, 1).reshape(height * side, width * side, 3))
        self._paint(board, side)
        picture.paste(board, (MARGIN + (BOARD - board.width) // 2, MARGIN + (BOARD - board.height) // 2))
        _draw_panel(picture, title, gauges)
        return np.array(picture)

    def _paint(self, board: Image.Image, side: int) -> None:
        for x, y, reach_x, reach_y, corner, colour in self._boxes:
            down = board.height - (y + 0.5) * side if self._y_is_up else (y + 0.5) * side
            paint_box(board, (x + 0.5) * side, down, reach_x * side, reach_y * side, corner * side, colour)


Ground = Callable[[Canvas], None]  # draws one kind of cell, at (0, 0)


@lru_cache(64)
def _ground_cells(grounds: tuple[Ground, ...], side: int) -> Pixels:
    """A cell of each kind of ground, as [row, kind, column, RGB]."""
    cells = [Image.new("RGB", (side, side), BACKGROUND) for _ in grounds]
    for draw, cell in zip(grounds, cells, strict=True):
        draw(canvas := Canvas())
        canvas._paint(cell, side)
    return np.stack([*map(np.asarray, cells)], axis=1)


def _draw_panel(picture: Image.Image, title: str, gauges: Sequence[Gauge]) -> None:
    left, pitch = BOARD + 2 * MARGIN, min(64, (BOARD - 52) // len(gauges))
    size, bar = min(17, pitch // 2), max(3, pitch // 8) / 2
    write(picture, left, MARGIN + 26, title[:LONGEST_NOTE], 26, TEXT)
    for place, gauge in enumerate(gauges):
        line, note = MARGIN + 56 + place * pitch + size, gauge.note[:LONGEST_NOTE]
        note_width = width_of(note, size - 3)
        colour = blend(gauge.colour, BACKGROUND, 0.5) if gauge.is_out else gauge.colour
        write(picture, left, line, shorten(gauge.name, size, PANEL - note_width - 10), size, colour)
        write(picture, left + PANEL - note_width, line, note, size - 3, FAINT)
        for reach, paint in ((PANEL / 2, CELL), (PANEL / 2 * min(gauge.share, 1), colour)):
            paint_box(picture, left + reach, line + 3 * bar + 1, reach, bar, bar, paint)


def typeset(text: str) -> Pixels:
    """A picture of `text`, for a game that has no board. The letters shrink until all of it fits."""
    lines = without_colours(text)[:LONGEST_TEXT].splitlines() or [""]
    pitch = min(34, (TEXT_HEIGHT - 2 * MARGIN) / len(lines))
    size = max(1, min(20, int(0.8 * pitch)))
    while size > 1 and max(width_of_line(line, size) for line in lines) > WIDTH - 2 * MARGIN:
        size -= 1
    picture = Image.new("RGB", (WIDTH, TEXT_HEIGHT), BACKGROUND)
    for number, line in enumerate(lines):
        write(picture, MARGIN, MARGIN + size + int(number * pitch), line, size, TEXT)
    return np.array(picture)
