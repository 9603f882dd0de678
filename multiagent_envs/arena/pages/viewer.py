"""The page that shows a replay."""

import html
import json
import logging
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

from games.drawing.description import Card, Picture, mention
from multiagent_envs.arena.pages.assembly import build_page
from multiagent_envs.arena.pages.choices import ChoiceTeller
from multiagent_envs.arena.pages.narration import (
    Json,
    Narrator,
    SpriteTable,
    css_colour,
    plain_picture,
    result_of,
    stand_in,
)
from multiagent_envs.arena.replay_format import Replay, reading_frame

MAX_FRAMES = 10_001
MAX_DATA_BYTES = 200 << 20  # before compression; a browser has to hold it all
NOTEBOOK_HEIGHT = 560


def replay_page(replay: Replay) -> str:
    """Returns a page that shows the replay, and needs no other file."""
    story, frames, size = _Story(replay), [], 0
    for frame in story.frames():
        frames.append(_to_json(frame))
        size += len(frames[-1])
        if len(frames) == MAX_FRAMES or size > MAX_DATA_BYTES:
            break
    if len(frames) < len(replay.frames):
        logging.getLogger(__name__).warning("The page stops after the game's first %d steps.", len(frames))
    about = story.about(len(frames))
    return build_page("viewer", f"[{_to_json(about)},{','.join(frames)}]".encode())


def notebook_frame(replay: Replay) -> str:
    """Returns the replay's page inside a frame, which keeps its styles and keys apart from a notebook's."""
    style = f"width: 100%; height: {NOTEBOOK_HEIGHT}px; border: 0"
    page = html.escape(replay_page(replay))
    return f'<iframe title="Replay" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


class _Story:
    """Tells a replay frame by frame, and collects its events on the way."""

    def __init__(self, replay: Replay) -> None:
        self._replay, self._narrator, self._sprites = replay, Narrator(), SpriteTable()
        self._seats_are_roles = replay.batch_type.seats_are_roles
        self._tellers = [ChoiceTeller(name, self._seats_are_roles) for name in replay.header.players]
        self._events: list[Json] = []

    def frames(self) -> Iterator[Json]:
        pictures = chain(map(self._picture, range(len(self._replay.frames))), [None])
        for index, (picture, following) in enumerate(pairwise(pictures)):
            assert picture is not None
            with reading_frame(index):
                yield self._frame(index, picture, following)

    def about(self, count: int) -> Json:
        """Returns what the page needs besides its `count` frames."""
        replay, picture = self._replay, self._narrator.picture
        is_whole = replay.is_whole and count == len(replay.frames)
        with reading_frame(count - 1):
            result = result_of(picture, replay.frames[count - 1].scores, self._seats_are_roles)
        self._add_event(count - 1, result if is_whole else "This replay is cut off: it ends before the game does")
        return {
            "env": replay.header.env,
            "unit": picture.unit.lower(),
            "seconds": picture.seconds,
            "plotted": picture.plotted,
            "events": self._events,
            "sprites": self._sprites.shapes(),
        }

    def _picture(self, index: int) -> Picture:
        frame = self._replay.frames[index]
        return self._replay.describe(index) or plain_picture(self._replay.names, frame.scores, frame.causes)

    def _frame(self, index: int, picture: Picture, following: Picture | None) -> Json:
        recorded, seated = self._replay.frames[index], {card.seat: card for card in picture.cards}
        for card in self._narrator.follow(picture):
            if following or not picture.result:  # which says the same
                self._add_event(index, f"{mention(card.tag, card.name)} {card.fate}", card)
        for note in recorded.notes:
            about = None if note.seat is None else seated.get(note.seat)
            self._add_event(index, f"{about.tag}: {note.text}" if about and about.tag else note.text, about)
        frame = self._narrator.frame(self._sprites)
        afterwards = {card.seat: card for card in following.cards} if following else {}
        for card, fields in zip(picture.cards, frame["cards"], strict=True):
            if card.seat is not None and not card.fate:
                decisions = [decision for decision in recorded.decisions if decision.seat == card.seat]
                fields |= self._tellers[card.seat].tell(decisions, card, afterwards.get(card.seat))
        return frame if picture.board else frame | stand_in(self._replay.batch_type, partial(self._replay.draw, index))

    def _add_event(self, index: int, text: str, card: Card | None = None) -> None:
        self._events.append({"frame": index, "text": text, "colour": card and css_colour(card.colour)})


def _to_json(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))
