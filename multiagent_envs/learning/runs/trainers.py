"""A trainer runs the batched PPO or a stock algorithm, one update at a time."""

import dataclasses
from pathlib import Path
from typing import Any

from ray.rllib.utils import metrics as keys

from games.errors import InputError
from multiagent_envs.learning.league import League
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.rllib.configs import batched_config, rllib_config, with_hardware
from multiagent_envs.learning.rllib.quiet import build_quietly
from multiagent_envs.learning.runs.checkpoint import Checkpoint, read_checkpoint
from multiagent_envs.learning.runs.plan import Plan, Stage
from multiagent_envs.learning.settings import LEAGUE, PolicySettings

FINAL_LR_SHARE = 0.05
STOCK_AGENTS_AT_ONCE = 64


class Trainer:
    def __init__(self, plan: Plan) -> None:
        self._plan, self.algorithm = plan, build_quietly(self.config(plan).debugging(seed=plan.run.seed))
        self.league, self.agent_steps = League(plan.run.league, plan.run.seed), 0

    def policy(self) -> Policy:
        return dataclasses.replace(Policy.from_algorithm(self.algorithm), options=self._plan.saved_options)

    def learn(self, share_done: float) -> dict[str, Any]:
        self._prepare(self._plan.stage_at(share_done), share_done)
        result = self.algorithm.train()
        counts = result.get(keys.ENV_RUNNER_RESULTS, {}).get(keys.NUM_MODULE_STEPS_SAMPLED, {})
        self.agent_steps += int(
            sum(count for count in counts.values() if count == count)
        )  # a policy with no steps counts NaN
        return result

    def warm_up(self, share_done: float) -> None:
        """Make the runners' games and seat their opponents, so that the clock does not count it."""

    def start_from(self, policy: Policy) -> None:
        """Copy the policy's weights into each module's network, and into its target network if it has one."""
        weights = {name: dict(arrays) for name, arrays in self.algorithm.learner_group.get_weights().items()}
        batch = self._plan.entry.make_batch(1, **self._plan.first_options)
        for name, role in batch.roles.items():
            networks = policy.networks[name]
            for seat in range(batch.num_seats):
                arrays = weights[self.algorithm.config.policy_mapping_fn(role.agent_id(seat), None)]
                for parameter, tensor in networks[seat % len(networks)].state_dict().items():
                    for key in arrays.keys() & {f"network.{parameter}", f"_target.{parameter}"}:
                        arrays[key] = tensor.numpy().copy()
        self.algorithm.set_state({"learner_group": {"learner": {"rl_module": weights}}})
        self.algorithm.env_runner_group.foreach_env_runner(lambda runner: runner.set_state({"rl_module": weights}))

    def read(self, path: Path) -> Checkpoint:
        network = self._plan.ppo.network
        return read_checkpoint(path, self._plan.run.league, network if callable(network) else None)

    def restore(self, checkpoint: Checkpoint) -> None:
        algorithm, weights = self.algorithm, checkpoint.weights
        # RLlib would skip a parameter that the checkpoint lacks, and leave it random.
        if _shapes(weights) != _shapes(algorithm.learner_group.get_weights()):
            raise InputError("the checkpoint's networks are not those that run.json describes; undo any change to it")
        learner = {"rl_module": weights, "optimizer": checkpoint.optimizers}
        counters = {"metrics_logger": checkpoint.metrics, "training_iteration": checkpoint.iteration}
        algorithm.set_state({"learner_group": {"learner": learner}, **counters})
        # RLlib may drop the weights that it sends to remote runners. DQN's exploration goes by the count of steps.
        sampled = algorithm.metrics.peek((keys.ENV_RUNNER_RESULTS, keys.NUM_ENV_STEPS_SAMPLED_LIFETIME), default=0)
        state = {"rl_module": weights, keys.NUM_ENV_STEPS_SAMPLED_LIFETIME: sampled}
        algorithm.env_runner_group.foreach_env_runner(lambda runner: runner.set_state(state))
        self.league.restore(checkpoint.progress.league, checkpoint.snapshots)
        self.agent_steps = checkpoint.progress.agent_steps

    def _on_runners(self, work: Any) -> list[Any]:
        is_local = not self.algorithm.config.num_env_runners
        return self.algorithm.env_runner_group.foreach_env_runner(work, local_env_runner=is_local)

    @staticmethod
    def config(plan: Plan) -> Any:
        raise NotImplementedError

    def _prepare(self, stage: Stage, share_done: float) -> None:
        raise NotImplementedError


