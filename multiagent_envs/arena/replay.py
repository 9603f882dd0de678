"""Reading a replay, or a log of the official Battlesnake CLI."""

import io
import json
import logging
from pathlib import Path
from typing import Any

from games.errors import InputError
from multiagent_envs.arena.battlesnake.logs import replay_of
from multiagent_envs.arena.replay_format import FORMAT, FORMAT_VERSION, Frame, Header, Replay
from multiagent_envs.files import user_path

MAX_BYTES = 256 << 20


def load_replay(path: str | Path) -> Replay:
    """Reads a replay, or a log of the official Battlesnake CLI. A notebook shows the result as a page.

    If the file is cut off, the replay ends at its last whole frame.
    """
    path = user_path(path)
    if not path.is_file():
        raise InputError(f"there is no replay at {path}")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
        lines = _read_lines(path.read_bytes())
        is_official = bool(lines) and "ruleset" in lines[0][1]
        replay = replay_of(lines) if is_official and len(lines) > 1 else _own_replay(lines)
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
