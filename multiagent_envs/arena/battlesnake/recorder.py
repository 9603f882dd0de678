"""Keeping a served snake's games: a log of each, and a table of their results and latencies."""

import csv
import json
import logging
import re
import secrets
import statistics
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from games.errors import InputError
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.battlesnake.logs import RECORDING_KEY, RECORDING_VERSION, result_line
from multiagent_envs.files import append_csv, require_writable

TABLE_FILE = "games.csv"
MAX_OPEN_GAMES = 4096  # the least recent is closed as unfinished, so that memory is bounded when `/end` never comes


class _Summary(NamedTuple):
    """A row of the table."""

    file: str
    game: str
    snake: str
    ruleset: str
    map: str
    result: str
    last_turn: int
    timeout_ms: int
    median_ms: float
    slowest_ms: float
    slowest_round_trip_ms: int | None
    late_moves: int


@dataclass
class _Game:
    """One snake's game in progress."""

    path: Path
    first: api.Request
    last_turn: int = -1
    milliseconds: list[float] = field(default_factory=list)  # the time that the server took for each move
    round_trips: list[int] = field(default_factory=list)  # as the engine reports them, in the request after each move


class GameRecorder:
    """Writes into a folder on a thread of its own, so that no move waits for the disk."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._table = folder, folder / TABLE_FILE
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot record into {folder}: {error.strerror}; name another folder") from None
        require_writable(self._table)
        if not self._table.exists():
            append_csv(self._table, _Summary._fields)
        with self._table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            if tuple(next(csv.reader([file.readline(1024)]))) != _Summary._fields:
                raise InputError(f"{self._table} has other columns than a recording's; move it, or name another folder")
        self._games: OrderedDict[tuple[str, str], _Game] = OrderedDict()
        self._writer, self._has_warned = ThreadPoolExecutor(1), False

    def note(self, route: str, body: bytes, answer: dict[str, str], seconds: float) -> None:
        """Takes a request that the server has accepted, its answer, and the time that answering took."""
        if route == "/move":
            self._writer.submit(self._guarded, self._add_move, body, answer["move"], round(1000 * seconds, 2))
        elif route == "/end":
            self._writer.submit(self._guarded, self._add_end, body)

    def close(self) -> None:
        """Waits until all is written, and lists the games in progress as unfinished."""
        self._writer.shutdown()
        while self._games:
            self._guarded(self._summarise, self._games.popitem(last=False)[1], "unfinished")

    def _guarded(self, write: Any, *arguments: Any) -> None:
        try:
            write(*arguments)
        except OSError as error:
            if not self._has_warned:
                logging.getLogger(__name__).warning("The snake plays on, but cannot record: %s", error)
            self._has_warned = True

    def _add_move(self, body: bytes, move: str, milliseconds: float) -> None:
        request, sent = api.read(body), json.loads(body)
        key = request["game"]["id"], request["you"]["id"]
        if key in self._games and request["turn"] < self._games[key].last_turn:  # a new game under an old id
            self._summarise(self._games.pop(key), "unfinished")
        game = self._games[key] = self._games.pop(key) if key in self._games else self._open(request, sent["game"])
        _note_round_trip(game, sent)
        game.milliseconds.append(milliseconds)
        game.last_turn = request["turn"]
        _append(game.path, sent | {"answer": {"move": move, "milliseconds": milliseconds}})
        if len(self._games) > MAX_OPEN_GAMES:
            self._summarise(self._games.popitem(last=False)[1], "unfinished")

    def _open(self, request: api.Request, about: dict[str, Any]) -> _Game:
        plain_id = re.sub(r"[^A-Za-z0-9-]", "_", request["game"]["id"])[:48]
        path = self._folder / f"{datetime.now():%Y%m%d-%H%M%S}-{plain_id}-{secrets.token_hex(4)}.jsonl"
        _append(path, {"ruleset": {}} | about | {RECORDING_KEY: RECORDING_VERSION})
        return _Game(path, request)

    def _add_end(self, body: bytes) -> None:
        ending, result = api.read(body, api.EndRequest), "unfinished"
        if not (game := self._games.pop((ending["game"]["id"], ending["you"]["id"]), None)):
            return
        with suppress(InputError):  # the server accepts an `/end` without a board
            request, sent = api.read(body), json.loads(body)
            last_line = result_line(request["board"]["snakes"], len(game.first["board"]["snakes"]))
            _note_round_trip(game, sent)
            _append(game.path, *[sent] * (request["turn"] > game.last_turn), last_line)
            side = api.squad_of(sent["you"]) or ending["you"]["id"]
            if any(side in (snake["id"], api.squad_of(snake)) for snake in request["board"]["snakes"]):
                result = "won" if last_line["winnerId"] else "survived"
            else:
                result = "drew" if last_line["isDraw"] and request["turn"] == game.last_turn + 1 else "lost"
        self._summarise(game, result)

    def _summarise(self, game: _Game, result: str) -> None:
        about, times = game.first["game"], game.milliseconds
        timeout = about.get("timeout", api.TIMEOUT_MS)
        summary = _Summary(
            file=game.path.name,
            game=about["id"],
            snake=game.first["you"]["id"],
            ruleset=about.get("ruleset", {}).get("name", ""),
            map=about.get("map", ""),
            result=result,
            last_turn=game.last_turn,
            timeout_ms=timeout,
            median_ms=round(statistics.median(times), 2),
            slowest_ms=max(times),
            slowest_round_trip_ms=max(game.round_trips, default=0) or None,
            late_moves=sum(
                max(pair) >= timeout for pair in zip(times, game.round_trips + [0] * len(times), strict=False)
            ),
        )
        append_csv(self._table, summary)


def _note_round_trip(game: _Game, sent: dict[str, Any]) -> None:
    """Reads the snake on the board if it is there, since older engines leave `you.latency` at 0."""
    own = next((snake for snake in sent["board"]["snakes"] if snake["id"] == sent["you"]["id"]), sent["you"])
    latency = str(own.get("latency"))
    if game.milliseconds:
        game.round_trips.append(int(latency) if re.fullmatch(r"[0-9]{1,9}", latency) else 0)


def _append(path: Path, *lines: Any) -> None:
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
