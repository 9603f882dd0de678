"""RLlib's PPO, fed whole arrays. Batch sizes count agent steps."""

import math
from typing import Any, Self

import numpy as np
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils import metrics as keys

from games.errors import InputError, known
from multiagent_envs.core.rows import Arrays, concatenate, take
from multiagent_envs.learning.rllib.learner import BatchedLearner
from multiagent_envs.learning.rllib.ray_setup import start_ray
from multiagent_envs.learning.rllib.runner import BatchedRunner

_LOOP_SETTINGS = ("num_epochs", "minibatch_size", "shuffle_batch_per_epoch")


def _require_batched_ppo(*, algorithm: Any, **_: Any) -> None:
    if not isinstance(algorithm, BatchedPPO):
        algorithm.cleanup()
        raise InputError(
            f"stock {type(algorithm).__name__} would ignore the opponents and num_games of a batched config; "
            "write tune.run(config.algo_class, config=config), tune.Tuner(config.algo_class, param_space=config) "
            "or config.build_algo(), or use rllib_config for a stock algorithm"
        )


class BatchedPPOConfig(PPOConfig):
    def __init__(self, algo_class: Any = None) -> None:
        super().__init__(algo_class=algo_class or BatchedPPO)
        self.num_games = 256
        self.opponents: dict[str, float] = {}
        self.optimizer_kind = "adam"  # RLlib has an `optimizer` of its own
        self.env_runner_cls = BatchedRunner
        self.num_env_runners = 0
        self.log_sys_usage = False
        self.disable_env_checking = True  # RLlib's check plays masked actions, in an env that training never steps
        self.count_steps_by = "agent_steps"
        # The batched runner uses no connectors, so it has no state to share.
        self._dont_auto_sync_env_runner_states = True
        # Tune keeps a config's values but not its class, so the check has to travel as a value.
        self.callbacks_on_algorithm_init = _require_batched_ppo

    def batched(
        self, *, num_games: int | None = None, opponents: dict[str, float] | None = None, optimizer: str | None = None
    ) -> Self:
        """Set how many games each runner plays at once, against whom, and the optimiser: `adam` or `muon`."""
        self.num_games = self.num_games if num_games is None else num_games
        self.opponents = self.opponents if opponents is None else dict(opponents)
        self.optimizer_kind = known("optimizer", optimizer or self.optimizer_kind, ("adam", "muon"))
        return self

    def get_default_learner_class(self) -> type[BatchedLearner]:
        return BatchedLearner


class BatchedPPO(PPO):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        start_ray()
        super().__init__(*args, **kwargs)

    @classmethod
    def get_default_config(cls) -> BatchedPPOConfig:
        return BatchedPPOConfig()

    def training_step(self) -> None:
        with self.metrics.log_time((keys.TIMERS, keys.ENV_RUNNER_SAMPLING_TIMER)):
            columns = self._sample()
        if not columns:
            return
        with self.metrics.log_time((keys.TIMERS, keys.LEARNER_UPDATE_TIMER)):
            self._learn(columns)
        with self.metrics.log_time((keys.TIMERS, keys.SYNCH_WORKER_WEIGHTS_TIMER)):
            self.env_runner_group.sync_weights(from_worker_or_learner_group=self.learner_group, inference_only=True)

    def set_lr(self, lr: float) -> None:
        self.learner_group.foreach_learner(lambda learner: learner.set_lr(lr))

    def restore_from_path(self, *args: Any, **kwargs: Any) -> None:
        """Also sends the weights to remote runners. RLlib skips that while its initial weights are still in flight."""
        super().restore_from_path(*args, **kwargs)
        state = self.env_runner.get_state(components="rl_module")
        self.env_runner_group.foreach_env_runner(lambda runner: runner.set_state(state), local_env_runner=False)

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        iteration = self.iteration
        self.env_runner_group.foreach_env_runner(lambda runner: setattr(runner, "seed_offset", iteration))

    def _setup_logdir(self) -> None:
        """Only Tune needs a log folder. Elsewhere RLlib would leave an empty one in the user's home."""
        if self._storage:
            super()._setup_logdir()

    def _sample(self) -> dict[str, dict[str, Arrays]]:
        remote = self.env_runner_group.num_healthy_remote_workers()
        share = math.ceil(self.config.total_train_batch_size / max(remote, 1))
        results = self.env_runner_group.foreach_env_runner(
            lambda runner: runner.sample_arrays(share), local_env_runner=self.config.num_env_runners == 0
        )
        self.metrics.aggregate([metrics for _, metrics in results], key=keys.ENV_RUNNER_RESULTS)
        policies = dict.fromkeys(policy for columns, _ in results for policy in columns)
        return {policy: concatenate([part[policy] for part, _ in results if policy in part]) for policy in policies}

    def _learn(self, columns: dict[str, dict[str, Arrays]]) -> None:
        for policy, rows in columns.items():
            advantages = rows["advantages"]
            rows["advantages"] = (advantages - advantages.mean()) / max(advantages.std(), 1e-4)
            if self.config.num_learners > 1:  # each learner takes consecutive rows
                columns[policy] = take(rows, np.random.permutation(len(advantages)))
        batches = {policy: SampleBatch(rows) for policy, rows in columns.items()}
        sampled = self.metrics.peek((keys.ENV_RUNNER_RESULTS, keys.NUM_ENV_STEPS_SAMPLED_LIFETIME), default=0)
        results = self.learner_group.update(
            batch=MultiAgentBatch(batches, max(map(len, batches.values()))),
            timesteps={keys.NUM_ENV_STEPS_SAMPLED_LIFETIME: sampled},
            **{name: getattr(self.config, name) for name in _LOOP_SETTINGS if self.config.num_learners > 1},
        )
        self.metrics.aggregate(results, key=keys.LEARNER_RESULTS)
