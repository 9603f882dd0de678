"""One hosted seat: the observations sent to its guest, and the actions received."""

import asyncio
import secrets
from collections import Counter
from typing import Any

from games.errors import InputError
from multiagent_envs.arena.hosting.wire import write_value
from multiagent_envs.core.actions import check_actions, stack_actions
from multiagent_envs.core.rows import Arrays, Role, Rows, take

MAX_UNSENT = 64  # past this, a watcher that does not read gets no more pictures until it does


class Guest:
    """A person or process that plays the first agent of a seat. Each reset or action gets exactly one observation."""

    def __init__(self, seat: int, role: Role) -> None:
        self.seat, self.role, self.token = seat, role, secrets.token_urlsafe(16)
        self.outbox: asyncio.Queue[dict[str, Any]] | None = None  # while it is connected
        self.has_joined = self.is_ready = self.is_playing = self.is_watching = False
        self.seed: int | None = None
        self.begin()

    def begin(self) -> None:
        """Starts a new game, which the guest plays if it has asked to."""
        self.is_playing, self.is_ready = self.is_ready, False
        self.has_agent = False
        self.slot: int | None = None  # while that agent lives
        self.action: Arrays = None
        self.faults: Counter[str] = Counter()
        self._row: Rows | None = None  # the latest, until it has been sent
        self._asked: Rows | None = None
        self._has_ended, self._awaits_observation, self._reward, self._missed = False, self.is_playing, 0.0, 0

    @property
    def owes_action(self) -> bool:
        return self.is_playing and self._asked is not None and not self._has_ended

    @property
    def is_owed_observation(self) -> bool:
        return self.is_playing and self._asked is not None and not self.is_watching

    def ask_to_play(self, seed: int | None) -> None:
        """Joins the next game. If the guest is still in a game, that one goes on without it."""
        self.is_ready, self.is_playing, self.seed = True, False, seed

    def leave(self) -> None:
        self.outbox, self.is_ready, self.is_playing, self.is_watching = None, False, False, False

    def receive_row(self, row: Rows, has_ended: bool) -> None:
        self._row, self._has_ended, self._reward = row, has_ended, self._reward + float(row.reward[0])
        self._send_observation()

    def answer(self, action: Any) -> None:
        if not self.is_playing or self._asked is None:
            raise InputError("no action is wanted now; send reset, and wait for an observation")
        agent = self.role.agent_id(self._asked.agent[0])
        checked = check_actions(self.role, self._asked.table, stack_actions(self.role, [agent], [action]))
        self.action, self._asked = checked, None
        if self._has_ended:
            self._awaits_observation = True
            self._send_observation()

    def next_action(self) -> Arrays:
        """Returns the guest's action for this step, or None if it has sent none."""
        action, self.action = self.action, None
        if action is not None:
            self._awaits_observation, self._row = True, None
        else:
            self._missed += 1
            self.faults["too slow" if self.is_playing else "absent"] += 1
        return action

    def pending_mask(self) -> dict[str, Any]:
        return {} if self._asked is None else {"action_mask": write_value(take(self._asked.action_mask, 0))}

    def send(self, message: dict[str, Any]) -> None:
        if self.outbox is not None and (message["type"] != "frame" or self.outbox.qsize() < MAX_UNSENT):
            self.outbox.put_nowait(message)

    def _send_observation(self) -> None:
        row = self._row
        if not (self._awaits_observation and self.is_playing and row is not None):
            return
        is_cut, info = bool(row.truncated[0]), {name: column.item(0) for name, column in row.info.items()}
        seen = {"obs": write_value(take(row.obs, 0)), "action_mask": write_value(take(row.action_mask, 0))}
        flags = {"terminated": self._has_ended and not is_cut, "truncated": is_cut}
        self.send(
            {
                "type": "observation",
                **seen,
                "reward": self._reward,
                **flags,
                "info": info | {"missed_steps": self._missed},
            }
        )
        self._asked, self._awaits_observation, self._reward, self._missed = (
            None if self._has_ended else row,
            False,
            0.0,
            0,
        )
