"""A run as a Tune trial. `start_ray` registers it as "BatchedPPO"."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ray.tune import Trainable
from ray.tune.result import DONE, SHOULD_CHECKPOINT

from games.errors import InputError
from multiagent_envs.core.registry import names
from multiagent_envs.learning.rllib.ray_setup import adopt_registered_game, register_envs
from multiagent_envs.learning.runs.checkpoint import Progress, write_checkpoint
from multiagent_envs.learning.runs.description import write_description
from multiagent_envs.learning.runs.plan import Plan, checked_callbacks
from multiagent_envs.learning.runs.points import write_points
from multiagent_envs.learning.runs.run import Run
from multiagent_envs.learning.runs.trainers import trainer_type
from multiagent_envs.players.policy_format import NAMES_IN_A_FOLDER, POLICY


class BatchedPPO(Trainable):
    """The config holds `env`, and any option or setting of `train`. Options may also be under `env_config`."""

    @classmethod
    def default_resource_request(cls, config: Mapping[str, Any]) -> Any:
        """Tune calls this in the user's own process, so a bad config is refused there, before its trial starts."""
        plan = _plan_of(config)
        register_envs()  # the user may have registered a game since starting Ray
        algorithm_config = trainer_type(plan).config(plan)
        return algorithm_config.algo_class.default_resource_request(algorithm_config.to_dict())

    def setup(self, config: Mapping[str, Any]) -> None:
        adopt_registered_game(config["env"])
        self._plan, self._callbacks = _plan_of(config), checked_callbacks(config.get("callbacks", ()))
        self._trainer = trainer_type(self._plan)(self._plan)
        self._run: Run | None = None  # made on first use, since Tune may yet restore a checkpoint

    def step(self) -> dict[str, Any]:
        run = self._run or self._start(None)
        if run.share_done < 1:
            run.advance()
        with run.overhead():
            is_done = run.share_done == 1
            if is_done:
                run.measure()
            metrics = run.metrics()
            for callback in self._callbacks:
                callback(dict(metrics))
        # Tune fills in its own counters and times only where the result lacks them.
        stale = {*self.get_auto_filled_metrics(), "training_iteration"}
        return {
            **{name: value for name, value in run.result.items() if name not in stale},
            "agent_steps": metrics["agent_steps"],
            "seconds": metrics["seconds"],
            "evaluation": dict(run.points[-1].measures),
            DONE: is_done,
            SHOULD_CHECKPOINT: is_done or run.is_time_to_save,
        }

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        """The folder also gets a run's policy, description and curve, so it serves as a player and in `compare`."""
        run, folder = self._run or self._start(None), Path(checkpoint_dir)
        with run.overhead():
            write_checkpoint(folder, run.trainer.algorithm, run.trainer.league.snapshots, run.progress_to_save())
            run.trainer.policy().save(folder / NAMES_IN_A_FOLDER[POLICY])
            write_description(folder, self._plan.describe())
            write_points(folder, run.points)
            if run.share_done == 1:
                run.draw(folder, is_last=True)

    def load_checkpoint(self, checkpoint_dir: str) -> None:
        checkpoint = self._trainer.read(Path(checkpoint_dir))
        self._trainer.restore(checkpoint)
        self._start(checkpoint.progress)

    def cleanup(self) -> None:
        self._trainer.algorithm.stop()

    def _start(self, progress: Progress | None) -> Run:
        self._run = Run(self._plan, self._trainer, progress)
        return self._run

    def _setup_logdir(self) -> None:
        """Tune would move to the trial's folder, where a relative path to `init` or to an opponent leads nowhere."""
        folder = Path.cwd()
        super()._setup_logdir()
        os.chdir(folder)


def _plan_of(config: Mapping[str, Any]) -> Plan:
    if "env_runner_cls" in config:
        raise InputError(
            '"BatchedPPO" takes the settings of `train` in a dict, and this is an RLlib config; '
            "write tune.run(config.algo_class, config=config)"
        )
    values = dict(config)
    if not isinstance(name := values.pop("env", None), str):
        raise InputError(f'the config needs "env", which is one of {", ".join(names())}')
    checked_callbacks(values.pop("callbacks", ()))
    options = values.pop("env_config", {})
    return Plan(name, {**options, **values})
