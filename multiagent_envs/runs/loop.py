"""The training loop: learn, measure, save."""

import dataclasses
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ray.rllib.utils import metrics as keys
from ray.tune.utils import flatten_dict
from tensorboardX import SummaryWriter

from multiagent_envs.adapters.ray_setup import running_ray
from multiagent_envs.files import replacing, save_csv
from multiagent_envs.interrupts import deferring_interrupts
from multiagent_envs.learning.configs import batched_config
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.policy_file import save_policy
from multiagent_envs.learning.quiet import build_quietly
from multiagent_envs.runs.curve import draw_curve, draw_populations
from multiagent_envs.runs.display import Display
from multiagent_envs.runs.folder import RunFolder
from multiagent_envs.runs.measures import Point, measure, take_census
from multiagent_envs.runs.plan import Plan
from multiagent_envs.sealed import NAMES_IN_A_FOLDER, POLICY

POINTS = 20  # on the learning curve; a long run has more
SECONDS_BETWEEN_POINTS = (2, 60)
FINAL_LR_SHARE = 0.05


def run(plan: Plan, path: Path | None, address: str | None) -> Path:
    config = batched_config(plan.entry.name, **plan.ppo.given(), **plan.first_options).debugging(seed=plan.run.seed)
    config.batched(opponents=plan.stages[0].opponents)
    with ExitStack() as stack:
        stack.enter_context(running_ray(address))
        algorithm = build_quietly(config)
        stack.callback(algorithm.stop)
        interrupted = stack.enter_context(deferring_interrupts())
        folder = RunFolder(path, plan.describe())
        board = stack.enter_context(closing(SummaryWriter(str(folder.path / "tensorboard"))))
        with Display(plan.entry.yardstick) as display:
            display.say(f"Training {plan.entry.name} into {folder.path}")
            _Loop(plan, algorithm, folder, board, display).go(interrupted)
        display.say(f"Saved {folder.path / NAMES_IN_A_FOLDER[POLICY]}")
    if interrupted.is_set():
        raise KeyboardInterrupt
    return folder.path


class _Loop:
    def __init__(self, plan: Plan, algorithm: Any, folder: RunFolder, board: Any, display: Display) -> None:
        self._plan, self._algorithm, self._folder, self._board, self._display = plan, algorithm, folder, board, display
        self._points: list[Point] = []
        self._steps, self._episode_length = 0, None

    def go(self, interrupted: threading.Event) -> None:
        self._measure(0.0)
        start, saved_at, done = time.monotonic(), 0.0, 0.0
        while done < 1 and not interrupted.is_set():
            self._learn(done)
            seconds = time.monotonic() - start
            done = self._plan.share_done(seconds, self._steps)
            self._display.show_progress(done, self._steps / seconds)
            shortest, longest = SECONDS_BETWEEN_POINTS
            if seconds - self._points[-1].seconds >= min(max(seconds / max(done, 1e-9) / POINTS, shortest), longest):
                self._measure(seconds)
            if seconds - saved_at >= self._plan.run.checkpoint_seconds:
                self._save()
                saved_at = seconds
        self._save_weights()  # before the last measurement, which a second Ctrl-C may cut short
        if self._points[-1].agent_steps != self._steps:
            self._measure(time.monotonic() - start)
        self._save_curve()

    def _learn(self, done: float) -> None:
        lr = self._plan.ppo.lr * (1 - done * (1 - FINAL_LR_SHARE))
        self._algorithm.set_lr(lr)
        stage, local = self._plan.stage_at(done), not self._plan.ppo.runners
        self._algorithm.env_runner_group.foreach_env_runner(
            lambda runner: runner.enter_stage(*stage), local_env_runner=local
        )
        result = self._algorithm.train()
        sampling = result.get(keys.ENV_RUNNER_RESULTS, {})
        self._steps = int(sum(sampling.get(keys.NUM_AGENT_STEPS_SAMPLED_LIFETIME, {}).values()))
        self._episode_length = sampling.get(keys.EPISODE_LEN_MEAN, self._episode_length)
        groups = {key: result.get(key, {}) for key in (keys.ENV_RUNNER_RESULTS, keys.LEARNER_RESULTS, keys.TIMERS)}
        for tag, value in flatten_dict(groups).items():
            if value == value:  # RLlib reports NaN for what did not happen in an iteration
                self._board.add_scalar(tag, value, self._steps)

    def _policy(self) -> Policy:
        return dataclasses.replace(Policy.from_algorithm(self._algorithm), options=self._plan.saved_options)

    def _measure(self, seconds: float) -> None:
        plan = self._plan
        measures = measure(
            plan.entry, self._policy(), plan.run.evaluation_games, self._steps, plan.final_options.given()
        )
        self._points.append(Point(seconds, self._steps, measures, self._episode_length))
        self._display.show_point(self._points[-1])
        for tag, value in measures.items():
            self._board.add_scalar(f"evaluation/{tag}", value, self._steps)

    def _save(self) -> None:
        self._save_weights()
        self._save_curve()

    def _save_weights(self) -> None:
        save_policy(self._policy(), self._folder.path / NAMES_IN_A_FOLDER[POLICY])
        self._folder.save_checkpoint(self._algorithm)

    def _save_curve(self) -> None:
        self._board.flush()
        save_csv(self._folder.path / "progress.csv", [point.as_row() for point in self._points])
        with replacing(self._folder.path / "curve.png") as draft:
            draw_curve(self._points, self._plan.entry.name, self._plan.entry.yardstick, draft)
        if counts := take_census(self._plan.entry, self._policy(), self._plan.final_options.given()):
            with replacing(self._folder.path / "populations.png") as draft:
                draw_populations(counts, self._plan.entry.name, draft)
