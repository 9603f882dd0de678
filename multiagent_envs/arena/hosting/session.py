"""The games of a hosted match, one after another."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from games.compiler.randomness import child_seed
from games.errors import InputError
from multiagent_envs.arena.export import picture_url
from multiagent_envs.arena.hosting.guest import Guest
from multiagent_envs.arena.match import Lineup, ask_all
from multiagent_envs.core.batch import Step
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Arrays, Rows, map_arrays, scatter
from multiagent_envs.wrappers.gif import FRAME_SECONDS

GUESTS = ("human", "remote")


def usual_players(env: str, options: dict[str, Any]) -> list[str]:
    entry = lookup(env)
    return ["human", "baseline" if "baseline" in entry.bot_names and not options else entry.yardstick][
        : entry.make_batch(1, **options).num_seats
    ]


class Session:
    """A hosted match. A game starts when every guest has joined once, and all who are connected have asked for one.

    Without a `tick` each step waits for every guest. With one, it steps that often, and a late guest plays the
    default action. The other agents of a guest's seat are played by the game's evaluation opponent.
    """

    def __init__(
        self, env: str, players: Sequence[str], tick: float | None, seed: int, options: dict[str, Any]
    ) -> None:
        if tick is not None and not 0 < tick <= 3600:
            raise InputError(f"tick is {tick}; it must be above 0 seconds, and at most 3,600")
        self.env, self._tick, self._seed = env, tick, seed
        self._lineup = Lineup(
            env, [lookup(env).yardstick if player in GUESTS else player for player in players], **options
        )
        self.batch = self._lineup.entry.make_batch(1, autoreset=False, **self._lineup.options.given())
        self.names = [*players, *[players[-1]] * (self.batch.num_seats - len(players))]
        roles = list(self.batch.roles.values())
        self.guests = [
            Guest(seat, roles[seat * self.batch.seats_are_roles])
            for seat, name in enumerate(self.names)
            if name in GUESTS
        ]
        if not self.guests:
            raise InputError(f"give at least one of {' and '.join(GUESTS)} as a player; without a guest, use evaluate")
        self.results: list[dict[str, Any]] = []
        self.steps: int | None = None  # of the current game
        self.changed = asyncio.Event()
        self._seat_players(0)  # so that a player that cannot play is an error now, and the first step is warm
        self.batch.step(
            {role: self._play(step.decisions) for role, step in self.batch.reset().items() if len(step.decisions)}
        )

    def status(self) -> dict[str, Any]:
        seats = [
            {"seat": guest.seat, "connected": guest.outbox is not None, "ready": guest.is_ready}
            for guest in self.guests
        ]
        return {
            "env": self.env,
            "players": self.names,
            "guests": seats,
            "step": self.steps,
            "tick": self._tick,
            "results": self.results[-100:],
        }

    async def run(self, games: int | None, on_result: Callable[[dict[str, Any]], None]) -> None:
        while games is None or len(self.results) < games:
            await self.until(self._can_start)
            asked = [guest.seed for guest in self.guests if guest.is_ready and guest.seed is not None]
            seed = asked[0] if asked else child_seed(self._seed, len(self.results)) % 2**53
            await self._play_game(seed)
            faults = {guest.seat: dict(guest.faults) for guest in self.guests if guest.faults}
            score, rank = (column[0].tolist() for column in self.batch.outcome)
            self.results.append(
                {
                    "seed": seed,
                    "players": self.names,
                    "scores": score,
                    "ranks": rank,
                    "steps": self.steps,
                    "faults": faults,
                }
            )
            on_result(self.results[-1])
            self.steps = None
            self._show(self.results[-1])

    def _can_start(self) -> bool:
        here = [guest for guest in self.guests if guest.outbox is not None]
        return bool(here) and all(guest.has_joined for guest in self.guests) and all(guest.is_ready for guest in here)

    def _seat_players(self, seed: int) -> None:
        self.batch.seed(seed)
        self._players = [
            entrant.seat_at(self.batch, child_seed(seed, index)) for index, entrant in enumerate(self._lineup.entrants)
        ]

    async def _play_game(self, seed: int) -> None:
        self._seat_players(seed)
        for guest in self.guests:
            guest.begin()
        steps, self.steps = self.batch.reset(), 0
        while deciding := self._send_rows(steps):
            due = time.monotonic() + (
                self._tick or FRAME_SECONDS * any(guest.is_watching and not guest.owes_action for guest in self.guests)
            )
            actions = await asyncio.to_thread(lambda: {rows.role.name: self._play(rows) for rows in deciding})
            await self._wait_for_guests(due)
            steps = self.batch.step(
                {rows.role.name: self._with_guests(rows, actions[rows.role.name]) for rows in deciding}
            )
            self.steps += self.batch.took_time
        for player in self._players:
            player.finish()

    async def _wait_for_guests(self, due: float) -> None:
        if self._tick is None:
            await self.until(lambda: not any(guest.owes_action for guest in self.guests))
        with suppress(TimeoutError):
            await asyncio.wait_for(self.until(self._is_unattended), max(due - time.monotonic(), 0))

    def _is_unattended(self) -> bool:
        """A game that no guest plays or watches is played out at once."""
        return not any(guest.is_playing and (guest.is_watching or guest.slot is not None) for guest in self.guests)

    async def until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self.changed.clear()
            await self.changed.wait()

    def _send_rows(self, steps: dict[str, Step]) -> list[Rows]:
        """Gives each guest its row, and returns the decisions."""
        for guest in self.guests:
            for rows, has_ended in zip(steps[guest.role.name], (False, True), strict=True):
                is_own = (rows.slot == guest.slot) if guest.has_agent else rows.first & (rows.seat == guest.seat)
                for place in is_own.nonzero()[0][:1]:
                    guest.has_agent, guest.slot = True, None if has_ended else int(rows.slot[place])
                    guest.receive_row(rows[place : place + 1], has_ended)
        self._show(None)
        return [step.decisions for step in steps.values() if len(step.decisions)]

    def _play(self, rows: Rows) -> Arrays:
        return ask_all(rows, self._players, self._lineup.entrant_of_place[rows.seat]).actions

    def _with_guests(self, rows: Rows, actions: Arrays) -> Arrays:
        actions = map_arrays(np.array, actions)
        for guest in (guest for guest in self.guests if guest.role.name == rows.role.name):
            if len(own := (rows.slot == guest.slot).nonzero()[0]):
                action = guest.next_action()
                chosen = self.batch.default_actions(rows[own]) if action is None else action
                scatter(actions, own, chosen)
        return actions

    def _show(self, result: dict[str, Any] | None) -> None:
        for guest in (guest for guest in self.guests if guest.is_watching):
            picture, seat = picture_url(self.batch.render("rgb_array", 0, self.names, guest.seat)), guest.seat
            text = (
                result
                and f"Game over: you are number {result['ranks'][seat]}, with a score of {result['scores'][seat]:g}"
            )
            guest.send({"type": "frame", "picture": picture, "result": text})
