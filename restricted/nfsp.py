"""Neural fictitious self-play: a Q-network keeps responding, and another learns the average of its responses."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray

from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Arrays, Rows, map_arrays, scatter, take
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.rollout import Rollout

ANTICIPATION = 0.1  # how often the responder's opponent also plays the best response
EXPLORATION = 0.1
TEMPERATURE = 0.1  # responses that are a little soft damp the cycles of fictitious play
TRACE_DECAY = 0.2
FREQUENCIES = (1 / 16, 1 / 4, 1)
ROLLOUT_STEPS, MINIBATCH, RESERVOIR = 8192, 1024, 1 << 19
RESPONSE_LR, AVERAGE_LR, FINAL_PASSES = 1e-2, 3e-3, 4


def fictitious_self_play(batch: Batch[Any], shape: NetworkOptions, steps: int, seed: int) -> Network:
    """Train on a two-seat game with one role for `steps` of the responder's steps, and return the average strategy."""
    play = _SelfPlay(batch, shape, np.random.default_rng(seed))
    for _ in range(-(-steps // ROLLOUT_STEPS)):
        play.respond(play.gather())
        play.imitate(ROLLOUT_STEPS // MINIBATCH // 2, lambda _: AVERAGE_LR)
    # The reservoir holds the true average, and the network lags behind it until these last passes.
    play.imitate(FINAL_PASSES * play.reservoir.count // MINIBATCH + 1, lambda done: AVERAGE_LR * (1 - done))
    return play.average.frozen_copy()


class _Reservoir:
    """Keeps a uniform sample of all the rows that it has been given."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._seen, self.count = rng, 0, 0
        self._columns: Any = None

    def add(self, columns: dict[str, Arrays]) -> None:
        if self._columns is None:
            self._columns = map_arrays(lambda column: np.zeros((RESERVOIR, *column.shape[1:]), column.dtype), columns)
        numbers = self._seen + np.arange(len(columns["actions"]))
        places = np.where(numbers < RESERVOIR, numbers, self._rng.integers(numbers + 1))
        kept = places < RESERVOIR
        scatter(self._columns, places[kept], take(columns, kept))
        self._seen += len(numbers)
        self.count = min(self._seen, RESERVOIR)

    def sample(self) -> Any:
        return to_tensors(take(self._columns, self._rng.integers(self.count, size=MINIBATCH)))


class _FourierFeatures(torch.nn.Module):
    """Given coordinates of a wide range, an MLP alone learns only their broadest trend."""

    def __init__(self, space: spaces.Box) -> None:
        super().__init__()

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        angles = torch.cat([values.flatten(1) * frequency for frequency in FREQUENCIES], 1)
        return torch.cat([angles.sin(), angles.cos()], 1)


class _SelfPlay:
    def __init__(self, batch: Batch[Any], shape: NetworkOptions, rng: np.random.Generator) -> None:
        (role,) = batch.roles.values()
        self._batch, self._rng, self._role, self.reservoir = batch, rng, role.name, _Reservoir(rng)
        self.average = Network(role.observation_space, role.action_space, shape)
        if isinstance(role.observation_space, spaces.Box) and role.observation_space.high.max() > 1:
            shape = NetworkOptions(network=_FourierFeatures, hidden=shape.hidden)
        self._response = Network(role.observation_space, role.action_space, shape)
        self._optimizers = [
            torch.optim.Adam(net.parameters(), RESPONSE_LR, fused=True) for net in (self._response, self.average)
        ]
        self._rollout = Rollout(batch.num_games * role.slots, 1.0, TRACE_DECAY)
        self._responds = np.zeros((batch.num_games, 2), bool)
        self._choose_responders(np.ones(batch.num_games, bool))
        self._rows = batch.reset()[role.name].decisions

    @torch.no_grad()
    def gather(self) -> Any:
        """Play one rollout, and return the responder's steps with their Q(lambda) targets."""
        taken = 0
        while taken < ROLLOUT_STEPS:
            rows, responds = self._rows, self._responds[self._rows.game, self._rows.seat]
            actions = np.zeros(len(rows), np.int64)
            if not responds.all():
                actions[~responds] = self.average.head.from_logits(_outputs(self.average, rows[~responds])).sample()
            if responds.any():
                actions[responds] = self._explore(rows[responds])
            self._rows, endings = self._batch.step({self._role: actions})[self._role]
            endings = endings[self._responds[endings.game, endings.seat]]
            self._rollout.add_results(endings, np.zeros(len(endings)))
            self._choose_responders(self._batch.finished)
            taken += responds.sum()
        waiting = self._rows[self._responds[self._rows.game, self._rows.seat]]
        if len(waiting):
            self._rollout.add_results(waiting, _outputs(self._response, waiting).numpy().max(axis=1))
        return self._rollout.cut()

    def respond(self, columns: Any) -> None:
        columns = to_tensors(columns)
        for index in torch.randperm(len(columns["actions"])).split(MINIBATCH):
            part = map_arrays(lambda column, index=index: column[index], columns)
            values = self._response.action(self._response.embed(part["obs"])).gather(1, part["actions"][:, None])[:, 0]
            _descend(self._optimizers[0], (values - part["value_targets"]).square().mean())

    def imitate(self, steps: int, rate: Callable[[float], float]) -> None:
        for step in range(steps):
            part, self._optimizers[1].param_groups[0]["lr"] = self.reservoir.sample(), rate(step / steps)
            logits = self.average(part["obs"])
            _descend(self._optimizers[1], -self.average.head.from_logits(logits).logp(part["actions"]).mean())

    def _explore(self, rows: Rows) -> NDArray[np.int64]:
        values, obs = _outputs(self._response, rows).numpy(), observation_of(rows)
        allowed: Any = rows.action_mask
        best = (values + TEMPERATURE * self._rng.gumbel(size=values.shape)).argmax(axis=1)
        anything = (self._rng.random(values.shape) + allowed).argmax(axis=1)
        actions = np.where(self._rng.random(len(rows)) < EXPLORATION, anything, best)
        self._rollout.add_actions(rows, values.max(axis=1), {"obs": obs, "actions": actions})
        self.reservoir.add({"obs": obs, "actions": best})
        return actions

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
