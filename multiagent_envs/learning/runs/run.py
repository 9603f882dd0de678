"""A run in progress, which learns and measures. `train` and Tune's trials both drive one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any

from ray.rllib.utils import metrics as keys
from ray.tune.utils import flatten_dict

from multiagent_envs.files import replacing
from multiagent_envs.learning.runs.checkpoint import Progress
from multiagent_envs.learning.runs.curve import draw_curve, draw_populations
from multiagent_envs.learning.runs.measures import Evaluator
from multiagent_envs.learning.runs.plan import Plan
from multiagent_envs.learning.runs.points import Point
from multiagent_envs.learning.runs.schedule import MOST_GAMES, OVERHEAD_SHARE, Schedule
from multiagent_envs.learning.runs.trainers import Trainer
from multiagent_envs.learning.settings import LEAGUE

REPORT_SECONDS = 1
_RESULT_GROUPS = (keys.ENV_RUNNER_RESULTS, keys.LEARNER_RESULTS, keys.TIMERS)


class Run:
    """`progress` comes from the checkpoint that the trainer was restored from. Making a run is part of start-up."""

    def __init__(self, plan: Plan, trainer: Trainer, progress: Progress | None) -> None:
        self.plan, self.trainer = plan, trainer
        self.points = list(progress.points) if progress else []
        self.result: dict[str, Any] = {}  # RLlib's, from the latest update
        self._saved_at = seconds = progress.seconds if progress else 0.0
        self._schedule = Schedule(seconds, overhead=OVERHEAD_SHARE * seconds, drawn_at=seconds)
        self._episode_length = self.points[-1].episode_length if self.points else None
        self._evaluator = Evaluator(plan.entry, plan.final_options.given())
        if not progress and plan.run.init:
            trainer.start_from(plan.initial_policy())
        self._evaluator.compile_bots()
        trainer.warm_up(self.share_done)
        if not self.is_measured:
            self._add_point()

    @property
    def seconds(self) -> float:
        return self._schedule.seconds

    @property
    def share_done(self) -> float:
        return self.plan.share_done(self.seconds, self.trainer.agent_steps)

    @property
    def is_measured(self) -> bool:
        """Whether the curve's last point is of the present weights."""
        return bool(self.points) and self.points[-1].agent_steps == self.trainer.agent_steps

    @property
    def is_time_to_save(self) -> bool:
        return self.seconds - self._saved_at >= self.plan.run.checkpoint_seconds

    def advance(self, is_interrupted: Callable[[], bool] = lambda: False) -> None:
        """Learn for about a second, or until there is a new point, a save is due or the run has reached its end."""
        report_at = self.seconds + REPORT_SECONDS
        while True:
            started = time.monotonic()
            self.result = self.trainer.learn(self.share_done)
            self._schedule.seconds += time.monotonic() - started
            if length := self.result.get(keys.ENV_RUNNER_RESULTS, {}).get(keys.EPISODE_LEN_MEAN):
                self._episode_length = float(length)
            if self.share_done == 1 or is_interrupted():
                return
            if self._is_time_to_measure():
                self.measure()
                return
            if self.seconds >= report_at or self.is_time_to_save:
                return

    def measure(self) -> None:
        """Add a point to the curve, unless the present weights have one."""
        if not self.is_measured:
            with self.overhead():
                self._add_point()

    @contextmanager
    def overhead(self) -> Iterator[None]:
        """Count the block's time as the run's, and against its allowance for all that is not learning."""
        started = time.monotonic()
        yield
        self._schedule.seconds += (spent := time.monotonic() - started)
        self._schedule.overhead += spent

    def metrics(self) -> dict[str, float]:
        """Returns the latest numbers by flat name. Those under `evaluation/` are there only when they are new."""
        groups = flatten_dict({group: self.result.get(group, {}) for group in _RESULT_GROUPS})
        numbers = {
            name: float(value) for name, value in groups.items() if not _is_by_agent(name) and isinstance(value, Real)
        }
        if self.is_measured:
            numbers |= {f"evaluation/{name}": value for name, value in self.points[-1].measures.items()}
            numbers |= {f"league/{name}": member.rating for name, member in self.trainer.league.members.items()}
        known = {name: float(value) for name, value in numbers.items() if value == value}  # NaN marks no data
        return {"agent_steps": self.trainer.agent_steps, "seconds": self.seconds, **known}

    def progress_to_save(self) -> Progress:
        """Returns what a checkpoint keeps of the run, and starts the wait for the next save."""
        self._saved_at, steps, league = self.seconds, self.trainer.agent_steps, self.trainer.league.state()
        return Progress(seconds=self.seconds, points=self.points, agent_steps=steps, league=league)

    def draw(self, folder: Path, is_last: bool) -> None:
        """Draw the pictures. Before the end of the run, this does nothing unless it is cheap."""
        schedule, entry, started = self._schedule, self.plan.entry, time.monotonic()
        if not (is_last or schedule.is_time_to_draw()):
            return
        with replacing(folder / "curve.png") as draft:
            draw_curve(self.points, entry.name, entry.yardstick, self._evaluator.ladder, draft)
        if census := self._evaluator.take_census(self.trainer.policy()):
            census.save(folder)
            with replacing(folder / "populations.png") as draft:
                draw_populations(census.counts, entry.name, draft)
        schedule.drawing_cost, schedule.drawn_at = time.monotonic() - started, self.seconds

    def _is_time_to_measure(self) -> bool:
        if every := self.plan.run.evaluation_every:
            return self.trainer.agent_steps // every > self.points[-1].agent_steps // every
        return self._schedule.is_time_to_measure(self.points[-1].seconds, self.share_done)

    def _add_point(self) -> None:
        settings, steps, started = self.plan.run, self.trainer.agent_steps, time.monotonic()
        games = settings.evaluation_games or (
            MOST_GAMES if settings.evaluation_every else self._schedule.affordable_games()
        )
        measures = self._evaluator.measure(self.trainer.policy(), games, seed=steps)
        if LEAGUE in self.plan.opponents:
            measures["league_rating"] = self.trainer.league.rating
        self.points.append(Point(self.seconds, steps, measures, self._episode_length))
        self._schedule.point_cost = time.monotonic() - started


def _is_by_agent(name: str) -> bool:
    """Births make the number of such metrics unbounded. A policy may be called `agent`, too."""
    group, metric, *_ = name.split("/")
    return group == keys.ENV_RUNNER_RESULTS and "agent" in metric
