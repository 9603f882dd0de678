"""The colours that the games share, and their use in a terminal."""

import re
from collections.abc import Sequence

Colour = tuple[int, int, int]

BACKGROUND: Colour = (17, 20, 32)
CELL: Colour = (32, 37, 56)
DOT: Colour = (90, 98, 128)
FAINT: Colour = (128, 136, 164)
TEXT: Colour = (232, 236, 248)
WHITE: Colour = (255, 255, 255)
SEAT_COLOURS: Sequence[Colour] = (
    (64, 221, 152), (78, 168, 255), (255, 196, 61), (196, 130, 255),
    (255, 138, 76), (72, 226, 232), (255, 140, 200), (188, 226, 80),
    (226, 230, 240), (132, 128, 255), (200, 156, 116), (40, 164, 150),
    (255, 236, 160), (150, 176, 208), (206, 78, 190), (104, 168, 72),
)  # fmt: skip


def blend(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def paint(text: str, ink: Colour, paper: Colour) -> str:
    return "\x1b[38;2;{};{};{};48;2;{};{};{}m{}\x1b[0m".format(*ink, *paper, text)


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def printable(text: str) -> str:
    """Replace control characters, so that text from a user cannot send commands to a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