class BatchedTrainer(Trainer):
    @staticmethod
    def config(plan: Plan) -> Any:
        opponents = League(plan.run.league, None).expand(plan.stages[0].opponents)
        return batched_config(plan.entry.name, **{**plan.ppo.given(), "opponents": opponents}, **plan.first_options)

    def warm_up(self, share_done: float) -> None:
        self._enter(self._plan.stage_at(share_done))

    def _prepare(self, stage: Stage, share_done: float) -> None:
        self.algorithm.set_lr(self._plan.ppo.lr * (1 - share_done * (1 - FINAL_LR_SHARE)))
        updates, league = self.algorithm.iteration, self.league
        if LEAGUE in stage.opponents and updates % self._plan.run.snapshot_every == 0 and updates:
            league.add(f"update-{updates}", self.policy())
        self._enter(stage)

    def _enter(self, stage: Stage) -> None:
        league = self.league
        weights = league.expand(stage.opponents)
        networks = {name: policy.networks for name, policy in league.snapshots.items() if name in weights}
        for results in self._on_runners(lambda runner: runner.enter_stage(stage.options, weights, networks)):
            league.update_ratings(results)


class StockTrainer(Trainer):
    def policy(self) -> Policy:
        # APPO and IMPALA learn in the background, so the runner's weights are older than the learner's.
        self.algorithm.env_runner.set_state({"rl_module": self.algorithm.learner_group.get_weights()})
        return super().policy()

    @staticmethod
    def config(plan: Plan) -> Any:
        shape = {name: getattr(plan.ppo, name) for name in PolicySettings.model_fields}
        config = with_hardware(rllib_config(plan.entry.name, plan.run.algo, **shape, **plan.first_options), plan.ppo)
        config.training(gamma=plan.ppo.gamma, **({"lr": plan.ppo.lr} if "lr" in plan.ppo.given() else {}))
        config.env_runners(num_envs_per_env_runner=max(STOCK_AGENTS_AT_ONCE // plan.agents_a_game, 1))
        if plan.run.algo == "dqn":
            config.training(
                epsilon=[(0, 1.0), (20_000, 0.02)], train_batch_size_per_learner=256, target_network_update_freq=1000
            )
            config.env_runners(rollout_fragment_length=2)
        elif plan.run.algo == "ppo":
            config.training(
                lr=config.lr if "lr" in plan.ppo.given() else 5e-4,
                num_epochs=2,
                train_batch_size_per_learner=1024,
                minibatch_size=256,
            )
            config.env_runners(rollout_fragment_length="auto")
        config.log_sys_usage = False
        return config.reporting(min_time_s_per_iteration=1, min_sample_timesteps_per_iteration=0)

    def _prepare(self, stage: Stage, share_done: float) -> None:
        self._on_runners(lambda runner: [env.unwrapped.batch.reconfigure(**stage.options) for env in runner.env.envs])


def trainer_type(plan: Plan) -> type[Trainer]:
    return BatchedTrainer if plan.is_batched else StockTrainer


def _shapes(weights: dict[str, dict[str, Any]]) -> dict[tuple[str, str], tuple[int, ...]]:
    return {(policy, name): array.shape for policy, arrays in weights.items() for name, array in arrays.items()}
