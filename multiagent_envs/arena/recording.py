"""Recording a game while it is played, to make a replay of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.arena.replay_format import Decision, Frame, Header, Replay
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.registry import entry_of
from multiagent_envs.core.rows import Role
from multiagent_envs.wrappers.option import HIGH

MAX_ACTIONS_KEPT = 12  # of each decision, the likeliest


def record(lineup: Lineup, seed: int) -> Replay:
    """Plays one game and returns its replay."""
    match, recorder = Match(lineup, range(1), seed), Recorder(lineup, seed)
    for steps in match.play():
        recorder.watch(match, steps)
    return recorder.replay()


class Recorder:
    """Records the first game that it is shown.

    A seat's score is its return so far, unless the game keeps a running score of its own.
    """

    def __init__(self, lineup: Lineup, seed: int) -> None:
        self._lineup, self._seed, self._frames = lineup, seed, list[Frame]()
        self._returns = np.zeros(lineup.seats)
        self._is_over = self._is_choosing = False

    def watch(self, match: Match, steps: Mapping[str, Step]) -> None:
        """Takes each item of `match.play()`, and records game 0 until it ends."""
        if self._is_over:
            return
        batch = match.batch
        if self._frames:
            self._add_decisions(match)
        else:
            self._header = self._header_of(match)
        for rows in (rows for step in steps.values() for rows in step if not rows.role.is_low_level):
            np.add.at(self._returns, rows.seat[rows.game == 0], rows.reward[rows.game == 0])
        self._is_over = bool(batch.finished[0])
        if batch.took_time and not self._is_choosing:
            self._add_frame(batch)
        # In a hierarchy, a game stands still while its agents choose options, though other games may move.
        is_hierarchy = HIGH in steps and any(role.is_low_level for role in batch.roles.values())
        self._is_choosing = is_hierarchy and 0 in steps[HIGH].decisions.game

    def replay(self) -> Replay:
        return Replay(self._header, self._frames, self._is_over)

    def _header_of(self, match: Match) -> Header:
        base = unwrapped(match.batch)
        entry, has_snapshots = entry_of(base), type(base).snapshot is not Batch.snapshot
        return Header(
            env=self._lineup.entry.name,
            drawn_by=entry.name if entry and has_snapshots else None,
            options=match.options_in_use(),
            seed=self._seed,
            players=self._lineup.names,
        )

    def _add_frame(self, batch: Batch[Any]) -> None:
        state = unwrapped(batch).snapshot(0)
        scores = batch.outcome.score[0].tolist() if self._is_over else state.get("scores", self._returns.tolist())
        self._frames.append(Frame(state=state, scores=scores, causes=state.get("causes", [None] * batch.num_seats)))

    def _add_decisions(self, match: Match) -> None:
        """Adds to the last frame what the policies computed for it, for one agent of each seat and role."""
        for rows, probs, values in match.outputs:
            own = np.flatnonzero(rows.game == 0)
            for row in own[np.unique(rows.seat[own], return_index=True)[1]]:
                likeliest = sorted(np.argsort(-probs[row], kind="stable")[:MAX_ACTIONS_KEPT])
                named = {rows.role.action_name(action): round(float(probs[row, action]), 4) for action in likeliest}
                value = None if values is None else round(float(values[row]), 4)
                agent, played = rows.role.agent_id(rows.agent[row]), _action_played(match, rows.role, rows.slot[row])
                self._frames[-1].decisions.append(
                    Decision(seat=rows.seat[row], agent=agent, chances=named, value=value, played=played)
                )


def _action_played(match: Match, role: Role, slot: int) -> str | None:
    """Names the action that a policy's agent was given, unless the policy's actions are not the game's own."""
    for rows, actions in match.played:
        is_alike = rows.role.name == role.name or role.is_low_level
        is_alike &= (tuple(rows.role.action_names), rows.role.mask_size) == (tuple(role.action_names), role.mask_size)
        for place in np.flatnonzero(rows.slot == slot) if is_alike and role.mask_size else ():
            return role.action_name(int(actions[place]))
    return None


def unwrapped(batch: Any) -> Batch[Any]:
    """Returns the game's own batch, from inside any wrappers."""
    return unwrapped(batch.inner) if hasattr(batch, "inner") else batch
