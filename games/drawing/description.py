"""A game's look as plain data. Pillow paints it for arrays and GIFs, and pages draw it as vectors.

A board is measured in cells. (x, y) is the middle of a cell, and y grows downwards.
"""

from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.drawing.palette import BACKGROUND, SEAT_COLOURS, TEXT, Colour

FRAME_SECONDS = 0.12
DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
LONGEST_MENTION = 32


class Box(NamedTuple):
    """A rectangle that extends by its reach to each side of (x, y). `corner` is the radius of its corners."""

    x: float
    y: float
    reach_x: float
    reach_y: float
    colour: Colour
    corner: float = 0.12


class Label(NamedTuple):
    """A short text with its middle at (x, y). `size` is its font size."""

    x: float
    y: float
    size: float
    text: str
    colour: Colour


class Sprite:
    """Shapes around (0, 0), drawn in order. Make each sprite once and reuse it: painters cache them by identity."""

    def __init__(self, *shapes: Box | Label) -> None:
        self.shapes = shapes


Stamp = tuple[Sprite, float, float]  # a sprite, and where it goes


class Board(NamedTuple):
    """The cell (x, y) shows `grounds[ground[y, x]]`, and the stamps are drawn over the cells in order."""

    ground: NDArray[np.integer]
    grounds: tuple[Sprite, ...]
    stamps: Sequence[Stamp] = ()


class Card(NamedTuple):
    """What is said of one player, or one species, beside the board."""

    name: str
    seat: int | None  # None for a side that the rules play themselves
    tag: str  # the letter that marks its piece
    colour: Colour
    note: str
    share: float | None = None  # how full its bar is, from 0 to 1
    level: float = 0  # what a page plots over the game
    fate: str = ""  # once it is out, why: a phrase such as "ran into a wall"
    place: tuple[float, float] | None = None  # where its piece is, or where it has just died
    heading: str | None = None  # the one of `DIRECTIONS` that its piece faces, having just moved that way
    team: str = ""


class Picture(NamedTuple):
    """One moment of a game."""

    board: Board | None
    cards: Sequence[Card]
    unit: str = "Step"  # what the game calls its steps
    step: int | None = None  # None if the game does not count them
    caption: str = ""
    plotted: str = ""  # what the cards' levels are, if they are worth a plot
    result: str = ""  # what to say if the game ends here; without it, the scores name a winner
    is_scored: bool = False  # whether the winner's score is worth stating
    seconds: float = FRAME_SECONDS  # how long to show it


def disc(x: float, y: float, radius: float, colour: Colour) -> Box:
    return Box(x, y, radius, radius, colour, radius)


@lru_cache(256)
def tile(reach: float, colour: Colour, corner: float = 0.12) -> Sprite:
    """Returns a sprite of one square."""
    return Sprite(Box(0, 0, reach, reach, colour, corner))


@lru_cache(256)
def badge(seat: int, radius: float) -> Sprite:
    """Returns a seat's letter on a dark disc, ringed in the seat's colour."""
    rings = disc(0, 0, radius, colour_of(seat)), disc(0, 0, 0.86 * radius, BACKGROUND)
    return Sprite(*rings, Label(0, 0, 1.3 * radius, tag_of(seat), TEXT))


def on_board(actions: Sequence[str], heading: str | None) -> list[str]:
    """Renames a role's actions as directions on the board, if they are relative to a piece that faces `heading`."""
    if heading is None or "ahead" not in actions:
        return list(actions)
    (dx, dy), name_of = DIRECTIONS[heading], {step: name for name, step in DIRECTIONS.items()}
    turned = {"ahead": (dx, dy), "back": (-dx, -dy), "left": (dy, -dx), "right": (-dy, dx)}
    return [name_of[turned[action]] if action in turned else action for action in actions]


def tag_of(seat: int) -> str:
    return ascii_uppercase[seat] if seat < len(ascii_uppercase) else str(seat + 1)


def team_name(teams: Sequence[Sequence[int]], seat: int) -> str:
    return next((f"team {number}" for number, team in enumerate(teams, 1) if seat in team), "")


def colour_of(seat: int) -> Colour:
    return SEAT_COLOURS[seat % len(SEAT_COLOURS)]


def mention(tag: str, name: str) -> str:
    """Names a player in a sentence, as in `B (territory)`. A long name keeps its end, where paths differ."""
    name = name if len(name) <= LONGEST_MENTION else f"…{name[1 - LONGEST_MENTION :]}"
    return f"{tag} ({name})" if tag else name
