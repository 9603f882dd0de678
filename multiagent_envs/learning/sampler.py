"""Plays a batch with the policies being trained. Each policy makes one forward pass on each step."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from multiagent_envs.core.batch import Batch
from multiagent_envs.core.global_state import global_state
from multiagent_envs.core.rows import Arrays, Rows, concatenate, map_arrays, merge, split
from multiagent_envs.learning.distribution import ActionHead
from multiagent_envs.learning.episodes import EpisodeTally
from multiagent_envs.learning.memory import Memory, with_time_axis
from multiagent_envs.learning.network import observation_of, to_tensors
from multiagent_envs.learning.opponent_pool import LEARNER, OpponentPool
from multiagent_envs.learning.rollout import Rollout


class Learning(NamedTuple):
    """A policy that is being trained, and its discounts."""

    module: Any  # an RLlib module with a value function
    gamma: float
    lambda_: float

    @property
    def has_global_critic(self) -> bool:
        return getattr(self.module, "critic", None) is not None


class Sample(NamedTuple):
    columns: dict[str, dict[str, Arrays]]  # by policy
    env_steps: int
    agent_steps: Counter[str]  # by policy


class Sampler:
    def __init__(
        self,
        batch: Batch[Any],
        policies: Mapping[str, Learning],
        policy_for: Callable[[str], str],
        device: torch.device | None = None,
        opponent_pool: OpponentPool | None = None,
    ) -> None:
        """`policy_for` is asked once for each role and seat, as `role_SEAT`."""
        self.batch, self.opponent_pool = batch, opponent_pool or OpponentPool(batch, {})
        self._lanes: dict[str, list[_Lane]] = {}
        self._lane_of_seat: dict[str, NDArray[np.intp]] = {}
        for name, role in batch.roles.items():
            by_seat = [policy_for(role.agent_id(seat)) for seat in range(batch.num_seats)]
            used = list(dict.fromkeys(by_seat))
            head, slots = ActionHead(role.action_space), batch.num_games * role.slots
            self._lanes[name] = [_Lane(policy, policies[policy], head, slots, device) for policy in used]
            self._lane_of_seat[name] = np.array([used.index(policy) for policy in by_seat])
        self.episodes = EpisodeTally(batch.num_games, {lane.policy for lanes in self._lanes.values() for lane in lanes})
        self._central = [lane for lanes in self._lanes.values() for lane in lanes if lane.has_global_critic]
        self._global_state = global_state(batch) if self._central else None
        self._steps = batch.reset()
        self._show_global_state()

    @torch.no_grad()
    def sample(self, agent_steps: int) -> Sample:
        """Play until at least this many actions are taken. Games carry on from call to call."""
        taken: Counter[str] = Counter()
        env_steps = 0
        while taken.total() < agent_steps:
            deciding = {role: step.decisions for role, step in self._steps.items() if len(step.decisions)}
            self._steps = self.batch.step({role: self._act(rows, taken) for role, rows in deciding.items()})
            for step in self._steps.values():
                for lane, rows, _ in self._learners_share(step.endings):
                    lane.end(rows)
                    self.episodes.add_rewards(lane.policy, rows)
            # A finished game has been reset, so its truncated agents were valued in the state before the step.
            self._show_global_state()
            if self.batch.took_time:
                finished = self.batch.finished
                self.episodes.end_step(finished)
                self.opponent_pool.reseat(finished)
                env_steps += self.batch.num_games
        return Sample(self._cut(), env_steps, taken)

    def _show_global_state(self) -> None:
        if self._global_state:
            states = self._global_state.read().reshape(self.batch.num_games, -1)
            for lane in self._central:
                lane.global_states = states

    def _act(self, decisions: Rows, taken: Counter[str]) -> Arrays:
        shares = self._share(decisions)
        for lane, rows, _ in shares:
            if isinstance(lane, _Lane):
                taken[lane.policy] += len(rows)
                self.episodes.add_rewards(lane.policy, rows)
        return merge([player.act(rows) for player, rows, _ in shares], [places for *_, places in shares])

    def _cut(self) -> dict[str, dict[str, Arrays]]:
        for step in self._steps.values():
            for lane, rows, _ in self._learners_share(step.decisions):
                lane.rollout.add_results(rows, lane.values(rows))
        parts = defaultdict(list)
        for lanes in self._lanes.values():
            for lane in lanes:
                if columns := lane.rollout.cut():
                    parts[lane.policy].append(columns)
        return {policy: concatenate(columns) for policy, columns in parts.items()}

    def _share(self, rows: Rows) -> list[tuple[Any, Rows, NDArray[np.intp]]]:
        lanes = self._lanes[rows.role.name]
        owners = self._lane_of_seat[rows.role.name][rows.seat]
        if self.opponent_pool.players:
            opponents = self.opponent_pool.player_of_seat[rows.game, rows.seat]
            owners = np.where(opponents == LEARNER, owners, len(lanes) + opponents)
        return split(rows, [*lanes, *self.opponent_pool.players], owners)

    def _learners_share(self, rows: Rows) -> list[tuple["_Lane", Rows, NDArray[np.intp]]]:
        return [share for share in self._share(rows) if isinstance(share[0], _Lane)] if len(rows) else []


class _Lane:
    """Acts for one policy in one role, and records its rollout."""

    def __init__(self, policy: str, learning: Learning, head: ActionHead, slots: int, device: Any) -> None:
        self.policy, self._module, self._head, self._device = policy, learning.module, head, device
        self.rollout = Rollout(slots, learning.gamma, learning.lambda_)
        self._memory = Memory(self._module.get_initial_state(), device) if self._module.is_stateful() else None
        self.has_global_critic = learning.has_global_critic
        self.global_states: Any = None  # by game

    def act(self, rows: Rows) -> Arrays:
        columns = self._columns(rows)
        inputs = self._inputs(rows, columns)
        chosen, values, state = choose(self._module, inputs)
        columns |= map_arrays(_to_array, chosen)
        if self._memory:
            self._memory.store(rows, state)
            columns["state_in"] = map_arrays(_to_array, inputs["state_in"])
            columns["slot"], columns["first"] = rows.slot.copy(), rows.first.copy()
        self.rollout.add_actions(rows, _to_array(values), columns)
        return self._head.fit_to_space(chosen["actions"])

    def end(self, rows: Rows) -> None:
        values, cut_short = np.zeros(len(rows)), rows.truncated
        if cut_short.any():
            values[cut_short] = self.values(rows[cut_short])
        self.rollout.add_results(rows, values)

    def values(self, rows: Rows) -> NDArray[Any]:
        return _to_array(estimate_values(self._module, self._inputs(rows, self._columns(rows))))

    def _columns(self, rows: Rows) -> dict[str, Any]:
        """Returns what the module reads of these rows."""
        columns: dict[str, Any] = {"obs": observation_of(rows)}
        if self.has_global_critic:
            columns["global_state"], columns["seat"] = self.global_states[rows.game], rows.seat.astype(np.int64)
        return columns

    def _inputs(self, rows: Rows, columns: dict[str, Any]) -> dict[str, Any]:
        inputs = to_tensors(columns, self._device)
        return inputs | {"state_in": self._memory.recall(rows)} if self._memory else inputs


def choose(module: Any, inputs: dict[str, Any]) -> tuple[dict[str, Any], torch.Tensor, Any]:
    """Samples an action for each row. Returns the columns that PPO keeps of it, the values, and any recurrent state."""
    inputs = _for_one_step(inputs)
    outputs = module.forward_train(inputs)  # only the training pass returns the embeddings, which the value head needs
    values = module.compute_values(inputs, outputs.get("embeddings")).reshape(-1)
    logits = outputs["action_dist_inputs"].reshape(len(values), -1)
    distribution = module.get_exploration_action_dist_cls().from_logits(logits)
    actions = distribution.sample()
    columns = {"actions": actions, "action_logp": distribution.logp(actions), "action_dist_inputs": logits}
    return columns, values, outputs.get("state_out")


def estimate_values(module: Any, inputs: dict[str, Any]) -> torch.Tensor:
    return module.compute_values(_for_one_step(inputs)).reshape(-1)


def _for_one_step(inputs: dict[str, Any]) -> dict[str, Any]:
    """A recurrent module takes sequences."""
    return with_time_axis(inputs) | {"state_in": inputs["state_in"]} if "state_in" in inputs else inputs


def _to_array(tensor: torch.Tensor) -> NDArray[Any]:
    return tensor.cpu().numpy()
