"""A Battlesnake URL as a player."""

import json
import time
import uuid
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import Any

import httpx
import numpy as np
from pydantic import Field

from games.battlesnake.state import MAX_SNAKES, MOVES
from games.errors import InputError
from games.options import Options
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.fault_log import FaultLog
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.loading import LoadedPlayer
from multiagent_envs.players.protocol import Choice, Player

MAX_ANSWER_BYTES, GREETING_SECONDS = 1 << 16, 10
GAMES_AT_ONCE, MAX_GAMES_AT_ONCE = 16, 64
QUICK_ROUNDS_TO_GROW = 4
Key = tuple[int, int]  # a game and a seat
_game_ids: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # by batch, so that all URLs get one id


class Limits(Options):
    timeout: int = Field(api.TIMEOUT_MS, ge=1, le=600_000)
    parallel: int | None = Field(None, ge=1, le=MAX_GAMES_AT_ONCE)


def url_player(url: str, timeout: int = api.TIMEOUT_MS, parallel: int | None = None) -> LoadedPlayer:
    """Returns a player that asks the Battlesnake server at `url` for its moves.

    `timeout` is the milliseconds that a move may take, and is sent with each request. `parallel` is how many games the
    server is asked about at once. By default that number grows from 1 to 16, for as long as the answers stay quick.
    """
    snake = Snake(url, Limits.parse({"timeout": timeout, "parallel": parallel}))
    return LoadedPlayer(url, snake.seat_at, games_at_once=parallel or GAMES_AT_ONCE)


