"""An RLlib runner that samples whole arrays from a batch."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.utils import metrics as keys

from games.compiler.randomness import child_seed
from games.errors import InputError, unknown
from multiagent_envs.adapters.rllib import RLlibEnv
from multiagent_envs.core.device.batch import make_device_batch
from multiagent_envs.core.device.memory import memory_for
from multiagent_envs.core.registry import entry_of
from multiagent_envs.core.rows import Arrays
from multiagent_envs.learning.device.opponents import DeviceOpponentPool
from multiagent_envs.learning.device.sampler import DeviceSampler
from multiagent_envs.learning.opponent_pool import OpponentPool
from multiagent_envs.learning.ppo import LossSettings
from multiagent_envs.learning.rllib.module import MaskedModule
from multiagent_envs.learning.rllib.workers import Weights, Worker
from multiagent_envs.learning.sampler import Learning, Sample, Sampler


class BatchedRunner(MultiAgentEnvRunner):
    """Training calls `sample_arrays`. The stock `sample` is left as it is, for RLlib's own evaluation."""

    seed_offset = 0  # so that a restored run does not play its first games again

    @cached_property
    def sampler(self) -> Sampler | DeviceSampler:
        env = self.env.envs[0].unwrapped
        entry = entry_of(env.batch) if isinstance(env, RLlibEnv) else None
        if entry is None or env.flat:
            raise InputError("the batched runner needs a registered environment of this suite, without flat=True")
        seed = (
            None
            if self.config.seed is None
            else child_seed(self.config.seed, (self.worker_index or 0) + (self.seed_offset << 16))
        )
        if self.config.num_learners == 0 and self.config.num_gpus_per_learner and not self.worker_index:
            self._device = self.config.local_gpu_idx  # it shares the learner's process, and so its GPU
            self.module.foreach_module(lambda _, module: module.to(self._device))
        policies = {}
        for name, module in self.module.items():
            config = self.config.get_config_for_module(name)
            policies[name] = Learning(module, config.gamma, config.lambda_)
        config, options = self.config, env.batch.options.given()
        if config.games_device == "cpu":
            batch = entry.make_batch(config.num_games, seed, **options)
            return Sampler(batch, policies, self._policy_for, self._device, OpponentPool(batch, config.opponents, seed))
        with memory_for("num_games or batch_size"):
            games = make_device_batch(entry.make_batch(1, **options), config.num_games, seed, config.games_device)
            pool = DeviceOpponentPool(games, config.opponents, seed)
            uses_graphs = all(is_built_in(policy.module) for policy in policies.values())
            return DeviceSampler(games, policies, self._policy_for, pool, config.total_train_batch_size, uses_graphs)

    @cached_property
    def _worker(self) -> Worker:
        return Worker(self.module, self.config, self._device)

    def sample_arrays(self, agent_steps: int) -> tuple[dict[str, dict[str, Arrays]], Any]:
        """Returns the sampled columns by policy, and the metrics of the sampling."""
        with self.metrics.log_time(keys.SAMPLE_TIMER):
            sample = self.sampler.sample(agent_steps)
        self._log_counts(sample)
        self._log_episodes()
        return sample.columns, self.metrics.reduce()

    def start_learning(self, weights: Weights, settings: Mapping[str, LossSettings]) -> tuple[Any, Any]:
        """Samples a worker's batch, and keeps it. Returns the metrics, and the gradients of the first minibatch."""
        self._worker.load(weights)
        with memory_for("num_games, batch_size or minibatch_size"):
            columns, metrics = self.sample_arrays(self.config.total_train_batch_size)
            self._worker.begin(columns, settings)
            return metrics, self._worker.next_gradients()

    def next_gradients(self, weights: Weights) -> Any:
        self._worker.load(weights)
        return self._worker.next_gradients()

    def enter_stage(
        self, options: Mapping[str, Any], opponents: Mapping[Any, float], snapshots: Mapping[str, Any]
    ) -> Any:
        """Change the options and opponents from each game's next episode. Returns the opponents' results so far."""
        results = self.sampler.opponent_pool.collect_results()
        self.sampler.batch.reconfigure(**options)
        self.sampler.opponent_pool.choose_from(opponents, snapshots)
        return results

    def _policy_for(self, agent_id: str) -> str:
        policy = self.config.policy_mapping_fn(agent_id, None)
        if policy not in self.module:
            raise unknown("policy", policy, self.module.keys())
        return policy

    def _log_counts(self, sample: Sample) -> None:
        self._count(keys.NUM_ENV_STEPS_SAMPLED, sample.env_steps)
        for policy, steps in sample.agent_steps.items():
            self._count(keys.NUM_AGENT_STEPS_SAMPLED, steps, policy)
            self._count(keys.NUM_MODULE_STEPS_SAMPLED, steps, policy)

    def _count(self, key: str, amount: int, *within: str) -> None:
        self.metrics.log_value((key, *within), amount, reduce="sum")
        self.metrics.log_value((f"{key}_lifetime", *within), amount, reduce="lifetime_sum")

    def _log_episodes(self) -> None:
        lengths, returns = self.sampler.episodes.collect()
        self._count(keys.NUM_EPISODES, len(lengths))
        if len(lengths):
            means = {policy: float(values.mean()) for policy, values in returns.items()}
            summary = {keys.EPISODE_LEN_MEAN: float(lengths.mean()), keys.EPISODE_RETURN_MEAN: sum(means.values())}
            self.metrics.log_dict({**summary, keys.EPISODE_MODULE_RETURN_MEAN: means}, window=1)


def is_built_in(module: Any) -> bool:
    """Whether all of a module's code is this package's, and so is known to suit a CUDA graph."""
    return type(module) is MaskedModule and module.network.own is None
