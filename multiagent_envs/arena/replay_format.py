"""One game as plain data, and its file: JSON Lines of a header, one frame for each step, and an end mark."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from games.drawing.description import Picture
from games.drawing.palette import printable
from games.errors import InputError
from games.options import Checked
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.registry import lookup, names
from multiagent_envs.files import replacing, user_path

FORMAT, FORMAT_VERSION = "multiagent-envs replay", 1


class Header(Checked):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    env: str
    drawn_by: str | None  # the game whose snapshots the frames hold; None if they are text
    options: dict[str, Any] = {}
    seed: int | None = None
    players: list[str] = Field(min_length=1, max_length=1024)  # by seat
    official_game: dict[str, Any] | None = None  # the first line of a Battlesnake log that it came from
    official_snakes: list[dict[str, Any]] | None = None  # by seat: each snake's id, squad and looks in that log


class Decision(Checked):
    """A policy's output for one agent in a frame."""

    seat: int
    agent: str
    chances: dict[str, float]  # the probability of each action; the stored format fixes the name
    value: float | None
    played: str | None = None  # the action that was then played, if the policy and the game name their actions alike
    analyst: str | None = None  # the player that judged the position afterwards, if it is not the one that played


class Note(Checked):
    """A remark on a frame, which a page lists with the game's events."""

    seat: int | None = None  # the player that it is about
    text: str


class Frame(Checked):
    state: dict[str, Any]
    scores: list[float]
    causes: list[str | None]
    decisions: list[Decision] = []
    notes: list[Note] = []


class Replay(NamedTuple):
    """A recorded game. A notebook shows it as a page that plays it."""

    header: Header
    frames: list[Frame]
    is_whole: bool

    @property
    def batch_type(self) -> Any:
        """The class that can draw the frames."""
        return lookup(self.header.drawn_by).batch_type if self.header.drawn_by in names() else Batch

    @property
    def names(self) -> list[str]:
        """The players' names by seat, without control characters."""
        return [*map(printable, self.header.players)]

    def draw(self, index: int, mode: str) -> Any:
        """Draws a frame as text (`ansi`) or as pixels (`rgb_array`)."""
        with reading_frame(index):
            return self.batch_type.draw_snapshot(self.frames[index].state, mode, self.names)

    def describe(self, index: int) -> Picture | None:
        """Returns a frame as shapes, or None if its game has only text or pixels."""
        with reading_frame(index):
            return self.batch_type.describe_snapshot(self.frames[index].state, self.names, None)

    def __repr__(self) -> str:
        return f"<replay of {self.header.env}: {len(self.frames)} frames, played by {self.header.players}>"

    def _repr_html_(self) -> str:
        from multiagent_envs.arena.pages.viewer import notebook_frame  # it imports this module

        return notebook_frame(self)

    def save(self, path: str | Path) -> None:
        """Writes the replay as JSON Lines, which `load_replay` reads."""
        ending = [{"end": True}] * self.is_whole
        save_lines(
            [self.header.model_dump(mode="json"), *(frame.model_dump(mode="json") for frame in self.frames), *ending],
            user_path(path),
        )


@contextmanager
def reading_frame(index: int) -> Iterator[None]:
    """A frame's state is checked only when it is used. This reports any fault in it as an `InputError`."""
    try:
        yield
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise InputError(f"frame {index} of the replay is damaged: {error}") from None


def save_lines(values: Iterable[Any], path: Path) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(value, separators=(",", ":")) + "\n" for value in values)
