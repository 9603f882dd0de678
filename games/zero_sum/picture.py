"""How these games look: a poker table, a sumo ring, or a landscape. The first player is on the left."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from games.drawing.description import (
    Board,
    Box,
    Card,
    Label,
    Picture,
    Sprite,
    Stamp,
    badge,
    colour_of,
    disc,
    tag_of,
    tile,
)
from games.drawing.palette import BACKGROUND, CELL, FAINT, TEXT, WHITE, Colour, blend
from games.options import Checked

SECONDS_A_MOVE = 1.2
WIDTH, HEIGHT = 11, 7
MIDDLE_X, MIDDLE_Y, SEAT_X = 5, 3, (1.8, 8.2)
FELT: Colour = (28, 84, 68)
CLAY: Colour = (122, 92, 62)
GOLD: Colour = (255, 214, 84)
RED: Colour = (214, 52, 72)
SUITS = {"s": "♠", "h": "♥"}
LONGEST_TRACK, LANDSCAPE_SIDE, CONTOURS = 21, 44, 13  # in cells; the last counts shades
_BARE = np.zeros((HEIGHT, WIDTH), np.intp), (Sprite(),)
_Word = Annotated[str, Field(pattern="^[A-Za-z]{1,8}$")]
_Count = Annotated[int, Field(ge=0, le=10_000)]


class Poker(Checked):
    kind: Literal["poker"]
    hands: tuple[_Word | None, _Word | None]  # None lies face down
    public: list[_Word | None] = Field([], max_length=1)
    stakes: tuple[_Count, _Count]
    rounds: list[list[_Word]]  # of moves; the first player opens each
    is_shown: bool  # true after a showdown

    def picture(self) -> Picture:
        stamps: list[Stamp] = [(_mat(FELT), MIDDLE_X, MIDDLE_Y)]
        stamps += [(_playing_card(card), MIDDLE_X, 2.7) for card in self.public]
        stamps.append((_label(f"pot {sum(self.stakes)}", 0.5, GOLD), MIDDLE_X, 4.6 if self.public else 2.7))
        latest = next(filter(None, reversed(self.rounds)), [])
        for seat, x in enumerate(SEAT_X):
            stamps += [(badge(seat, 0.42), x, 0.7), (_playing_card(self.hands[seat]), x, 2.7)]
            stamps.append((_chips(min(self.stakes[seat], 13)), x, 4.45))
            stamps += [(_label(move, 0.55, TEXT), x, 5.3) for move in latest[seat::2][-1:]]
        told = (
            ", ".join(f"{tag_of(at % 2)} {move}{'es' if move.endswith('s') else 's'}" for at, move in enumerate(moves))
            for moves in self.rounds
        )
        cards = _cards([f"{stake} in the pot" for stake in self.stakes], [None, None])
        caption = "; ".join(filter(None, told)) or "The cards are dealt"
        return Picture(Board(*_BARE, stamps), cards, "Move", sum(map(len, self.rounds)), caption)


class Ring(Checked):
    kind: Literal["ring"]
    coins: int = Field(ge=1)
    size: _Count
    round: int
    token: int
    purse: tuple[_Count, _Count]
    bids: tuple[_Count, _Count] | None  # those of the last round

    def picture(self) -> Picture:
        pitch = min(9 / (2 * self.size + 3), 1.6)  # the track has room for a token that is pushed off either end
        stamps: list[Stamp] = [(_mat(CLAY), MIDDLE_X, MIDDLE_Y), (_track(self.size, pitch), MIDDLE_X, 3.2)]
        stamps.append((_token(max(0.4 * pitch, 0.2)), MIDDLE_X + self.token * pitch, 3.2))
        for seat, x in enumerate(SEAT_X):
            stamps += [(badge(seat, 0.42), x, 0.7), (_label(("pushes →", "← pushes")[seat], 0.42, TEXT), x, 1.65)]
            stamps.append((_label(_coins(self.purse[seat]), 0.55, GOLD), x, 4.7))
            stamps += [(_label(f"bid {self.bids[seat]}", 0.5, TEXT), x, 5.5)] if self.bids else []
        cards = _cards([*map(_coins, self.purse)], [purse / self.coins for purse in self.purse], self.purse)
        caption = "A bid {}, and B bid {}".format(*self.bids) if self.bids else "The higher bid pushes the token"
        return Picture(Board(*_BARE, stamps), cards, "Round", self.round, caption, "Coins")


class Landscape(Checked):
    kind: Literal["landscape"]
    moves: int
    point: list[Annotated[float, Field(ge=-1000, le=1000)]] = Field(min_length=2, max_length=16)
    height: float

    def picture(self) -> Picture:
        board = self._map() if len(self.point) == 2 else Board(*_BARE, [*self._bars()])
        caption = f"The point is at {self.height:.2f}. A gains that, and B loses it"
        if not self.moves and len(self.point) == 2:
            caption = "A pulls the point to green, and B to blue, by an angle and a distance"
        return Picture(board, _cards(["climbs", "descends"], [None, None]), "Move", self.moves, caption, "Payoff")

    def _map(self) -> Board:
        """Shows two periods of sin x + sin y each way, in the colour of the player whom each height favours."""
        sines = np.sin(((np.arange(LANDSCAPE_SIDE) + 0.5) / LANDSCAPE_SIDE - 0.5) * 4 * math.pi)
        ground = np.rint((sines[::-1, None] + sines + 2) / 4 * (CONTOURS - 1)).astype(np.intp)
        x, y = ((value / (4 * math.pi) + 0.5) % 1 * LANDSCAPE_SIDE - 0.5 for value in self.point)
        return Board(ground, _SHADES, [(_token(1.2), x, LANDSCAPE_SIDE - 1 - y)])

    def _bars(self) -> Iterator[Stamp]:
        """Shows each coordinate of the point as a slider."""
        for axis, value in enumerate(self.point):
            x = (axis + 0.5) * WIDTH / len(self.point) - 0.5
            yield _RAIL, x, MIDDLE_Y
            yield _token(0.22), x, MIDDLE_Y - 1.5 * value


class _Snapshot(Checked):
    table: Poker | Ring | Landscape | None = Field(None, discriminator="kind")
    scores: tuple[float, float] = (0, 0)
    causes: tuple[str | None, str | None]


def as_seen_by(snapshot: Mapping[str, Any], seat: int | None) -> Mapping[str, Any]:
    """Turns the other player's card face down, unless a showdown has revealed it."""
    if seat is None or snapshot["table"].get("is_shown", True):
        return snapshot
    hands, notes = list(snapshot["table"]["hands"]), list(snapshot["notes"])
    hands[1 - seat], notes[1 - seat] = None, notes[1 - seat].replace(hands[1 - seat], "?", 1)
    return {**snapshot, "notes": notes, "table": {**snapshot["table"], "hands": hands}}


