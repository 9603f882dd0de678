"""RLlib's PPO, fed whole arrays. Batch sizes count agent steps."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils import metrics as keys

from games.errors import InputError, known
from multiagent_envs.core.device.memory import memory_for
from multiagent_envs.core.rows import Arrays, concatenate, take
from multiagent_envs.learning.gradients import Gradients
from multiagent_envs.learning.ppo import standardise
from multiagent_envs.learning.rllib.learner import BatchedLearner
from multiagent_envs.learning.rllib.ray_setup import start_ray
from multiagent_envs.learning.rllib.runner import BatchedRunner, is_built_in
from multiagent_envs.learning.rllib.workers import mean_gradients, weights_of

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
        self.games_device = "cpu"
        self.runners_learn = False  # if true, the remote runners are workers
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

    def can_graph(self, module: Any) -> bool:
        """Whether a CUDA graph can hold a gradient step. Sequences vary in shape, and a user's module may too."""
        return self.games_device == "cuda" and is_built_in(module) and not module.is_stateful()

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
        with memory_for("num_games, batch_size or minibatch_size"):
            if self.config.runners_learn:
                self._learn_on_workers()
            else:
                self._sample_and_learn()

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

    def _sample_and_learn(self) -> None:
        with self.metrics.log_time((keys.TIMERS, keys.ENV_RUNNER_SAMPLING_TIMER)):
            columns = self._sample()
        if not columns:
            return
        with self.metrics.log_time((keys.TIMERS, keys.LEARNER_UPDATE_TIMER)):
            self._learn(columns)
        with self.metrics.log_time((keys.TIMERS, keys.SYNCH_WORKER_WEIGHTS_TIMER)):
            self.env_runner_group.sync_weights(from_worker_or_learner_group=self.learner_group, inference_only=True)

    def _learn_on_workers(self) -> None:
        learner = self.learner_group._learner
        modules = {
            policy: module for policy, module in learner.module.items() if learner.should_module_be_updated(policy)
        }
        settings = {policy: learner.loss_settings(policy) for policy in modules}
        ask = partial(self.env_runner_group.foreach_env_runner, local_env_runner=False)
        with self.metrics.log_time((keys.TIMERS, keys.ENV_RUNNER_SAMPLING_TIMER)):
            starts = ask("start_learning", kwargs={"weights": weights_of(learner.module), "settings": settings})
        self.metrics.aggregate([metrics for metrics, _ in starts], key=keys.ENV_RUNNER_RESULTS)

        def steps() -> Iterator[dict[str, Gradients]]:
            answers = [answer for _, answer in starts]
            while any(answers):
                yield mean_gradients(answers, modules)
                answers = ask("next_gradients", kwargs={"weights": weights_of(modules)})

        with self.metrics.log_time((keys.TIMERS, keys.LEARNER_UPDATE_TIMER)):
            self.metrics.aggregate([learner.learn_from(steps(), self._timesteps())], key=keys.LEARNER_RESULTS)
        self.env_runner.module.set_state(learner.module.get_state())

    def _timesteps(self) -> dict[str, Any]:
        key = keys.NUM_ENV_STEPS_SAMPLED_LIFETIME
        return {key: self.metrics.peek((keys.ENV_RUNNER_RESULTS, key), default=0)}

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
            columns[policy] = dict(standardise(rows))
            if self.config.num_learners > 1:  # each learner takes consecutive rows
                columns[policy] = take(columns[policy], np.random.permutation(len(rows["advantages"])))
        batches = {policy: SampleBatch(rows) for policy, rows in columns.items()}
        results = self.learner_group.update(
            batch=MultiAgentBatch(batches, max(map(len, batches.values()))),
            timesteps=self._timesteps(),
            **{name: getattr(self.config, name) for name in _LOOP_SETTINGS if self.config.num_learners > 1},
        )
        self.metrics.aggregate(results, key=keys.LEARNER_RESULTS)
