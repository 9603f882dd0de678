"""A hosted seat, and the kind of guest that is another process."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Mapping
from typing import Any

from games.errors import InputError
from multiagent_envs.arena.hosting.wire import write_value
from multiagent_envs.core.actions import check_action
from multiagent_envs.core.batch import Step
from multiagent_envs.core.rows import Arrays, Role, Rows, take

Outbox = asyncio.Queue[dict[str, Any]]


class Guest:
    """A person or process that plays the first agent of a seat."""

    def __init__(self, seat: int, role: Role) -> None:
        self.seat, self.role, self.token = seat, role, secrets.token_urlsafe(16)
        self.outbox: Outbox | None = None  # while it is connected
        self.has_joined = self.is_ready = False
        self.seed: int | None = None  # the one that it asked for
        self.begin()

    def begin(self) -> None:
        """Starts a new game, which the guest plays if it has asked to."""
        self.is_playing, self.is_ready = self.is_ready, False
        self.has_agent = False
        self.slot: int | None = None  # while that agent lives
        self.action: Arrays = None
        self.faults: Counter[str] = Counter()

    def join(self, outbox: Outbox) -> None:
        self.outbox, self.has_joined = outbox, True

    def leave(self) -> None:
        self.outbox = None

    def send(self, message: dict[str, Any]) -> None:
        if self.outbox is not None:
            self.outbox.put_nowait(message)

    @property
    def is_present(self) -> bool:
        """Whether the next game has to wait until this guest is ready."""
        return self.outbox is not None

    @property
    def is_in_play(self) -> bool:
        return self.is_playing and (self.slot is not None or not self.has_agent)

    @property
    def is_watching(self) -> bool:
        """Whether it wants to see the rest of this game at a pace that a person can follow."""
        return False

    @property
    def owes_action(self) -> bool:
        raise NotImplementedError

    def holds_up(self, is_timed: bool) -> bool:
        """Whether the next step has to wait for this guest."""
        return self.owes_action and not is_timed

    def plays(self, role: Role) -> bool:
        return role.name == self.role.name

    def receive(self, steps: Mapping[str, Step]) -> None:
        """Finds its agent's row in a step, if it has one."""
        for rows, has_ended in zip(steps[self.role.name], (False, True), strict=True):
            is_own = (rows.slot == self.slot) if self.has_agent else rows.first & (rows.seat == self.seat)
            for place in is_own.nonzero()[0][:1]:
                self.has_agent, self.slot = True, None if has_ended else int(rows.slot[place])
                self._receive_row(rows[place : place + 1], has_ended)

    def next_action(self) -> Arrays:
        """Returns the guest's action for this step, or None if it has sent none."""
        action, self.action = self.action, None
        if action is None:
            self.faults["too slow" if self.is_playing and self.outbox is not None else "absent"] += 1
        return action

    def _receive_row(self, row: Rows, has_ended: bool) -> None:
        raise NotImplementedError


class Process(Guest):
    """A guest that speaks `RemoteEnv`'s protocol, in which each reset or action gets exactly one observation."""

    def begin(self) -> None:
        super().begin()
        self._row: Rows | None = None  # the latest, until it has been sent
        self._asked: Rows | None = None
        self._has_ended, self._awaits_observation, self._reward, self._missed = False, self.is_playing, 0.0, 0

    @property
    def owes_action(self) -> bool:
        return self.is_owed_observation and not self._has_ended

    @property
    def is_owed_observation(self) -> bool:
        return self.is_playing and self._asked is not None

    def ask_to_play(self, seed: int | None) -> None:
        """Joins the next game. If the guest is still in a game, that one goes on without it."""
        self.is_ready, self.is_playing, self.seed = True, False, seed

    def leave(self) -> None:
        super().leave()
        self.is_ready = self.is_playing = False

    def answer(self, action: Any) -> None:
        if not self.is_playing or self._asked is None:
            raise InputError("no action is wanted now; send reset, and wait for an observation")
        self.action, self._asked = check_action(self.role, self._asked.agent[0], action), None
        if self._has_ended:
            self._awaits_observation = True
            self._send_observation()

    def next_action(self) -> Arrays:
        if self.action is None:
            self._missed += 1
        else:
            self._awaits_observation, self._row = True, None
        return super().next_action()

    def pending_mask(self) -> dict[str, Any]:
        return {} if self._asked is None else {"action_mask": write_value(take(self._asked.action_mask, 0))}

    def _receive_row(self, row: Rows, has_ended: bool) -> None:
        self._row, self._has_ended, self._reward = row, has_ended, self._reward + float(row.reward[0])
        self._send_observation()

    def _send_observation(self) -> None:
        row = self._row
        if not (self._awaits_observation and self.is_playing and row is not None):
            return
        is_cut, info = bool(row.truncated[0]), {name: column.item(0) for name, column in row.info.items()}
        self.send(
            {
                "type": "observation",
                "obs": write_value(take(row.obs, 0)),
                "action_mask": write_value(take(row.action_mask, 0)),
                "reward": self._reward,
                "terminated": self._has_ended and not is_cut,
                "truncated": is_cut,
                "info": info | {"missed_steps": self._missed},
            }
        )
        self._asked = None if self._has_ended else row
        self._awaits_observation, self._reward, self._missed = False, 0.0, 0
