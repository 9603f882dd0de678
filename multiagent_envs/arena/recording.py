"""Watching a game of a batch, to make a replay of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.arena.replay import Decision, Frame, Header, Replay
from multiagent_envs.core.batch import Batch, Step
from multiagent_envs.core.registry import entry_of
from multiagent_envs.players.protocol import PolicyOutput

MOST_CHANCES = 12  # the likeliest actions of a decision that are kept


def record(lineup: Lineup, seed: int) -> Replay:
    """The first game that an evaluation with this seed plays."""
    match = Match(lineup, range(1), seed)
    recorder = Recorder(match.batch, lineup.entry.name, lineup.names, seed)
    for steps in match.play():
        recorder.take_in(steps, match.outputs)
    return recorder.replay()


class Recorder:
    """For a batch of one game. A seat's score is its return so far, unless the game has a running score of its own."""

    def __init__(self, batch: Batch[Any], env: str, names: Sequence[str], seed: int | None) -> None:
        self._batch, self._drawn = batch, batch
        while hasattr(self._drawn, "inner"):
            self._drawn = self._drawn.inner
        entry, options = entry_of(self._drawn), batch.options.model_dump(mode="json")
        is_drawn = entry is not None and type(self._drawn).snapshot is not Batch.snapshot
        self._header = Header(
            env=env,
            drawn_by=entry.name if entry and is_drawn else None,
            options=options,
            seed=seed,
            players=list(names),
        )
        self.frames: list[Frame] = []
        self._returns, self._causes = np.zeros(batch.num_seats), list[str | None]([None] * batch.num_seats)

    def take_in(self, steps: Mapping[str, Step], outputs: Sequence[PolicyOutput] = ()) -> None:
        """`outputs` are those that led to this step."""
        if self.frames:
            self._note(outputs)
        for rows in (rows for step in steps.values() for rows in step if not rows.role.is_low_level):
            np.add.at(self._returns, rows.seat, rows.reward)
        if self._batch.took_time:
            state = self._drawn.snapshot(0)
            scores = (
                self._batch.outcome.score[0].tolist()
                if self._batch.finished[0]
                else state.get("scores", self._returns.tolist())
            )
            self.frames.append(Frame(state=state, scores=scores, causes=state.get("causes", self._causes)))

    def replay(self) -> Replay:
        return Replay(self._header, self.frames, True)

    def _note(self, outputs: Sequence[PolicyOutput]) -> None:
        """One agent for each seat and role."""
        decisions = self.frames[-1].decisions
        for rows, chances, values in outputs:
            for row in np.unique(rows.seat, return_index=True)[1]:
                likeliest = sorted(np.argsort(-chances[row], kind="stable")[:MOST_CHANCES])
                named = {rows.role.action_name(action): round(float(chances[row, action]), 4) for action in likeliest}
                value = None if values is None else round(float(values[row]), 4)
                decisions.append(
                    Decision(seat=rows.seat[row], agent=rows.role.agent_id(rows.agent[row]), chances=named, value=value)
                )
