"""What the user sees while a run goes on."""

from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from multiagent_envs.learning.runs.points import RATING, Point, measure_names


class Display:
    """Shows a bar in a terminal. In a log, it prints a line for each point of the learning curve."""

    def __init__(self, eval_opponent: str) -> None:
        self._eval_opponent, self._skill, self._speed = eval_opponent, "", ""
        self._console = Console(markup=False, highlight=False, soft_wrap=True)
        status = TextColumn("{task.description}", markup=False)
        columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), status
        self._bar = Progress(*columns, console=self._console, disable=not self._console.is_terminal)
        self._task = self._bar.add_task("", total=1)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._bar.stop()

    def say(self, text: str) -> None:
        self._console.print(text)

    def show_progress(self, share_done: float, steps_a_second: float) -> None:
        self._speed = f"{steps_a_second:,.0f} steps/s"
        self._bar.update(self._task, completed=share_done, description=f"{self._speed}  {self._skill}")

    def show_point(self, point: Point) -> None:
        shown = [
            f"{name.replace('_', ' ')} {point.measures[name]:{'.0%' if name == 'win_rate' else '.3g'}}"
            for name in measure_names([point])
            if not name.endswith(RATING)
        ]
        rating = f"rating {point.measures[RATING]:.0f}; " if RATING in point.measures else ""
        self._skill = f"{rating}{', '.join(shown)} v {self._eval_opponent}"
        self._bar.update(self._task, description=f"{self._speed}  {self._skill}")
        if self._bar.disable:
            self.say(f"{point.seconds:6.0f} s  {point.agent_steps:>12,} steps  {self._speed:>15}  {self._skill}")
