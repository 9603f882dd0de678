"""The training loop: learn, measure, save."""

import threading
import time
from contextlib import ExitStack, closing
from numbers import Real
from pathlib import Path
from typing import Any

import ray
from ray.rllib.utils import metrics as keys
from ray.tune.utils import flatten_dict
from tensorboardX import SummaryWriter

from games.errors import InputError
from multiagent_envs.files import replacing, save_csv
from multiagent_envs.learning.interrupts import deferring_interrupts
from multiagent_envs.learning.rllib.configs import uses_gpu
from multiagent_envs.learning.rllib.ray_setup import running_ray
from multiagent_envs.learning.runs.checkpoint import Progress
from multiagent_envs.learning.runs.curve import draw_curve, draw_populations
from multiagent_envs.learning.runs.description import write_description
from multiagent_envs.learning.runs.display import Display
from multiagent_envs.learning.runs.folder import RunFolder
from multiagent_envs.learning.runs.measures import Point, measure, take_census
from multiagent_envs.learning.runs.plan import Plan
from multiagent_envs.learning.runs.trainers import BatchedTrainer, StockTrainer, Trainer
from multiagent_envs.learning.settings import LEAGUE

POINTS = 20  # on the learning curve; a long run has more
SECONDS_BETWEEN_POINTS = (2, 60)


def run(plan: Plan, path: Path, address: str | None) -> Path:
    with ExitStack() as stack:
        if stack.enter_context(running_ray(address)):
            _require_enough_cores(plan)
        trainer = (BatchedTrainer if plan.is_batched else StockTrainer)(plan)
        stack.callback(trainer.algorithm.stop)
        interrupted = stack.enter_context(deferring_interrupts())
        folder, display = stack.enter_context(closing(RunFolder(path))), Display(plan.entry.yardstick)
        progress = folder.restore(trainer, display.say)
        write_description(path, plan.describe())
        board = stack.enter_context(
            closing(SummaryWriter(str(path / "tensorboard"), purge_step=trainer.agent_steps + 1 if progress else None))
        )
        with display:
            display.say(f"{'Resuming' if progress else 'Training'} {plan.entry.name} in {path}")
            _Loop(plan, trainer, folder, board, display, progress).go(interrupted)
        display.say(f"Saved {folder.policy_file}")
    if interrupted.is_set():
        raise KeyboardInterrupt
    return path


def _require_enough_cores(plan: Plan) -> None:
    """A local Ray never grows, so it would wait for ever for a core to place an actor on."""
    cores = int(ray.cluster_resources().get("CPU", 0))
    wanted = plan.ppo.runners + (0 if uses_gpu(plan.ppo) else plan.ppo.learners)
    if wanted > cores:
        raise InputError(
            f"runners and learners need {wanted} cores, and this machine has {cores}; "
            "lower them, or join a cluster with --address"
        )


class _Loop:
    def __init__(
        self, plan: Plan, trainer: Trainer, folder: RunFolder, board: Any, display: Display, progress: Progress | None
    ) -> None:
        self._plan, self._trainer, self._folder, self._board, self._display = plan, trainer, folder, board, display
        self._points = list(progress.points) if progress else []
        self._seconds = progress.seconds if progress else 0.0
        self._episode_length: float | None = None

    def go(self, interrupted: threading.Event) -> None:
        self._measure_if_new()
        start, saved_at = time.monotonic() - self._seconds, self._seconds
        done = self._plan.share_done(self._seconds, self._trainer.agent_steps)
        if done == 1:
            self._display.say("The run has already reached its length. To train on, give more --minutes or steps.")
        while done < 1 and not interrupted.is_set():
            self._log(self._trainer.learn(done))
            self._seconds = seconds = time.monotonic() - start
            done = self._plan.share_done(seconds, self._trainer.agent_steps)
            self._display.show_progress(done, self._trainer.agent_steps / seconds)
            shortest, longest = SECONDS_BETWEEN_POINTS
            if seconds - self._points[-1].seconds >= min(max(seconds / max(done, 1e-9) / POINTS, shortest), longest):
                self._measure()
            if seconds - saved_at >= self._plan.run.checkpoint_seconds:
                self._save_weights()
                self._save_curve()
                saved_at = seconds
        self._save_weights()  # before the last measurement, which a second Ctrl-C may cut short
        self._measure_if_new()
        self._save_curve()

    def _measure_if_new(self) -> None:
        if not self._points or self._points[-1].agent_steps != self._trainer.agent_steps:
            self._measure()

    def _log(self, result: dict[str, Any]) -> None:
        length = result.get(keys.ENV_RUNNER_RESULTS, {}).get(keys.EPISODE_LEN_MEAN)
        self._episode_length = float(length) if length else self._episode_length
        # Metrics by agent are left out, because births make their number unbounded.
        groups = {key: result.get(key, {}) for key in (keys.ENV_RUNNER_RESULTS, keys.LEARNER_RESULTS, keys.TIMERS)}
        for tag, value in flatten_dict(groups).items():
            if "agent" not in tag and isinstance(value, Real) and value == value:  # NaN marks no data
                self._board.add_scalar(tag, value, self._trainer.agent_steps)

    def _measure(self) -> None:
        plan, steps, league = self._plan, self._trainer.agent_steps, self._trainer.league
        measures = measure(
            plan.entry, self._trainer.policy(), plan.run.evaluation_games, steps, plan.final_options.given()
        )
        if LEAGUE in plan.opponents:
            measures["league_rating"] = league.rating
        self._points.append(Point(self._seconds, steps, measures, self._episode_length))
        self._display.show_point(self._points[-1])
        for tag, value in measures.items():
            self._board.add_scalar(f"evaluation/{tag}", value, steps)
        for name, member in league.members.items():
            self._board.add_scalar(f"league/{name}", member.rating, steps)

    def _save_weights(self) -> None:
        self._trainer.policy().save(self._folder.policy_file)
        steps, league = self._trainer.agent_steps, self._trainer.league.state()
        progress = Progress(seconds=self._seconds, points=self._points, agent_steps=steps, league=league)
        self._folder.save_checkpoint(self._trainer, progress)

    def _save_curve(self) -> None:
        self._board.flush()
        save_csv(self._folder.path / "progress.csv", [point.as_row() for point in self._points])
        with replacing(self._folder.path / "curve.png") as draft:
            draw_curve(self._points, self._plan.entry.name, self._plan.entry.yardstick, draft)
        if counts := take_census(self._plan.entry, self._trainer.policy(), self._plan.final_options.given()):
            with replacing(self._folder.path / "populations.png") as draft:
                draw_populations(counts, self._plan.entry.name, draft)
