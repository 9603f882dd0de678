"""Painting a picture's description with Pillow: a board, and a panel of players beside it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from games.drawing.description import Board, Box, Card, Picture, Sprite
from games.drawing.lettering import shorten, width_of, width_of_line, write
from games.drawing.palette import BACKGROUND, CELL, FAINT, TEXT, Colour, blend, without_colours
from games.drawing.shapes import stamp

BOARD, MARGIN, PANEL = 440, 20, 220
WIDTH, HEIGHT = BOARD + PANEL + 3 * MARGIN, BOARD + 2 * MARGIN
TEXT_HEIGHT, LONGEST_TEXT, LONGEST_NOTE = 160, 20_000, 40
Pixels = NDArray[np.uint8]  # [row, column, RGB]
_BLANK: Pixels = np.full((HEIGHT, WIDTH, 3), BACKGROUND, np.uint8)


def paint_picture(picture: Picture) -> Pixels:
    """Returns the picture's pixels, which have one size for every board."""
    pixels = _BLANK.copy()
    if picture.board:
        board = _paint_board(picture.board)
        _place(pixels, board, MARGIN + (BOARD - board.shape[1]) // 2, MARGIN + (BOARD - len(board)) // 2)
    title = picture.unit if picture.step is None else f"{picture.unit} {picture.step}"
    _place(pixels, _paint_title(title[:LONGEST_NOTE]), BOARD + 2 * MARGIN, MARGIN)
    _paint_cards(pixels, picture.cards)
    return pixels


def _place(pixels: Pixels, part: Pixels, left: int, top: int) -> None:
    pixels[top : top + len(part), left : left + part.shape[1]] = part


def _paint_board(board: Board) -> Pixels:
    (height, width), side = board.ground.shape, BOARD // max(board.ground.shape)
    cells = _ground_cells(board.grounds, side).take(board.ground, 1).swapaxes(0, 1)
    pixels = cells.reshape(height * side, width * side, 3)
    if not board.stamps:
        return pixels
    image = Image.fromarray(pixels)
    for sprite, x, y in board.stamps:
        stamp(image, sprite, side, x, y)
    return np.asarray(image)


@lru_cache(64)
def _ground_cells(grounds: tuple[Sprite, ...], side: int) -> Pixels:
    """Returns a cell of each kind of ground, as [row, kind, column, RGB]."""
    cells = [Image.new("RGB", (side, side), BACKGROUND) for _ in grounds]
    for sprite, cell in zip(grounds, cells, strict=True):
        stamp(cell, sprite, side, 0, 0)
    return np.stack([*map(np.asarray, cells)], axis=1)


@lru_cache(512)
def _paint_title(title: str) -> Pixels:
    image = Image.new("RGB", (PANEL, 36), BACKGROUND)
    write(image, 0, 26, title, 26, TEXT)
    return np.asarray(image)


def _paint_cards(pixels: Pixels, cards: Sequence[Card]) -> None:
    pitch = min(64, (BOARD - 52) // max(len(cards), 1))
    size, bar = min(17, pitch // 2), max(3, pitch // 8)
    for place, card in enumerate(cards if size > 3 else ()):
        top, colour = MARGIN + 56 + place * pitch, blend(card.colour, BACKGROUND, 0.5 * bool(card.fate))
        line = _paint_line(card.tag, card.name, card.note[:LONGEST_NOTE], size, colour)
        _place(pixels, line, BOARD + 2 * MARGIN, top)
        if card.share is not None:
            length = round(PANEL * min(max(card.share, 0), 1))
            _place(pixels, _paint_bar(length, bar, colour), BOARD + 2 * MARGIN, top + size + bar + 1)


@lru_cache(512)
def _paint_line(tag: str, name: str, note: str, size: int, colour: Colour) -> Pixels:
    image = Image.new("RGB", (PANEL, size * 4 // 3), BACKGROUND)
    indent, note_width = (size + 2) * bool(tag), width_of(note, size - 3)
    write(image, 0, size, tag, size, TEXT)
    write(image, indent, size, shorten(name, size, PANEL - indent - note_width - 10), size, colour)
    write(image, PANEL - note_width - 2, size, note, size - 3, FAINT)
    return np.asarray(image)


@lru_cache(2048)
def _paint_bar(length: int, height: int, colour: Colour) -> Pixels:
    image = Image.new("RGB", (PANEL, height), BACKGROUND)
    parts = (PANEL, CELL), (length, colour)
    boxes = (Box((width - 1) / 2, (height - 1) / 2, width / 2, height / 2, paint, height) for width, paint in parts)
    stamp(image, Sprite(*boxes), 1, 0, 0)
    return np.asarray(image)


def typeset(text: str) -> Pixels:
    """Returns a picture of `text`, for a game that has no board. The letters shrink until all of it fits."""
    lines = without_colours(text)[:LONGEST_TEXT].splitlines() or [""]
    pitch = min(34, (TEXT_HEIGHT - 2 * MARGIN) / len(lines))
    size = max(1, min(20, int(0.8 * pitch)))
    while size > 1 and max(width_of_line(line, size) for line in lines) > WIDTH - 2 * MARGIN:
        size -= 1
    picture = Image.new("RGB", (WIDTH, TEXT_HEIGHT), BACKGROUND)
    for number, line in enumerate(lines):
        write(picture, MARGIN, MARGIN + size + int(number * pitch), line, size, TEXT)
    return np.array(picture)
