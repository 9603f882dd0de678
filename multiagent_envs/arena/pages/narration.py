"""Turning a game's pictures into the data that the pages draw, and into sentences about deaths and the result."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from inspect import getattr_static
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from games.drawing.description import Board, Box, Card, Picture, Sprite, colour_of, mention, tag_of
from games.drawing.palette import Colour, without_colours
from games.errors import InputError
from multiagent_envs.core.batch import Batch

Json = dict[str, Any]


class Exit(NamedTuple):
    """When, why and where a player went out."""

    step: int
    fate: str
    place: tuple[float, float] | None


class Narrator:
    """Follows one game. A picture shows a death in detail only as it happens, so the narrator remembers each."""

    def __init__(self) -> None:
        self.picture = Picture(None, [])
        self.step = -1
        self.exits: dict[int, Exit] = {}  # by card

    def follow(self, picture: Picture) -> list[Card]:
        """Takes the game's next picture, and returns the cards of those who have just gone out."""
        earlier, self.picture = dict(enumerate(self.picture.cards)), picture
        self.step = self.step + 1 if picture.step is None else picture.step
        leavers = {index: card for index, card in enumerate(picture.cards) if card.fate and index not in self.exits}
        for index, card in leavers.items():
            place = card.place or earlier.get(index, card).place
            self.exits[index] = Exit(self.step, card.fate, place if card.tag else None)
        return list(leavers.values())

    @property
    def title(self) -> str:
        return f"{self.picture.unit} {self.step}"

    def frame(self, sprites: "SpriteTable") -> Json:
        """Returns the latest picture as `board.js` reads it."""
        picture = self.picture
        return {
            "step": self.step,
            "title": self.title,
            "caption": picture.caption,
            "board": picture.board and sprites.board(picture.board),
            "cards": [self._card(card, self.exits.get(index)) for index, card in enumerate(picture.cards)],
        }

    def _card(self, card: Card, out: Exit | None) -> Json:
        about: Json = {key: getattr(card, key) for key in ("name", "seat", "tag", "team", "note", "level")}
        about |= {"colour": css_colour(card.colour), "share": card.share and round(card.share, 3), "place": card.place}
        if out is None:
            return about
        remark = f"{self.picture.unit} {out.step}: {out.fate}"
        return about | {"place": out.place, "out": out.step, "remark": remark}


class SpriteTable:
    """Numbers the sprites of some boards, so that each one's shapes are written once."""

    def __init__(self) -> None:
        self._numbers: dict[Sprite, int] = {}

    def board(self, board: Board) -> Json:
        return {
            "width": board.ground.shape[1],
            "height": board.ground.shape[0],
            "ground": (board.ground + ord("0")).astype(np.uint8).tobytes().decode(),
            "grounds": [*map(self._number, board.grounds)],
            "stamps": [(self._number(sprite), round(x, 3), round(y, 3)) for sprite, x, y in board.stamps],
        }

    def shapes(self) -> list[list[Json]]:
        return [[*map(_shape, sprite.shapes)] for sprite in self._numbers]

    def _number(self, sprite: Sprite) -> int:
        return self._numbers.setdefault(sprite, len(self._numbers))


def _shape(shape: Any) -> Json:
    fields = {key: round(value, 3) if isinstance(value, float) else value for key, value in shape._asdict().items()}
    if isinstance(shape, Box):
        fields["corner"] = min(fields["corner"], fields["reach_x"], fields["reach_y"])
    return fields | {"colour": css_colour(shape.colour)}


def css_colour(colour: Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def plain_picture(names: Sequence[str], scores: Sequence[float] | None, causes: Sequence[str | None] = ()) -> Picture:
    """Returns a picture without a board, for a game that does not describe its look."""
    cards = [Card(name, seat, tag_of(seat), colour_of(seat), "") for seat, name in enumerate(names)]
    for seat, score in enumerate(scores or ()):
        cards[seat] = cards[seat]._replace(note=f"score {score:.4g}", level=score)
    for seat, cause in enumerate(causes):
        cards[seat] = cards[seat]._replace(fate=f"is out ({cause})" if cause else "")
    return Picture(None, cards, plotted="Score", is_scored=True)


def stand_in(batch_type: type, draw: Callable[[str], Any]) -> Json:
    """Returns what is shown in place of a board: the game's own pixels, or else its text. `draw` takes a mode."""
    has_pixels = overrides(batch_type, "draw_snapshot") or overrides(batch_type, "_draw")
    if has_pixels and not overrides(batch_type, "describe_snapshot"):
        with suppress(InputError):  # a lifted game renders in one mode only
            file = io.BytesIO()
            Image.fromarray(draw("rgb_array")).save(file, "PNG")
            return {"image": "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()}
    return {"text": without_colours(draw("ansi"))}


def overrides(batch_type: type, method: str) -> bool:
    return getattr_static(batch_type, method) is not getattr_static(Batch, method)


def winners_of(picture: Picture, scores: Sequence[float], seats_are_roles: bool) -> list[Card]:
    """Returns the cards of the seats with the best score, or none if the seats do not compete."""
    if seats_are_roles or _sides(picture.cards) < 2:
        return []
    return [card for card in picture.cards if card.seat is not None and scores[card.seat] == max(scores)]


def result_of(picture: Picture, scores: Sequence[float], seats_are_roles: bool) -> str:
    """Says how a game ended, given its last picture and its scores by seat."""
    best = winners_of(picture, scores, seats_are_roles)
    score = score_phrase(picture, scores)
    if picture.result or not best:
        return picture.result or f"Game over{score * (len(scores) == 1)}"
    if is_draw(best):
        return f"Draw{f' between {listing(best)}' * (len(best) < len(scores))}{score}"
    return f"{listing(best)} win{'s' * (len(best) == 1)}{score}"


def score_phrase(picture: Picture, scores: Sequence[float]) -> str:
    return f", with a score of {max(scores):g}" if picture.is_scored else ""


def is_draw(best: Iterable[Card]) -> bool:
    return _sides(best) > 1


def _sides(cards: Iterable[Card]) -> int:
    return len({card.team or card.seat for card in cards})


def listing(cards: Sequence[Card]) -> str:
    *others, last = (mention(card.tag, card.name) for card in cards)
    return f"{', '.join(others)} and {last}" if others else last