class Pace:
    """How many games a server is asked about at once. Unless it is fixed, it follows the time that answers take."""

    def __init__(self, fixed: int | None) -> None:
        self.games, self._is_fixed, self._quick_rounds = fixed or 1, fixed is not None, 0
        self._most = GAMES_AT_ONCE

    def note(self, games: int, share_of_timeout: float) -> None:
        """Takes a round of requests: how many games it had, and the share of the timeout that it took."""
        if self._is_fixed:
            return
        if share_of_timeout >= 1 and games > 1:  # the load may have cost the server a move, so never go that high again
            self._most = games // 2
        if share_of_timeout > 1 / 2:
            self.games = max(games // 2, 1)
        # A server that answers one request at a time takes twice as long for twice the games, and is still in time.
        self._quick_rounds = self._quick_rounds + (games == self.games) if share_of_timeout < 1 / 4 else 0
        if self._quick_rounds == QUICK_ROUNDS_TO_GROW:
            self.games, self._quick_rounds = min(2 * self.games, self._most), 0


class Snake:
    """A client of one Battlesnake server. It keeps its connections from one batch to the next."""

    def __init__(self, url: str, limits: Limits | None = None) -> None:
        limits = limits or Limits()
        self._url, self.pool = url.rstrip("/"), ThreadPoolExecutor(2 * MAX_GAMES_AT_ONCE * MAX_SNAKES)
        self.timeout, self.pace = limits.timeout, Pace(limits.parallel)
        self.fault_log = FaultLog(f"{self._url} repeats its heading")
        try:
            is_local = httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")
            unlimited = httpx.Limits(max_connections=None, max_keepalive_connections=None)
            self._client = httpx.Client(trust_env=not is_local, limits=unlimited)
            greeting = self._exchange("GET", "/", None, GREETING_SECONDS)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise InputError(
                f"no Battlesnake answers at {url}: {str(error).splitlines()[0] if str(error) else type(error).__name__}"
            ) from None
        if not isinstance(greeting, dict) or str(greeting.get("apiversion")) != "1":
            raise InputError(f"{url} does not speak version 1 of the Battlesnake API")

    def seat_at(self, batch: Any, seed: int | None) -> "_UrlPlayer":
        if batch.options.mix:
            raise InputError(f"{self._url} cannot play a mix of rules; play each entry of `mix` as a match of its own")
        return _UrlPlayer(self, batch)

    def post_all(self, path: str, requests: Sequence[dict[str, Any]]) -> list[Any]:
        """Sends the requests, some games at a time. Returns each one's answer, or the error that it met."""
        games = [list(own) for _, own in groupby(requests, lambda request: request["game"]["id"])]
        answers: list[Any] = []
        while games:
            now, games, started = games[: self.pace.games], games[self.pace.games :], time.monotonic()
            answers += self._post_together(path, [request for game in now for request in game])
            if path == "/move":
                self.pace.note(len(now), 1000 * (time.monotonic() - started) / self.timeout)
        return answers

    def _post_together(self, path: str, requests: Sequence[dict[str, Any]]) -> Iterator[Any]:
        seconds = self.timeout / 1000
        sent = [self.pool.submit(self._exchange, "POST", path, request, seconds) for request in requests]
        deadline = time.monotonic() + seconds
        for answer in sent:
            try:
                yield answer.result(deadline - time.monotonic())
            except (TimeoutError, httpx.HTTPError, ValueError, RecursionError) as error:
                yield error

    def _exchange(self, method: str, path: str, request: Any, seconds: float) -> Any:
        deadline, body = time.monotonic() + seconds, b""
        with self._client.stream(method, self._url + path, json=request, timeout=seconds) as response:
            for chunk in response.raise_for_status().iter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise httpx.ReadError(f"the answer is over the limit of {MAX_ANSWER_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the answer came too late")
        return json.loads(body) if path in ("/", "/move") else None


class _UrlPlayer(Player):
    reads_obs, is_remote = False, True

    def __init__(self, snake: Snake, batch: Any) -> None:
        self._snake, self._batch, self._episodes = snake, batch, Counter[Key]()
        self._latest: dict[Key, dict[str, Any]] = {}  # the last request to each snake that has had no `/end`
        self.faults: Counter[tuple[int, int, str]] = Counter()

    def choose(self, rows: Rows) -> Choice:
        return self.ask(rows)()

    def ask(self, rows: Rows) -> Callable[[], Choice]:
        """Starts sending the requests, and returns a function that waits for the answers."""
        table = self._batch.own_table(rows)
        keys, fresh = table[["game", "seat"]].tolist(), table[["game", "seat"]][table["first"]].tolist()
        # As the official engine does, it waits for the answers to `/start` and `/end`, and ignores them.
        self._snake.post_all("/end", [self._latest.pop(key) for key in fresh if key in self._latest])
        self._end([key for key in self._latest if self._batch.games["over"][key[0]]])
        self._episodes.update(fresh)
        self._latest |= {key: self._request(*key) for key in keys}
        self._snake.post_all("/start", [self._latest[key] for key in fresh])
        answers = self._snake.pool.submit(self._snake.post_all, "/move", [self._latest[key] for key in keys])

        def collect() -> Choice:
            moves = [self._move(key, answer) for key, answer in zip(keys, answers.result(), strict=True)]
            return Choice(self._batch.to_actions(rows, np.array(moves, np.int64)))

        return collect

    def finish(self) -> None:
        """Sends `/end` for every game."""
        self._end(list(self._latest))

    def _end(self, keys: Sequence[Key]) -> None:
        self._snake.post_all("/end", [self._request(*key) for key in sorted(keys)])
        for key in keys:
            del self._latest[key]

    def _request(self, game: int, seat: int) -> dict[str, Any]:
        batch, record = self._batch, self._batch.games[game]
        state, names = batch.state(game), [f"snake_{each}" for each in range(batch.num_seats)]
        game_id = f"{_game_ids.setdefault(batch, uuid.uuid4().hex)}-{game}-{self._episodes[game, seat]}"
        board = api.write_board(state, int(record["width"]), int(record["height"]), names, batch.options.teams)
        you = next((snake for snake in board["snakes"] if snake["id"] == names[seat]), None)
        you = you or self._latest[game, seat]["you"] | {"health": 0}
        return {
            "game": api.write_game(game_id, batch.options.saved(), self._snake.timeout),
            "turn": state["turn"],
            "board": board,
            "you": you,
        }

    def _move(self, key: Key, answer: Any) -> int:
        if isinstance(answer, dict) and answer.get("move") in MOVES:
            return MOVES.index(answer["move"])
        if isinstance(answer, TimeoutError | httpx.TimeoutException):
            kind, detail = "too slow", f"no answer in {self._snake.timeout} ms"
        else:
            kind, detail = "broken" if isinstance(answer, Exception) else "bad action", str(answer)
        self.faults[*key, kind] += 1
        self._snake.fault_log.tell(kind, detail)
        return int(self._batch.games["heading"][key])