def describe(snapshot: Mapping[str, Any], names: Sequence[str] | None) -> Picture | None:
    """Describes a snapshot. Returns None for one from an older replay, which has only text."""
    state = _Snapshot.parse(snapshot)
    if state.table is None:
        return None
    picture = state.table.picture()
    cards = [
        card._replace(
            name=name,
            note=f"payoff {score:+.3g}" if score else card.note,
            level=score if picture.plotted == "Payoff" else card.level,
            fate="forfeited with an illegal move" if cause else "",
        )
        for card, name, score, cause in zip(
            picture.cards, names or ("player_0", "player_1"), state.scores, state.causes, strict=True
        )
    ]
    return picture._replace(cards=cards, seconds=SECONDS_A_MOVE)


def _cards(notes: Sequence[str], shares: Sequence[float | None], levels: Sequence[int] = (0, 0)) -> list[Card]:
    return [Card("", seat, tag_of(seat), colour_of(seat), notes[seat], shares[seat], levels[seat]) for seat in range(2)]


def _coins(count: int) -> str:
    return f"{count} coin{'s' * (count != 1)}"


_RAIL = Sprite(Box(0, 0, 0.08, 3.2, CELL), Box(0, 0, 0.2, 0.02, FAINT))
_SHADES = tuple(
    tile(0.5, blend(CELL, colour_of(int(height < 0)), 0.75 * abs(height)), 0)
    for height in np.linspace(-1, 1, CONTOURS).tolist()
)


@lru_cache(2)
def _mat(colour: Colour) -> Sprite:
    return Sprite(Box(0, 0, 5.5, 3.5, blend(colour, BACKGROUND, 0.5), 1.2), Box(0, 0, 5.3, 3.3, colour, 1))


@lru_cache(1024)
def _label(text: str, size: float, colour: Colour) -> Sprite:
    return Sprite(Label(0, 0, size, text, colour))


@lru_cache(16)
def _playing_card(card: str | None) -> Sprite:
    face = Box(0, 0, 0.85, 1.2, WHITE, 0.16)
    if card is None:
        return Sprite(face, Box(0, 0, 0.74, 1.09, (58, 76, 148), 0.1), Label(0, 0, 0.9, "?", (150, 166, 224)))
    suit, ink = SUITS.get(card[1:], ""), RED if card[1:] == "h" else BACKGROUND
    return Sprite(face, Label(0, -0.42 * bool(suit), 1.15, card[0], ink), Label(0, 0.58, 0.9, suit, ink))


@lru_cache(16)
def _chips(count: int) -> Sprite:
    places = (0.2 * (chip - (count - 1) / 2) for chip in range(count))
    rings = (0.24, blend(GOLD, BACKGROUND, 0.45)), (0.19, GOLD)
    return Sprite(*(disc(x, 0, radius, colour) for x in places for radius, colour in rings))


@lru_cache(16)
def _track(size: int, pitch: float) -> Sprite:
    colour = blend(CLAY, BACKGROUND, 0.45)
    middle = Box(0, 0, 0.03, 0.9, blend(CLAY, WHITE, 0.5))
    if 2 * size + 1 > LONGEST_TRACK:
        return Sprite(middle, Box(0, 0, (size + 0.5) * pitch, 0.3, colour))
    return Sprite(middle, *(Box(at * pitch, 0, 0.47 * pitch, 0.47 * pitch, colour) for at in range(-size, size + 1)))


@lru_cache(16)
def _token(radius: float) -> Sprite:
    return Sprite(disc(0, 0, radius, WHITE), disc(0, 0, 0.62 * radius, RED))
