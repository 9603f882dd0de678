"""The pages and sockets of a hosted match. A seat's page is at `/seat/TOKEN`, and a process connects there too."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any, Literal

from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse
from pydantic import Field

from games.errors import InputError
from games.options import Checked
from multiagent_envs.arena.hosting.guest import Guest, Outbox, Process
from multiagent_envs.arena.hosting.person import Person
from multiagent_envs.arena.hosting.session import Session
from multiagent_envs.arena.hosting.wire import VERSION, write_space
from multiagent_envs.arena.pages.assembly import build_page, front_page

FINISHED, REFUSED, REPLACED = 1000, 1008, 4000  # WebSocket close codes
CLOSING_SECONDS, MAX_UNSENT, LONGEST_ERROR = 5, 1024, 300
_FINISHING = {"type": "close", "code": FINISHED, "reason": "the match is over"}
_FAULTS = InputError, ValueError, RecursionError


class _ProcessMessage(Checked):
    type: Literal["reset", "action", "status", "close"]
    seed: Annotated[int, Field(ge=0, lt=2**64)] | None = None
    action: Any = None


class _PageMessage(Checked):
    type: Literal["press", "action", "again", "skip"]
    name: str = ""
    repeat: bool = False
    action: Any = None


def make_app(session: Session, on_result: Callable[[dict[str, Any]], None], on_end: Callable[[], None]) -> FastAPI:
    """`on_end` is called when the session's games are over, or the match has failed."""

    async def host() -> None:
        try:
            await session.run(on_result)
            processes = [guest for guest in session.guests if isinstance(guest, Process)]
            with suppress(TimeoutError):  # a process that was late has yet to collect its ending
                await asyncio.wait_for(
                    session.until(lambda: not any(guest.is_owed_observation for guest in processes)), CLOSING_SECONDS
                )
            for guest in session.guests:
                guest.send(_FINISHING)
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

    async def admit(socket: WebSocket, token: str, is_person: bool) -> None:
        await socket.accept()
        guest = guest_of(token)
        # A newer page replaces an older one, whose connection may be dead without the host having noticed.
        if guest is None or (guest.outbox is not None and not (is_person and isinstance(guest, Person))):
            await socket.close(REFUSED, "this seat is taken" if guest else "no seat has this token")
        else:
            guest.send({"type": "close", "code": REPLACED, "reason": "this seat is now open in another window"})
            await _attend(socket, session.reseat(guest, is_person), session)

    app = FastAPI(openapi_url=None, lifespan=hosting)

    @app.websocket("/seat/{token}")
    async def process_socket(socket: WebSocket, token: str) -> None:
        await admit(socket, token, is_person=False)

    @app.websocket("/seat/{token}/page")
    async def page_socket(socket: WebSocket, token: str) -> None:
        await admit(socket, token, is_person=True)

    @app.get("/seat/{token}")
    def seat_page(token: str) -> HTMLResponse:
        return HTMLResponse(build_page("play")) if guest_of(token) else HTMLResponse(front_page(), 404)

    @app.get("/{path:path}")
    def other_page(path: str) -> HTMLResponse:
        return HTMLResponse(front_page(), 404 if path else 200)

    return app


async def _attend(socket: WebSocket, guest: Guest, session: Session) -> None:
    guest.join(outbox := Outbox())
    if isinstance(guest, Process):
        guest.send(_hello(guest, session))
    sender = asyncio.create_task(_send_all(socket, outbox))
    try:
        session.notify()
        while outbox.qsize() < MAX_UNSENT and (received := await socket.receive())["type"] == "websocket.receive":
            if guest.outbox is not outbox:
                continue
            if isinstance(guest, Person):
                _hear_page(received.get("text") or "", guest, session)
            elif isinstance(guest, Process):
                _hear_process(received.get("text") or "", guest, session)
            session.notify()
    finally:
        sender.cancel()
        if guest.outbox is outbox:
            guest.leave()
            session.notify()
            session.notify_after_grace()


def _hello(guest: Process, session: Session) -> dict[str, Any]:
    role = guest.role
    return {
        "type": "hello",
        "version": VERSION,
        "env": session.env,
        "seat": guest.seat,
        "action_names": [*map(role.action_name, range(role.mask_size))],
        "observation_space": write_space(role.observation_space),
        "action_space": write_space(role.action_space),
    }


async def _send_all(socket: WebSocket, outbox: Outbox) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        while (message := await outbox.get())["type"] != "close":
            await socket.send_text(json.dumps(message))
        await socket.close(message["code"], message["reason"])


def _hear_process(text: str, guest: Process, session: Session) -> None:
    try:
        message = _ProcessMessage.parse(json.loads(text))
        match message.type:
            case "reset":
                guest.ask_to_play(message.seed)
            case "action":
                guest.answer(message.action)
            case "status":
                guest.send({"type": "status", **session.status()})
            case "close":
                guest.send(_FINISHING)
    except _FAULTS as error:
        guest.send({"type": "error", "error": str(error)[:LONGEST_ERROR], **guest.pending_mask()})


def _hear_page(text: str, person: Person, session: Session) -> None:
    is_live = session.steps is not None
    try:
        message = _PageMessage.parse(json.loads(text))
        match message.type:
            case "press" if is_live:
                person.press(message.name, message.repeat)
            case "action" if is_live:
                person.answer(message.action)
            case "skip":
                person.is_skipping = is_live and not person.is_in_play
            case "again" if not is_live:
                person.is_ready = True
    except _FAULTS as error:
        person.complaint = str(error)[:LONGEST_ERROR]
