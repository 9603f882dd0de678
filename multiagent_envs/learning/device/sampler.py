"""Plays a batch on a GPU with the policies being trained. Between its first step and its last, the host never waits.

A finished game stands still for one step before it restarts. So each seat has at most one row a step, and one pass
through a network serves both the agents that act and those that a time limit cut short.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from games.ledger import ACTING, ENDED
from multiagent_envs.core.device.batch import DeviceBatch
from multiagent_envs.learning.device.graphs import Graphed
from multiagent_envs.learning.device.opponents import DeviceOpponentPool
from multiagent_envs.learning.device.rollout import DeviceRollout
from multiagent_envs.learning.device.seats import Seats
from multiagent_envs.learning.distribution import ActionHead
from multiagent_envs.learning.episodes import EpisodeTally
from multiagent_envs.learning.opponent_pool import LEARNER
from multiagent_envs.learning.sampler import Learning, Sample, choose, estimate_values

SPARE_STEPS = 4  # a rollout has room for this many times the steps that it would take if every seat always acted


class DeviceSampler:
    """As `Sampler`. A rollout's length is fixed before it starts, from the last one's actions a step."""

    def __init__(
        self,
        batch: DeviceBatch,
        policies: Mapping[str, Learning],
        policy_for: Callable[[str], str],
        opponent_pool: DeviceOpponentPool,
        agent_steps: int,
        uses_graphs: bool = True,
    ) -> None:
        self.batch, self.opponent_pool, self._core, self._uses_graphs = batch, opponent_pool, batch.core, uses_graphs
        self._actions_a_step: float = batch.num_games * batch.num_seats
        self._most_steps = SPARE_STEPS * math.ceil(agent_steps / self._actions_a_step)
        by_seat = [policy_for(batch.core.role.agent_id(seat)) for seat in range(batch.num_seats)]
        self._lanes = {
            policy: _Lane(
                batch, policies[policy], [seat for seat, its in enumerate(by_seat) if its == policy], self._most_steps
            )
            for policy in dict.fromkeys(by_seat)
        }
        has_global_critic = any(policies[policy].has_global_critic for policy in self._lanes)
        self._read_state = batch.core.global_state_reader() if has_global_critic else None
        self.episodes = EpisodeTally(0, self._lanes)
        self._step = torch.ones(1, dtype=torch.int64, device=batch.device)
        # For each game: its episode's length and each policy's return, now and at the steps where an episode ended.
        self._episode = batch.core.driver.zeros(torch.float64, 1 + len(self._lanes))
        self._ended_episodes = self._episode.new_zeros(self._most_steps + 1, *self._episode.shape)
        self._graphed_for: Any = None
        batch.start()
        self._observe()

    @torch.no_grad()
    def sample(self, agent_steps: int) -> Sample:
        """Play about this many actions. Games carry on from call to call."""
        steps = min(math.ceil(agent_steps / self._actions_a_step), self._most_steps)
        if (parts := (self.batch.options, self.opponent_pool.playing)) != self._graphed_for:
            self._graphed_for, self._play = parts, Graphed(self._play_step) if self._uses_graphs else self._play_step
        self._step.fill_(1)
        for _ in range(steps):
            self._play()
        acting, ended = self._learners_rows()
        for lane in self._lanes.values():
            lane.add_results(self._step, acting, ended, self._states)
        taken = Counter({policy: lane.collect_count() for policy, lane in self._lanes.items()})
        self._actions_a_step = max(taken.total() / steps, 1)
        episodes = self._ended_episodes[1 : steps + 1]
        lengths, *returns = episodes[episodes[..., 0] > 0].T.cpu().numpy()
        self.episodes.add_episodes(lengths, dict(zip(self._lanes, returns, strict=True)))
        columns = {policy: rows for policy, lane in self._lanes.items() if (rows := lane.rollout.cut(steps + 2))}
        return Sample(columns, steps * self.batch.num_games, taken)

    def _play_step(self) -> None:
        core, (acting, ended) = self._core, self._learners_rows()
        for place, lane in enumerate(self._lanes.values(), 1):
            self._episode[:, place] += lane.act(self._step, acting, ended, self._states)
        self.opponent_pool.act(core.status == ACTING)
        restarting = core.finished.clone()
        self._ended_episodes.index_copy_(0, self._step, (self._episode * restarting[:, None])[None])
        self._episode[:, 0] += 1
        self._episode.masked_fill_(restarting[:, None], 0)
        self.opponent_pool.reseat(restarting)
        core.step()
        core.reset(restarting)
        self._observe()
        self._step += 1

    def _learners_rows(self) -> tuple[Tensor, Tensor]:
        is_learner = self.opponent_pool.player_of_seat == LEARNER
        return is_learner & (self._core.status == ACTING), is_learner & (self._core.status == ENDED)

    def _observe(self) -> None:
        status = self._core.status
        self.batch.view.observe((status == ACTING) | (status == ENDED) & self._core.columns["truncated"])
        self._states = self._read_state and self._read_state()


class _Lane:
    """Acts for one policy, and records its rollout. `acting` and `ended` are the learner's, by [game, slot]."""

    def __init__(self, batch: DeviceBatch, learning: Learning, seats: list[int], most_steps: int) -> None:
        self._batch, self._learning, self._module = batch, learning, learning.module
        self._seats = Seats(batch.core, seats, self._module.get_initial_state())
        self._head, self._count = ActionHead(batch.core.role.action_space), torch.zeros((), device=batch.device).long()
        self.rollout = DeviceRollout(batch.core.driver, len(seats), most_steps, learning.gamma, learning.lambda_)

    def act(self, step: Tensor, acting: Tensor, ended: Tensor, states: Tensor | None) -> Tensor:
        """Returns the rewards that the policy has just been paid in each game."""
        columns, acts = self._columns(states), self._seats.rows_of(acting)
        chosen, values, state = choose(self._module, columns)
        if state:
            self._seats.store(state, acts)
            columns |= self._seats.rows_of({name: self._batch.core.columns[name] for name in ("slot", "first")})
        entries = self._entries(values, acting, ended)
        self.rollout.add(step, entries | {"acted": acts}, columns | chosen)
        self._seats.play(self._head.fit(chosen["actions"]), acts)
        self._count += acts.sum()
        return entries["reward"].masked_fill(entries["is_blank"], 0).view(self._batch.num_games, -1).sum(1)

    def add_results(self, step: Tensor, acting: Tensor, ended: Tensor, states: Tensor | None) -> None:
        self.rollout.add(step, self._entries(estimate_values(self._module, self._columns(states)), acting, ended))

    def collect_count(self) -> int:
        count = int(self._count)
        self._count.zero_()
        return count

    def _entries(self, values: Tensor, acting: Tensor, ended: Tensor) -> dict[str, Tensor]:
        rows = self._batch.core.columns
        entries = self._seats.rows_of(
            {"reward": rows["reward"], "elapsed": rows["elapsed"], "is_blank": ~(acting | ended)}
        )
        return entries | {"value": values.masked_fill(self._seats.rows_of(ended & ~rows["truncated"]), 0)}

    def _columns(self, states: Tensor | None) -> dict[str, Any]:
        """Returns what the module reads."""
        columns: dict[str, Any] = {"obs": self._seats.observation(self._batch.view)}
        if states is not None and self._learning.has_global_critic:
            game, seat = (self._seats.rows_of(self._batch.core.columns[name]).long() for name in ("game", "seat"))
            columns |= {"global_state": states.flatten(1).index_select(0, game), "seat": seat}
        return columns | {"state_in": self._seats.recall()} if self._module.is_stateful() else columns
