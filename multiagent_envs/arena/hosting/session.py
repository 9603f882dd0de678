"""The games of a hosted match, one after another."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from games.compiler.randomness import child_seed
from games.errors import InputError
from multiagent_envs.arena.hosting.guest import Guest, Process
from multiagent_envs.arena.hosting.person import Person
from multiagent_envs.arena.hosting.view import picture_for, view_for
from multiagent_envs.arena.match import Lineup, ask_all
from multiagent_envs.arena.pages.narration import overrides
from multiagent_envs.arena.recording import unwrapped
from multiagent_envs.core.batch import Step
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Arrays, Rows, map_arrays, scatter
from multiagent_envs.wrappers.option import HIGH

HUMAN, REMOTE = GUESTS = ("human", "remote")
GRACE_SECONDS = 60.0  # for which the other guests wait for a person who has lost the connection
COUNTDOWN = 3  # seconds before the clock starts for several people


class Session:
    """A hosted match. A game starts when every guest has joined once, and all who are present are ready.

    Without a `tick`, each step waits for every guest. With one, the game steps that often and a late guest plays the
    default action; but the clock waits for a person's first move, and stops while their page is away. The game's
    evaluation opponent plays the other agents of a guest's seat. `games` is how many to play, or None for no limit.
    """

    def __init__(
        self,
        env: str,
        players: Sequence[str],
        tick: float | None,
        seed: int,
        options: dict[str, Any],
        games: int | None = None,
    ) -> None:
        if tick is not None and not 0 < tick <= 3600:
            raise InputError(f"tick is {tick}; it must be above 0 seconds, and at most 3,600")
        self.env, self._tick, self._seed, self._games, self.is_timed = env, tick, seed, games, tick is not None
        self._lineup = _lineup_for(env, players, options)
        self.batch = self._lineup.entry.make_batch(1, autoreset=False, **self._lineup.options.given())
        sides = self.batch.team_of_seat.tolist()
        if players[-1] == HUMAN and len(players) <= max(sides):  # nobody means one person to fill several seats
            entry = self._lineup.entry
            players = [*players, "baseline" if "baseline" in entry.bot_names and not options else entry.yardstick]
            self._lineup = _lineup_for(env, players, options)
        self.names = [players[min(side, len(players) - 1)] for side in sides]
        self._low_roles = [role for role in self.batch.roles.values() if role.is_low_level]
        self.guests = [self._new_guest(seat, name == HUMAN) for seat, name in enumerate(self.names) if name in GUESTS]
        if not self.guests:
            raise InputError(f"give at least one of {' and '.join(GUESTS)} as a player; without a guest, use evaluate")
        self.is_described = overrides(type(unwrapped(self.batch)), "describe_snapshot")
        self.results: list[dict[str, Any]] = []
        self.steps: int | None = None  # of the current game
        self.deciding_seats: set[int] = set()
        self.countdown = 0
        self._changed = asyncio.Event()
        self._seat_players(0)  # so that a player that cannot play is an error now, and the first step is warm
        self.batch.step(
            {role: self._play(step.decisions) for role, step in self.batch.reset().items() if len(step.decisions)}
        )

    @property
    def is_over(self) -> bool:
        return len(self.results) == self._games

    @property
    def people(self) -> list[Person]:
        return [guest for guest in self.guests if isinstance(guest, Person)]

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

    def reseat(self, guest: Guest, is_person: bool) -> Guest:
        """Returns the seat's guest as the kind that is connecting, since any seat takes a browser or a process."""
        if isinstance(guest, Person) == is_person:
            return guest
        other = self.guests[self.guests.index(guest)] = self._new_guest(guest.seat, is_person)
        other.token, other.has_agent, other.slot, other.faults = guest.token, guest.has_agent, guest.slot, guest.faults
        if isinstance(other, Person) and (self.results or self.steps is not None):
            other.narrator.follow(picture_for(self, other.seat))
        return other

    def notify(self) -> None:
        """Takes in a change among the guests: it wakes the game, and brings every page up to date."""
        for person in self.people:
            is_overdue = person.left_at is not None and time.monotonic() - person.left_at >= GRACE_SECONDS
            person.is_given_up |= is_overdue and any(guest.outbox is not None for guest in self.guests)
        self._changed.set()
        for person in (person for person in self.people if person.outbox is not None):
            person.send(view_for(self, person))

    def notify_after_grace(self) -> None:
        asyncio.get_running_loop().call_later(GRACE_SECONDS + 0.1, self.notify)

    async def until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self._changed.clear()
            await self._changed.wait()

    async def run(self, on_result: Callable[[dict[str, Any]], None]) -> None:
        while not self.is_over:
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
            self.notify()

    def _new_guest(self, seat: int, is_person: bool) -> Guest:
        role = list(self.batch.roles.values())[seat * self.batch.seats_are_roles]
        low_roles = self._low_roles if role.name == HIGH else []
        return Person(seat, role, low_roles, self.is_timed) if is_person else Process(seat, role)

    def _can_start(self) -> bool:
        here = [guest for guest in self.guests if guest.is_present]
        return bool(here) and all(guest.has_joined for guest in self.guests) and all(guest.is_ready for guest in here)

    def _seat_players(self, seed: int) -> None:
        self.batch.seed(seed)
        self._players = [
            loaded.seat_at(self.batch, child_seed(seed, index))
            for index, loaded in enumerate(self._lineup.loaded_players)
        ]

    async def _play_game(self, seed: int) -> None:
        self._seat_players(seed)
        for guest in self.guests:
            guest.begin()
        steps, self.steps = self.batch.reset(), 0
        while deciding := self._hand_out(steps):
            due = time.monotonic() + self._pace(deciding)
            actions = await asyncio.to_thread(lambda: {rows.role.name: self._play(rows) for rows in deciding})
            await self._wait_for_guests(due)
            steps = self.batch.step(
                {rows.role.name: self._with_guests(rows, actions[rows.role.name]) for rows in deciding}
            )
            self.steps += self.batch.took_time
        for player in self._players:
            player.finish()

    def _hand_out(self, steps: dict[str, Step]) -> list[Rows]:
        """Gives each guest its row and each page its view, and returns the decisions."""
        deciding = [step.decisions for step in steps.values() if len(step.decisions)]
        self.deciding_seats = {seat for rows in deciding for seat in np.unique(rows.seat).tolist()}
        for person in self.people if self.batch.took_time else ():
            person.narrator.follow(picture_for(self, person.seat))
        for guest in self.guests:
            guest.receive(steps)
        if deciding and not self._is_unattended():
            self.notify()
        return deciding

    def _pace(self, deciding: Sequence[Rows]) -> float:
        """Returns the least time that this step should take."""
        is_choosing = bool(self._low_roles) and all(rows.role.name == HIGH for rows in deciding)
        if is_choosing and all(isinstance(guest, Person) for guest in self.guests):
            return 0  # the board stands still meanwhile
        onlookers = [person for person in self.people if person.is_watching and person.asked is None]
        return self._tick or max((person.narrator.picture.seconds for person in onlookers), default=0)

    async def _wait_for_guests(self, due: float) -> None:
        while True:
            was_stopped = self.is_timed and not self._may_step()
            await self.until(self._may_step)
            if was_stopped and sum(person.is_in_play and person.is_present for person in self.people) > 1:
                await self._count_down()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.until(self._is_unattended), max(due - time.monotonic(), 0))
            if self._may_step():
                return

    async def _count_down(self) -> None:
        """Warns those who made their first move a while ago that the clock is about to start."""
        for left in range(COUNTDOWN, -1, -1):
            self.countdown = left
            self.notify()
            await asyncio.sleep(min(left, 1))

    def _may_step(self) -> bool:
        return not any(guest.holds_up(self.is_timed) for guest in self.guests)

    def _is_unattended(self) -> bool:
        """A game that no guest plays or watches is played out at once."""
        return not any(guest.is_watching or (guest.is_in_play and guest.is_present) for guest in self.guests)

    def _play(self, rows: Rows) -> Arrays:
        return ask_all(rows, self._players, self._lineup.loaded_of_place[rows.seat]).actions

    def _with_guests(self, rows: Rows, actions: Arrays) -> Arrays:
        actions = map_arrays(np.array, actions)
        for guest in (guest for guest in self.guests if guest.plays(rows.role)):
            if len(own := (rows.slot == guest.slot).nonzero()[0]):
                action = guest.next_action()
                chosen = self.batch.default_actions(rows[own]) if action is None else action
                scatter(actions, own, chosen)
        return actions


def _lineup_for(env: str, players: Sequence[str], options: dict[str, Any]) -> Lineup:
    return Lineup(env, [lookup(env).yardstick if player in GUESTS else player for player in players], **options)
