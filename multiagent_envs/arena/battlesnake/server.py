"""A player behind the Battlesnake API."""

import asyncio
import gc
import json
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from games.battlesnake import Game
from games.battlesnake.state import MOVES
from games.errors import InputError
from multiagent_envs import __version__
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.battlesnake.looks import Looks
from multiagent_envs.arena.battlesnake.mover import ENV, MAX_GAMES, STAND_IN, Key, Mover, Turn
from multiagent_envs.arena.battlesnake.recorder import GameRecorder
from multiagent_envs.arena.battlesnake.searching import load_snake, with_search
from multiagent_envs.arena.battlesnake.time_sharing import SearchQueue
from multiagent_envs.arena.search_budget import Budget
from multiagent_envs.arena.serving import Listener
from multiagent_envs.core.registry import lookup
from multiagent_envs.files import user_path
from multiagent_envs.players.loading import find_player

Handler = Callable[[bytes], Awaitable[Any]]  # from a request's body to the answer
MAX_REQUEST_BYTES = 1 << 20
SHARE_OF_TIMEOUT = 0.5  # the most that a search takes, whatever its budget


def serve(
    player: Any,
    port: int = 8000,
    host: str = "127.0.0.1",
    *,
    search: bool = True,
    record: str | Path | None = None,
    **looks: Any,
) -> None:
    """Serves a player on the Battlesnake API until Ctrl-C.

    `player` is as `make_player` takes it. With port 0, any free port is used; the address is printed. `record` is a
    folder that gets a log of each game and a table of latencies. `looks` are `author`, `color`, `head` and `tail`.
    A network that the search can use searches for half of each game's timeout, unless `search` is false.
    """
    app = make_app(player, record=record, search=search, **looks)
    if "torch" in sys.modules:  # one move is too small to share among threads, which then only hold each other up
        sys.modules["torch"].set_num_threads(1)
    listener = Listener(host, port)
    print(f"Serving {app.state.name} at {listener.url}", flush=True)
    listener.run(app)


def make_app(
    player: Any, sample: bool | None = None, record: str | Path | None = None, search: bool = True, **looks: str
) -> FastAPI:
    """Builds the application, and plays a trial move so that the first request waits for no compiling."""
    info = {"apiversion": "1", **Looks.parse(looks).model_dump(), "version": __version__}
    loaded, network = load_snake(player, sample)
    if search and network:
        loaded = with_search(loaded, network, Budget(), sample)
    recorder = None if record is None else GameRecorder(user_path(record))
    snake = _Snake(Mover(loaded))
    for warming in (_Snake(Mover(find_player(lookup(ENV), STAND_IN))), snake):
        warming.warm_up(loaded.options.get("width", 11), loaded.options.get("height", 11))
    gc.freeze()  # a full collection over all that torch has loaded would hold up a move

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        if recorder:
            recorder.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.state.mover, app.state.name = snake.mover, loaded.name
    app.add_route("/", lambda _: _reply(info))
    # Plain routes: FastAPI's own handling of a body takes longer than a move.
    for path, handler in (("/start", snake.start), ("/move", snake.move), ("/end", snake.end)):
        app.add_route(
            path, _refusing_faults(_recorded(path, handler, recorder) if recorder else handler), methods=["POST"]
        )
    return app


def _reply(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def _recorded(path: str, handler: Handler, recorder: GameRecorder) -> Handler:
    async def handle(body: bytes) -> Any:
        arrived = time.perf_counter()
        answer = await handler(body)
        recorder.note(path, body, answer, time.perf_counter() - arrived)
        return answer

    return handle


def _refusing_faults(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def handle(request: Request) -> Response:
        body, too_large = bytearray(), {"error": f"the body is over the limit of {MAX_REQUEST_BYTES:,} bytes"}
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _reply(too_large, 413)
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    return _reply(too_large, 413)
            return _reply(await handler(bytes(body)))
        except (InputError, ClientDisconnect) as error:
            return _reply({"error": str(error)}, 422)

    return handle


class _Snake:
    """Handles the API's requests. Moves that arrive together go through the network as one batch."""

    def __init__(self, mover: Mover) -> None:
        self.mover, self._searches = mover, SearchQueue()
        self._waiting: dict[Key, tuple[Turn, asyncio.Future[Any]]] = {}

    def warm_up(self, width: int, height: int) -> None:
        board = api.write_board(Game(0, width=width, height=height, num_snakes=2).state(), width, height, ["", ""])
        turn = self.mover.check({"game": {"id": ""}, "turn": 0, "board": board, "you": {"id": "snake_0"}})  # type: ignore[typeddict-item]
        for search in filter(callable, self.mover.moves([turn])):
            search(time.monotonic)
        self.mover.forget(turn.key)

    async def start(self, body: bytes) -> dict[str, str]:
        turn = self.mover.check(api.read(body))
        self.mover.board(turn.size).forget(turn.key)
        return {}

    async def move(self, body: bytes) -> dict[str, str]:
        arrived, request, loop = time.monotonic(), api.read(body), asyncio.get_running_loop()
        turn, answer = self.mover.check(request), loop.create_future()
        if turn.key in self._waiting or len(self._waiting) == MAX_GAMES:
            self._answer_all()
        if not self._waiting:
            loop.call_soon(self._answer_all)
        self._waiting[turn.key] = turn, answer
        move = await answer
        if callable(move):
            timeout = request["game"].get("timeout", api.TIMEOUT_MS) / 1000
            seconds = min(self.mover.board(turn.size).player.budget.seconds, SHARE_OF_TIMEOUT * timeout)  # type: ignore[attr-defined]
            move = (await asyncio.wrap_future(self._searches.submit(move, arrived + seconds))).move
        return {"move": MOVES[move]}

    async def end(self, body: bytes) -> dict[str, str]:
        request = api.read(body, api.EndRequest)
        self.mover.forget((request["game"]["id"], request["you"]["id"]))
        return {}

    def _answer_all(self) -> None:
        waiting, self._waiting = [each for each in self._waiting.values() if not each[1].done()], {}
        try:
            for (_, answer), move in zip(waiting, self.mover.moves([turn for turn, _ in waiting]), strict=True):
                answer.set_result(move)
        except Exception as error:
            for _, answer in waiting:
                answer.set_exception(error)
