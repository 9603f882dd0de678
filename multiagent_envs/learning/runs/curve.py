"""A run's pictures: its learning curve, and populations over an episode."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from multiagent_envs.learning.runs.measures import Point

COLOUR = "#1f9d6b"
POPULATION_COLOURS = ("#d9484b", "#2b7fc4")


def draw_curve(points: Sequence[Point], title: str, eval_opponent: str, path: Path) -> None:
    names = [name for name in points[0].measures if not name.endswith(("_low", "_high"))]
    figure = Figure(figsize=(4 * len(names) + 4, 3.6), layout="constrained")
    minutes = [point.seconds / 60 for point in points]
    *panels, length = figure.subplots(1, len(names) + 1)
    columns = {name: [point.measures[name] for point in points] for name in points[0].measures}
    for axes, name in zip(panels, names, strict=True):
        axes.plot(minutes, columns[name], ".-", color=COLOUR)
        _style(
            axes,
            f"{name.replace('_', ' ').capitalize()}" + f" against {eval_opponent}" * (name != "league_rating"),
            "minutes",
        )
        if name == "win_rate":
            axes.fill_between(
                minutes, columns["win_rate_low"], columns["win_rate_high"], color=COLOUR, alpha=0.2, linewidth=0
            )
            axes.set_ylim(0, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    length.plot(minutes, [point.episode_length for point in points], ".-", color=COLOUR)
    _style(length, "Episode length in training", "minutes")
    figure.suptitle(f"{title}, {points[-1].agent_steps:,} agent steps", parse_math=False)
    figure.savefig(path, format="png", dpi=100)


def draw_populations(counts: Sequence[Mapping[str, int]], title: str, path: Path) -> None:
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=POPULATION_COLOURS)
    for name in counts[0]:
        axes.plot([census[name] for census in counts], label=name)
    axes.legend(frameon=False)
    _style(axes, f"{title}: one episode of the trained policies", "step")
    figure.savefig(path, format="png", dpi=100)


def _style(axes: Any, title: str, unit: str) -> None:
    axes.set_title(title, parse_math=False)
    axes.set(xlabel=unit, xlim=(0, None), ylim=(min(axes.dataLim.y0, 0), None))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
