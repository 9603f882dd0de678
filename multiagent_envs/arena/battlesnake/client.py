"""A Battlesnake URL as a player."""

import json
import time
import uuid
import weakref
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import httpx
import numpy as np

from games.battlesnake.state import MOVES
from games.errors import InputError
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.fault_log import FaultLog
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.protocol import Choice, Player

TIMEOUT = api.TIMEOUT_MS / 1000
MAX_ANSWER_BYTES, REQUESTS_AT_ONCE, GREETING_SECONDS = 1 << 16, 256, 10
_game_ids: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # by batch, so that all URLs get one id


class Snake:
    """A client of one Battlesnake server. It keeps its connections from one batch to the next."""

    def __init__(self, url: str) -> None:
        self._url, self._pool = url.rstrip("/"), ThreadPoolExecutor(REQUESTS_AT_ONCE)
        self.fault_log = FaultLog(f"{self._url} repeats its heading")
        try:
            is_local = httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")
            self._client = httpx.Client(
                timeout=TIMEOUT, trust_env=not is_local, limits=httpx.Limits(max_connections=None)
            )
            greeting = self._exchange("GET", "/", None, GREETING_SECONDS)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise InputError(
                f"no Battlesnake answers at {url}: {str(error).splitlines()[0] if str(error) else type(error).__name__}"
            ) from None
        if not isinstance(greeting, dict) or str(greeting.get("apiversion")) != "1":
            raise InputError(f"{url} does not speak version 1 of the Battlesnake API")

    def seat_at(self, batch: Any, seed: int | None) -> "_UrlPlayer":
        return _UrlPlayer(self, batch)

    def post(self, path: str, request: dict[str, Any]) -> Future[Any]:
        return self._pool.submit(self._exchange, "POST", path, request, TIMEOUT)

    def _exchange(self, method: str, path: str, request: Any, seconds: float) -> Any:
        deadline, body = time.monotonic() + seconds, b""
        with self._client.stream(method, self._url + path, json=request, timeout=seconds) as response:
            for chunk in response.raise_for_status().iter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                    raise httpx.ReadError("the answer goes on too long")
        return json.loads(body) if path in ("/", "/move") else None


class _UrlPlayer(Player):
    reads_obs, is_remote = False, True

    def __init__(self, snake: Snake, batch: Any) -> None:
        self._snake, self._batch, self._episodes = snake, batch, Counter[tuple[int, int]]()
        self._latest: dict[tuple[int, int], dict[str, Any]] = {}  # requests, by game and seat
        self.faults: Counter[tuple[int, int, str]] = Counter()

    def choose(self, rows: Rows) -> Choice:
        return self.ask(rows)()

    def ask(self, rows: Rows) -> Callable[[], Choice]:
        """Sends the requests, and returns a function that waits for the answers."""
        table = self._batch.own_table(rows)
        keys, fresh = table[["game", "seat"]].tolist(), table[["game", "seat"]][table["first"]].tolist()
        self._notify("/end", [self._latest[key] for key in fresh if key in self._latest])
        self._episodes.update(fresh)
        self._latest |= {key: self._request(*key) for key in keys}
        self._notify("/start", [self._latest[key] for key in fresh])
        answers = [self._snake.post("/move", self._latest[key]) for key in keys]
        deadline = time.monotonic() + TIMEOUT * (1 + len(keys) // REQUESTS_AT_ONCE)

        def collect() -> Choice:
            moves = np.array(
                [self._move(key, answer, deadline) for key, answer in zip(keys, answers, strict=True)], np.int64
            )
            return Choice(self._batch.to_actions(rows, moves))

        return collect

    def finish(self) -> None:
        """Sends `/end` for every game."""
        self._notify("/end", [self._request(*key) for key in self._latest])
        self._latest = {}

    def _request(self, game: int, seat: int) -> dict[str, Any]:
        batch, record = self._batch, self._batch.games[game]
        state, names = batch.state(game), [f"snake_{each}" for each in range(batch.num_seats)]
        game_id = f"{_game_ids.setdefault(batch, uuid.uuid4().hex)}-{game}-{self._episodes[game, seat]}"
        you = (
            api.write_snake(seat, names[seat], state["snakes"][seat])
            if state["snakes"][seat]
            else self._latest[game, seat]["you"] | {"health": 0}
        )
        board = api.write_board(state, int(record["width"]), int(record["height"]), names)
        return {
            "game": api.write_game(game_id, batch.options.saved()),
            "turn": state["turn"],
            "board": board,
            "you": you,
        }

    def _notify(self, path: str, requests: list[dict[str, Any]]) -> None:
        """Sends `/start` or `/end`. As the official engine does, it waits for the answers and ignores them."""
        deadline = time.monotonic() + TIMEOUT
        for answer in [self._snake.post(path, request) for request in requests]:
            with suppress(httpx.HTTPError, TimeoutError):
                answer.result(deadline - time.monotonic())

    def _move(self, key: tuple[int, int], answer: Future[Any], deadline: float) -> int:
        try:
            given = answer.result(deadline - time.monotonic())
            move = given.get("move") if isinstance(given, dict) else None
            if move in MOVES:
                return MOVES.index(move)
            kind, detail = "bad action", str(given)
        except (TimeoutError, httpx.TimeoutException):
            kind, detail = "too slow", f"no answer in {api.TIMEOUT_MS} ms"
        except (httpx.HTTPError, ValueError, RecursionError) as error:
            kind, detail = "broken", str(error)
        self.faults[*key, kind] += 1
        self._snake.fault_log.tell(kind, detail)
        return int(self._batch.games["heading"][key])
