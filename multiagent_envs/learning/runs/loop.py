"""The loop behind `train`: it drives a run, reports on it, and saves it in its folder."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import ray
from tensorboardX import SummaryWriter

from games.errors import InputError
from multiagent_envs.learning.interrupts import deferring_interrupts
from multiagent_envs.learning.rllib.configs import uses_gpu
from multiagent_envs.learning.rllib.ray_setup import running_ray
from multiagent_envs.learning.runs.description import write_description
from multiagent_envs.learning.runs.display import Display
from multiagent_envs.learning.runs.folder import RunFolder
from multiagent_envs.learning.runs.plan import Callback, Plan
from multiagent_envs.learning.runs.points import write_points
from multiagent_envs.learning.runs.run import Run
from multiagent_envs.learning.runs.trainers import trainer_type


def run(plan: Plan, path: Path, address: str | None, callbacks: Sequence[Callback]) -> Path:
    with ExitStack() as stack:
        if stack.enter_context(running_ray(address)):
            _require_enough_cores(plan)
        trainer = trainer_type(plan)(plan)
        stack.callback(trainer.algorithm.stop)
        interrupted = stack.enter_context(deferring_interrupts())
        folder, display = stack.enter_context(closing(RunFolder(path))), Display(plan.entry.yardstick)
        progress = folder.restore(trainer, display.say)
        write_description(path, plan.describe())
        board = stack.enter_context(
            closing(SummaryWriter(str(path / "tensorboard"), purge_step=trainer.agent_steps + 1 if progress else None))
        )
        display.say(f"{'Resuming' if progress else 'Training'} {plan.entry.name} in {path}")
        loop = _Loop(Run(plan, trainer, progress), folder, display, [partial(_log, board), *callbacks], board.flush)
        with display:
            loop.go(interrupted)
        display.say(f"Saved {folder.policy_file}")
    if interrupted.is_set():
        raise KeyboardInterrupt
    return path


def _require_enough_cores(plan: Plan) -> None:
    """A local Ray never grows, so it would wait for ever for a core to place an actor on."""
    cores = int(ray.cluster_resources().get("CPU", 0))
    wanted = plan.ppo.workers + plan.ppo.runners + (0 if uses_gpu(plan.ppo) else plan.ppo.learners)
    if wanted > cores:
        raise InputError(
            f"{'workers' if plan.ppo.workers else 'runners and learners'} need {wanted} cores, "
            f"and this machine has {cores}; lower them, or join a cluster with --address"
        )
    gpus = int(ray.cluster_resources().get("GPU", 0))
    if plan.ppo.workers > gpus and uses_gpu(plan.ppo):
        raise InputError(
            f"each worker takes a GPU, and this machine has {gpus}; lower workers, or set gpu=false to use the cores"
        )


def _log(board: Any, metrics: dict[str, float]) -> None:
    for name, value in metrics.items():
        if "/" in name:
            board.add_scalar(name, value, metrics["agent_steps"])


class _Loop:
    def __init__(
        self, run: Run, folder: RunFolder, display: Display, callbacks: Sequence[Callback], flush: Callable[[], None]
    ) -> None:
        self._run, self._folder, self._display, self._callbacks, self._flush = run, folder, display, callbacks, flush

    def go(self, interrupted: threading.Event) -> None:
        run = self._run
        if run.share_done == 1:
            self._display.say("The run has already reached its length. To train on, give more --minutes or steps.")
        while run.share_done < 1 and not interrupted.is_set():
            with run.overhead():
                self._report()
                if run.is_time_to_save:
                    self._save_weights()
                    self._save_curve(is_last=False)
            run.advance(interrupted.is_set)
        self._save_weights()  # before the last measurement, which a second Ctrl-C may cut short
        run.measure()
        self._save_curve(is_last=True)
        self._report()

    def _report(self) -> None:
        run = self._run
        if run.seconds:
            self._display.show_progress(run.share_done, run.trainer.agent_steps / run.seconds)
        if run.is_measured:
            self._display.show_point(run.points[-1])
        metrics = run.metrics()
        try:
            for callback in self._callbacks:
                callback(dict(metrics))
        except BaseException:  # a logging service that is down must not cost the training so far
            self._save_weights()
            write_points(self._folder.path, run.points)
            raise

    def _save_weights(self) -> None:
        self._run.trainer.policy().save(self._folder.policy_file)
        self._folder.save_checkpoint(self._run.trainer, self._run.progress_to_save())

    def _save_curve(self, is_last: bool) -> None:
        self._flush()
        write_points(self._folder.path, self._run.points)
        self._run.draw(self._folder.path, is_last)
