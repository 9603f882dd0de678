"""The kind of guest that is a person with a browser."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from games.drawing.description import Card
from games.errors import InputError
from multiagent_envs.arena.hosting.controls import Controls
from multiagent_envs.arena.hosting.guest import Guest, Outbox
from multiagent_envs.arena.pages.narration import Narrator
from multiagent_envs.core.actions import check_action
from multiagent_envs.core.batch import Step
from multiagent_envs.core.rows import Arrays, Role, Rows

MOST_PRESSES = 4  # that wait for later steps
EARLY_SECONDS = 1.0  # without a clock, how long a key that was pressed before its step still counts


class Person(Guest):
    """A person stays in the game while their page is closed, so that they can come back to it.

    Where the seat's agent picks options, they also play the low agent of each option.
    """

    def __init__(self, seat: int, role: Role, low_roles: Sequence[Role], is_timed: bool) -> None:
        self.controls, self._low_roles, self._is_timed = Controls(role, low_roles), low_roles, is_timed
        self.left_at: float | None = None  # while the page is away
        self.is_given_up = False  # true once the others no longer wait for it to come back
        super().__init__(seat, role)

    def begin(self) -> None:
        super().begin()
        self.is_playing = self.holds_clock = True
        self.narrator, self.is_skipping, self.complaint, self.cause = Narrator(), False, "", ""
        self.asked: Rows | None = None  # this step's decision
        self.option: str | None = None  # the one that they last picked
        self._presses: deque[tuple[str, float]] = deque()

    def join(self, outbox: Outbox) -> None:
        self.is_ready |= not self.has_joined  # the first game may start, since it waits for their first move
        self.left_at, self.is_given_up, self.holds_clock = None, False, True
        super().join(outbox)

    def leave(self) -> None:
        super().leave()
        self.left_at, self.holds_clock = time.monotonic(), True
        self._presses.clear()

    def send(self, message: dict[str, Any]) -> None:
        """A view is whole, so it replaces any that a slow connection has not yet taken."""
        while message["type"] == "view" and self.outbox is not None and not self.outbox.empty():
            self.outbox.get_nowait()
        super().send(message)

    @property
    def card(self) -> Card | None:
        return next((card for card in self.narrator.picture.cards if card.seat == self.seat), None)

    @property
    def is_present(self) -> bool:
        return not self.is_given_up

    @property
    def is_in_play(self) -> bool:
        return super().is_in_play and not (self.card and self.card.fate)

    @property
    def is_watching(self) -> bool:
        return not self.is_skipping and not self.is_given_up

    @property
    def owes_action(self) -> bool:
        return self.asked is not None and self.action is None and not self.is_given_up

    @property
    def is_choosing(self) -> bool:
        """Whether this step asks them for an option."""
        return bool(self._low_roles) and self.asked is not None and not self.asked.role.is_low_level

    def holds_up(self, is_timed: bool) -> bool:
        return self.owes_action and (self.holds_clock or not is_timed)

    def plays(self, role: Role) -> bool:
        return super().plays(role) or (role.is_low_level and bool(self._low_roles))

    def allowed(self) -> dict[str, int]:
        """Returns the action behind each button that this step allows."""
        return {} if self.asked is None else self.controls.allowed(self.asked, self.card and self.card.heading)

    def press(self, name: str, is_repeat: bool) -> None:
        """Takes a button's name. On a board, one that comes early waits for its step; a held key never does."""
        if name in self.controls.options:
            self.option = name if not self.is_choosing or name in self.allowed() else self.option
            if not self.is_choosing:
                return
        may_wait = self.controls.has_arrows and len(self._presses) < (1 if is_repeat else MOST_PRESSES)
        is_surplus = is_repeat and (self.action is not None or not self.controls.has_arrows)
        if self.is_in_play and (self.owes_action or may_wait) and not is_surplus:
            self._presses.append((name, time.monotonic()))
            self._take_presses()

    def answer(self, action: Any) -> None:
        """Takes an action that was set with sliders, or typed."""
        if self.asked is None or not self.owes_action:
            return
        checked, mask = check_action(self.asked.role, self.asked.agent[0], action), self.asked.action_mask
        if mask is not None and not mask[0, checked[0]]:
            raise InputError(f"{checked[0]} is not allowed now")
        self.action, self.holds_clock, self.complaint = checked, False, ""

    def receive(self, steps: Mapping[str, Step]) -> None:
        self.asked, self.complaint = None, ""
        super().receive(steps)
        for rows in (steps[role.name].decisions for role in self._low_roles):
            if len(own := rows[rows.slot == self.slot]):
                self.asked, self.option = own, self.option or rows.role.name
        self._take_presses()

    def next_action(self) -> Arrays:
        if self.is_choosing and self.action is None:
            self._keep_option()
        return super().next_action()

    def _receive_row(self, row: Rows, has_ended: bool) -> None:
        self.asked = None if has_ended else row
        self.cause = row.info["cause"].item(0) or "" if "cause" in row.role.labels else ""

    def _take_presses(self) -> None:
        while self._presses and self.owes_action:
            (name, pressed_at), allowed = self._presses[0], self.allowed()
            is_stale = not self._is_timed and time.monotonic() - pressed_at > EARLY_SECONDS
            if self.is_choosing and name in self.controls.moves and not is_stale:
                self._keep_option()  # the move itself is for the next step
                return
            self._presses.popleft()
            if name in allowed and not is_stale:
                self.answer(allowed[name])

    def _keep_option(self) -> None:
        """Picks their last option again, or the first that is offered."""
        allowed = self.allowed()
        self.option = self.option if self.option in allowed else next(iter(allowed))
        self.action = check_action(self.role, 0, allowed[self.option])
