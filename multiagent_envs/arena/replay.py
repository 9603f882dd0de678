"""One game as plain data, and its file: JSON Lines of a header, a frame a step, and an end mark."""

import io
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from pydantic import Field

from games.drawing.palette import printable
from games.errors import InputError
from games.options import Checked
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.registry import lookup, names
from multiagent_envs.files import replacing

FORMAT, FORMAT_VERSION = "multiagent-envs replay", 1
MAX_BYTES = 256 << 20


class Header(Checked):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    env: str
    drawn_by: str | None  # the game whose snapshots the frames hold; None if they are text
    options: dict[str, Any] = {}
    seed: int | None = None
    players: list[str] = Field(min_length=1, max_length=1024)  # by seat
    official_game: dict[str, Any] | None = None  # the first line of a Battlesnake log that it came from


class Decision(Checked):
    """What a network made of a frame."""

    seat: int
    agent: str
    chances: dict[str, float]
    value: float | None


class Frame(Checked):
    state: dict[str, Any]
    scores: list[float]
    causes: list[str | None]
    decisions: list[Decision] = []


class Replay(NamedTuple):
    header: Header
    frames: list[Frame]
    is_whole: bool

    def draw(self, index: int, mode: str) -> Any:
        batch_type = lookup(self.header.drawn_by).batch_type if self.header.drawn_by in names() else Batch
        try:
            return batch_type.draw_snapshot(self.frames[index].state, mode, [*map(printable, self.header.players)])
        except (ValueError, TypeError, LookupError, ArithmeticError) as error:
            raise InputError(f"frame {index} of the replay is damaged: {error}") from None

    def save(self, path: Path) -> None:
        ending = [{"end": True}] * self.is_whole
        save_lines(
            [self.header.model_dump(mode="json"), *(frame.model_dump(mode="json") for frame in self.frames), *ending],
            path,
        )


def save_lines(values: Iterable[Any], path: Path) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(value, separators=(",", ":")) + "\n" for value in values)


def load_replay(path: str | Path) -> Replay:
    """A replay of ours, or a log of the official Battlesnake CLI. One that is cut off goes as far as it can."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"there is no replay at {path}")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
        lines = _read_lines(path.read_bytes())
        is_official = bool(lines) and "ruleset" in lines[0][1]
        replay = (
            resolve_name("multiagent_envs.arena.battlesnake.logs:replay_of")(lines)
            if is_official and len(lines) > 1
            else _own_replay(lines)
        )
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None
    if not replay.is_whole:
        logging.getLogger(__name__).warning("%s is cut off; it plays as far as frame %d.", path, len(replay.frames) - 1)
    return replay


def _read_lines(data: bytes) -> list[tuple[int, dict[str, Any]]]:
    text = data.decode(json.detect_encoding(data), errors="replace")
    numbered = [(number, line) for number, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()]
    lines: list[tuple[int, Any]] = []
    for number, line in numbered:
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            if number == numbered[-1][0] and lines:
                break
            value = None
        if not isinstance(value, dict):
            raise InputError(f"line {number} is not a JSON object")
        lines.append((number, value))
    return lines


def _own_replay(lines: list[tuple[int, dict[str, Any]]]) -> Replay:
    if not lines or (lines[0][1].get("format") != FORMAT and "ruleset" not in lines[0][1]):
        raise InputError("it is neither a replay nor a Battlesnake log")
    if lines[0][1].get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"its format version is {lines[0][1]['format_version']!r}, this release reads {FORMAT_VERSION}; upgrade it"
        )
    is_whole, frames = "end" in lines[-1][1], []
    if len(lines) - is_whole < 2:
        raise InputError("it is cut off before its first frame")
    header = Header.parse(lines[0][1])
    for number, value in lines[1 : len(lines) - is_whole]:
        try:
            frames.append(Frame.parse(value))
            if not len(frames[-1].scores) == len(frames[-1].causes) == len(header.players):
                raise InputError(f"it should have a score and a cause for each of {len(header.players)} players")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return Replay(header, frames, is_whole)
