"""The pages and sockets of a hosted match. A seat is at `/seat/TOKEN`, for both."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse
from pydantic import Field

from games.errors import InputError
from games.options import Checked
from multiagent_envs.arena.export import page
from multiagent_envs.arena.hosting.guest import MAX_UNSENT, Guest
from multiagent_envs.arena.hosting.session import Session
from multiagent_envs.arena.hosting.wire import VERSION, write_space

REFUSED, FINISHED, CLOSING_SECONDS = 1008, 1000, 5


class _Message(Checked):
    type: Literal["reset", "action", "watch", "status", "close"]
    seed: Annotated[int, Field(ge=0, lt=2**64)] | None = None
    action: Any = None


def make_app(
    session: Session, games: int | None, on_result: Callable[[dict[str, Any]], None], on_end: Callable[[], None]
) -> FastAPI:
    """`on_end` is called when `games` games are over, or the match has failed."""

    async def host() -> None:
        try:
            await session.run(games, on_result)
            with suppress(TimeoutError):  # a guest that was late has yet to collect its ending
                await asyncio.wait_for(
                    session.until(lambda: not any(guest.is_owed_observation for guest in session.guests)),
                    CLOSING_SECONDS,
                )
            for guest in session.guests:
                guest.send({"type": "close"})
            await asyncio.sleep(0.1)
        finally:
            on_end()

    @asynccontextmanager
    async def hosting(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(host())
        yield
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    def guest_of(token: str) -> Guest | None:
        return next(
            (guest for guest in session.guests if secrets.compare_digest(guest.token.encode(), token.encode())), None
        )

    app = FastAPI(openapi_url=None, lifespan=hosting)

    @app.get("/seat/{token}")
    def seat_page(token: str) -> HTMLResponse:
        if guest_of(token) is None:
            raise HTTPException(404, "no seat has this token")
        return HTMLResponse(page("play.html", None))

    @app.websocket("/seat/{token}")
    async def seat_socket(socket: WebSocket, token: str) -> None:
        guest = guest_of(token)
        await socket.accept()
        if guest is None or guest.outbox is not None:
            await socket.close(REFUSED, "this seat is taken" if guest else "no seat has this token")
            return
        await _attend(socket, guest, session)

    return app


async def _attend(socket: WebSocket, guest: Guest, session: Session) -> None:
    outbox = guest.outbox = asyncio.Queue()
    role, guest.has_joined = guest.role, True
    about = {
        "version": VERSION,
        "env": session.env,
        "seat": guest.seat,
        "action_names": [*map(role.action_name, range(role.mask_size))],
    }
    guest.send(
        {
            "type": "hello",
            **about,
            "observation_space": write_space(role.observation_space),
            "action_space": write_space(role.action_space),
        }
    )
    sender = asyncio.create_task(_send_all(socket, outbox))
    try:
        while outbox.qsize() < 16 * MAX_UNSENT and (received := await socket.receive())["type"] == "websocket.receive":
            _handle(received.get("text") or "", guest, session)
            session.changed.set()
    finally:
        sender.cancel()
        guest.leave()
        session.changed.set()


async def _send_all(socket: WebSocket, outbox: asyncio.Queue[dict[str, Any]]) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        while (message := await outbox.get())["type"] != "close":
            await socket.send_text(json.dumps(message))
        await socket.close(FINISHED, "the match is over")


def _handle(text: str, guest: Guest, session: Session) -> None:
    try:
        message = _Message.parse(json.loads(text))
        match message.type:
            case "reset":
                guest.ask_to_play(message.seed)
            case "action":
                guest.answer(message.action)
            case "watch":
                guest.is_watching = True
            case "status":
                guest.send({"type": "status", **session.status()})
            case "close":
                guest.send({"type": "close"})
    except (InputError, ValueError, RecursionError) as error:
        guest.send({"type": "error", "error": str(error)[:300], **guest.pending_mask()})
