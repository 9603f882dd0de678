"""What a person's page shows: the game as their seat sees it, whose move it is, and how it ended."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from games.drawing.description import Picture, tag_of
from games.drawing.palette import printable
from games.errors import InputError
from multiagent_envs.arena.hosting.guest import Guest
from multiagent_envs.arena.hosting.person import Person
from multiagent_envs.arena.pages.narration import (
    Json,
    SpriteTable,
    is_draw,
    listing,
    plain_picture,
    result_of,
    score_phrase,
    stand_in,
    winners_of,
)
from multiagent_envs.arena.recording import unwrapped

if TYPE_CHECKING:
    from multiagent_envs.arena.hosting.session import Session


def picture_for(session: "Session", seat: int) -> Picture:
    """Describes the current game, without what is hidden from `seat`."""
    base, names = unwrapped(session.batch), [*map(printable, session.names)]
    if session.is_described and (picture := base.describe_snapshot(base.snapshot(0), names, seat)):
        return picture
    return plain_picture(names, session.batch.outcome.score[0].tolist() if session.batch.finished[0] else None)


def view_for(session: "Session", person: Person) -> Json:
    """Returns a message that holds all that the page shows."""
    sprites, is_live = SpriteTable(), session.steps is not None
    is_in_play, asked = is_live and person.is_in_play, person.asked if is_live else None
    result = _result(session, person) if session.results and not is_live else ""
    state, status = _live_status(session, person) if is_live else _idle_status(session, person, result)
    mask = None if asked is None else asked.action_mask
    return {
        "type": "view",
        "env": session.env,
        "seat": person.seat,
        "role": person.role.name,
        "frame": _frame(session, person, sprites),
        "sprites": sprites.shapes(),
        "state": state,
        "status": status,
        "result": result,
        "controls": person.controls.layout(),
        "allowed": _allowed(person) if is_in_play else [],
        "highest": None if mask is None else int(mask[0].nonzero()[0].max()),
        "option": person.option,
        "is_in_play": is_in_play,
        "is_asked": is_live and person.owes_action,
        "is_pointed_at": person.holds_clock or session.countdown > 0,
        "can_restart": bool(result) and not person.is_ready and not session.is_over,
        "can_skip": is_live and not person.is_skipping and not any(guest.is_in_play for guest in session.guests),
    }


def _allowed(person: Person) -> list[str]:
    """An option may be picked ahead of time, and a move also serves to keep an option."""
    controls = person.controls
    return [*person.allowed(), *(controls.moves if person.is_choosing else controls.options)]


def _frame(session: "Session", person: Person, sprites: SpriteTable) -> Json:
    if not person.narrator.picture.cards:  # no game has been dealt yet
        person.narrator.follow(plain_picture(session.names, None))
    frame = person.narrator.frame(sprites)
    for card in frame["cards"]:
        for guest in (guest for guest in session.guests if guest.seat == card["seat"]):
            card.setdefault("remark", "You" if guest is person else _whereabouts(session, guest))
    if session.steps is None and not session.results:
        return frame | {"title": "", "text": "The game starts when everyone has joined."}
    if not frame["board"]:
        frame["text"] = "This game has no picture."
        with suppress(InputError):
            draw: Any = partial(session.batch.render, game=0, names=session.names, seat=person.seat)
            frame |= stand_in(type(unwrapped(session.batch)), draw)
    return frame


def _whereabouts(session: "Session", guest: Guest) -> str:
    if guest.outbox is None:
        return "Disconnected" if guest.has_joined else "Has not joined yet"
    return "Ready" if guest.is_ready and session.steps is None else ""


def _names(session: "Session", seats: Iterable[int]) -> str:
    cards = plain_picture(session.names, None).cards
    return listing([cards[seat]._replace(tag=tag_of(seat) * (not session.batch.seats_are_roles)) for seat in seats])


def _result(session: "Session", person: Person) -> str:
    ending = person.narrator.picture, session.results[-1]["scores"], session.batch.seats_are_roles
    best, result = winners_of(*ending), result_of(*ending)
    if not any(card.seat == person.seat for card in best):
        return f"You lose. {result}" if best else result
    return (
        result if is_draw(best) else f"{'You win' if len(best) == 1 else 'Your team wins'}{score_phrase(*ending[:2])}"
    )


def _idle_status(session: "Session", person: Person, result: str) -> tuple[str, str]:
    if missing := [guest.seat for guest in session.guests if not guest.has_joined]:
        return "wait", f"Waiting for {_names(session, missing)} to join"
    unready = [guest.seat for guest in session.guests if guest.is_present and not guest.is_ready]
    if not person.is_ready:
        return "over", result
    return "wait", f"Waiting for {_names(session, unready)} to be ready" if unready else "Starting"


def _live_status(session: "Session", person: Person) -> tuple[str, str]:
    """Returns a state, which sets the colour, and a sentence."""
    if not person.is_in_play:
        out = None if session.batch.seats_are_roles else person.narrator.exits.get(person.seat)
        fate = out.fate if out else f"is out ({person.cause})" if person.cause else "is out"
        return "out", f"Your {'agent' if person.controls.options else person.role.name} {fate}. The game goes on"
    if person.complaint:
        return "out", person.complaint
    if session.countdown:
        return "turn", f"Get ready: {session.countdown}"
    if person.holds_up(session.is_timed):
        if session.is_timed:
            return "turn", "Your move. The clock starts when you make it"
        return "turn", "Your move: pick an option" if person.is_choosing else "Your move"
    awaited = [guest for guest in session.guests if guest.holds_up(session.is_timed)]
    if away := [guest.seat for guest in awaited if guest.outbox is None]:
        return "wait", f"Waiting for {_names(session, away)} to reconnect"
    if awaited:
        return "wait", f"Waiting for {_names(session, (guest.seat for guest in awaited))} to move"
    if person.controls.has_arrows:  # the steps follow each other too quickly to announce each
        return "turn", "The clock is running" if session.is_timed else "Your move"
    if person.owes_action:
        return "turn", "Your move. The clock is running"
    others = sorted(session.deciding_seats - {person.seat})
    return "wait", f"Waiting for {_names(session, others)} to move" if others else "Waiting for the next step"
