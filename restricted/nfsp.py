"""Neural fictitious self-play: a Q-network keeps responding, and another learns the average of its responses."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Arrays, Role, Rows, map_arrays, merge, scatter, split, take
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.rollout import Rollout

ANTICIPATION = 0.1  # how often the responder's opponent also plays the best response
EXPLORATION = 0.1
TEMPERATURE = 0.1  # responses that are a little soft damp the cycles of fictitious play
TRACE_DECAY = 0.2
ROLLOUT_STEPS, MINIBATCH = 8192, 1024
RESERVOIR_ROWS, RESERVOIR_BYTES = 1 << 19, 1 << 30  # it keeps within both
RESPONSE_LR, AVERAGE_LR, FINAL_PASSES = 1e-2, 3e-3, 4


class NFSPSettings(NamedTuple):
    shape: NetworkOptions
    gamma: float
    is_per_seat: bool  # if false, a role's networks play both seats


def fictitious_self_play(batch: Batch[Any], settings: NFSPSettings, steps: int, seed: int) -> dict[str, list[Network]]:
    """Trains two seats for `steps` of the responder's steps. Returns the average strategy, by role and seat."""
    play = _SelfPlay(batch, settings, np.random.default_rng(seed))
    learners = [learner for by_seat in play.learners.values() for learner in by_seat]
    for _ in range(-(-steps // ROLLOUT_STEPS)):
        play.gather()
        for learner in learners:
            learner.respond()
            learner.imitate(ROLLOUT_STEPS // MINIBATCH // 2, lambda _: AVERAGE_LR)
    # The reservoir holds the true average, and the network lags behind it until these last passes.
    for learner in learners:
        learner.imitate(FINAL_PASSES * learner.reservoir.count // MINIBATCH + 1, lambda done: AVERAGE_LR * (1 - done))
    return {name: [learner.average.frozen_copy() for learner in by_seat] for name, by_seat in play.learners.items()}


class _Reservoir:
    """Keeps a uniform sample of all the rows that it has been given."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._size, self._rng, self._seen, self.count = size, rng, 0, 0
        self._columns: Any = None

    def add(self, columns: dict[str, Arrays]) -> None:
        if self._columns is None:
            self._columns = map_arrays(lambda column: np.zeros((self._size, *column.shape[1:]), column.dtype), columns)
        numbers = self._seen + np.arange(len(columns["actions"]))
        places = np.where(numbers < self._size, numbers, self._rng.integers(numbers + 1))
        kept = places < self._size
        scatter(self._columns, places[kept], take(columns, kept))
        self._seen += len(numbers)
        self.count = min(self._seen, self._size)

    def sample(self) -> Any:
        return to_tensors(take(self._columns, self._rng.integers(self.count, size=MINIBATCH)))


class _Learner:
    """The two networks of one role, or of one role in one seat."""

    def __init__(self, role: Role, num_games: int, settings: NFSPSettings, rng: np.random.Generator) -> None:
        self._rng, self.reservoir = rng, _Reservoir(min(RESERVOIR_ROWS, RESERVOIR_BYTES // role.row_bytes + 1), rng)
        self.average, self._response = (
            Network(role.observation_space, role.action_space, settings.shape) for _ in range(2)
        )
        self._optimizers = [
            torch.optim.Adam(net.parameters(), RESPONSE_LR, fused=True) for net in (self._response, self.average)
        ]
        self.rollout = Rollout(num_games * role.slots, settings.gamma, TRACE_DECAY)

    def act(self, rows: Rows, responds: NDArray[np.bool_]) -> NDArray[np.int64]:
        actions = np.zeros(len(rows), np.int64)
        if not responds.all():
            actions[~responds] = self.average.head.from_logits(_outputs(self.average, rows[~responds])).sample()
        if responds.any():
            actions[responds] = self._explore(rows[responds])
        return actions

    def values(self, rows: Rows) -> NDArray[Any]:
        return _outputs(self._response, rows).numpy()

    def respond(self) -> None:
        """Fits the Q-network to the Q(lambda) targets of the latest rollout."""
        if (columns := self.rollout.cut()) is None:
            return
        columns = to_tensors(columns)
        for index in torch.randperm(len(columns["actions"])).split(MINIBATCH):
            part = map_arrays(lambda column, index=index: column[index], columns)
            values = self._response.action(self._response.embed(part["obs"])).gather(1, part["actions"][:, None])[:, 0]
            _descend(self._optimizers[0], (values - part["value_targets"]).square().mean())

    def imitate(self, steps: int, rate: Callable[[float], float]) -> None:
        for step in range(steps if self.reservoir.count else 0):
            part, self._optimizers[1].param_groups[0]["lr"] = self.reservoir.sample(), rate(step / steps)
            logits = self.average(part["obs"])
            _descend(self._optimizers[1], -self.average.head.from_logits(logits).logp(part["actions"]).mean())

    def _explore(self, rows: Rows) -> NDArray[np.int64]:
        values, obs = self.values(rows), observation_of(rows)
        allowed: Any = rows.action_mask
        best = (values + TEMPERATURE * self._rng.gumbel(size=values.shape)).argmax(axis=1)
        anything = (self._rng.random(values.shape) + allowed).argmax(axis=1)
        actions = np.where(self._rng.random(len(rows)) < EXPLORATION, anything, best)
        self.rollout.add_actions(rows, values.max(axis=1), {"obs": obs, "actions": actions})
        self.reservoir.add({"obs": obs, "actions": best})
        return actions


class _SelfPlay:
    def __init__(self, batch: Batch[Any], settings: NFSPSettings, rng: np.random.Generator) -> None:
        self._batch, self._rng = batch, rng
        self.learners = {
            name: [_Learner(role, batch.num_games, settings, rng) for _ in range(1 + settings.is_per_seat)]
            for name, role in batch.roles.items()
        }
        self._responds = np.zeros((batch.num_games, 2), bool)
        self._choose_responders(np.ones(batch.num_games, bool))
        self._steps = batch.reset()

    @torch.no_grad()
    def gather(self) -> None:
        """Plays one rollout, and gives the responders' steps to their learners."""
        taken = 0
        while taken < ROLLOUT_STEPS:
            deciding = [step.decisions for step in self._steps.values() if len(step.decisions)]
            taken += sum(self._responds[rows.game, rows.seat].sum() for rows in deciding)
            self._steps = self._batch.step({rows.role.name: self._act(rows) for rows in deciding})
            for step in self._steps.values():
                for learner, rows in self._responders(step.endings):
                    learner.rollout.add_results(rows, np.zeros(len(rows)))
            self._choose_responders(self._batch.finished)
        for step in self._steps.values():
            for learner, rows in self._responders(step.decisions):
                learner.rollout.add_results(rows, learner.values(rows).max(axis=1))

    def _act(self, rows: Rows) -> Arrays:
        shares = self._share(rows)
        actions = [learner.act(part, self._responds[part.game, part.seat]) for learner, part, _ in shares]
        return merge(actions, [places for *_, places in shares])

    def _responders(self, rows: Rows) -> Iterator[tuple[_Learner, Rows]]:
        return ((learner, part) for learner, part, _ in self._share(rows[self._responds[rows.game, rows.seat]]))

    def _share(self, rows: Rows) -> list[tuple[_Learner, Rows, NDArray[np.intp]]]:
        learners = self.learners[rows.role.name]
        return split(rows, learners, rows.seat % len(learners))

    def _choose_responders(self, games: NDArray[np.bool_]) -> None:
        count = int(games.sum())
        seats = self._rng.integers(2, size=(count, 1))
        self._responds[games] = (np.arange(2) == seats) | (self._rng.random((count, 1)) < ANTICIPATION)


def _outputs(network: Network, rows: Rows) -> torch.Tensor:
    return network(to_tensors(observation_of(rows)))


def _descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
