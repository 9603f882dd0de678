"""A run's pictures: its learning curve, and populations over an episode."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from multiagent_envs.learning.runs.points import RATING, Point, measure_names

COLOUR = "#1f9d6b"
POPULATION_COLOURS = ("#d9484b", "#2b7fc4")
_NOT_AGAINST_ONE_BOT = (RATING, "league_rating")


def draw_curve(
    points: Sequence[Point], title: str, eval_opponent: str, ladder: Mapping[str, float], path: Path
) -> None:
    names = measure_names(points)
    figure = Figure(figsize=(4 * len(names) + 4, 3.6))
    # The margins are fixed because working out a layout takes as long as the drawing itself.
    side = 0.6 / figure.get_figwidth()
    margins = {"left": side, "right": 1 - side / 3, "bottom": 0.14, "top": 0.82, "wspace": 0.22}
    *panels, length = figure.subplots(1, len(names) + 1, gridspec_kw=margins)
    for axes, name in zip(panels, names, strict=True):
        known = [point for point in points if name in point.measures]
        minutes = [point.seconds / 60 for point in known]
        axes.plot(minutes, [point.measures[name] for point in known], ".-", color=COLOUR)
        if f"{name}_low" in known[0].measures:
            low, high = ([point.measures[f"{name}_{end}"] for point in known] for end in ("low", "high"))
            axes.fill_between(minutes, low, high, color=COLOUR, alpha=0.2, linewidth=0)
        style_measure(
            axes, name, "" if name in _NOT_AGAINST_ONE_BOT else f" against {eval_opponent}", "minutes", ladder
        )
    length.plot(
        [point.seconds / 60 for point in points], [point.episode_length for point in points], ".-", color=COLOUR
    )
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


def style_measure(axes: Any, name: str, subtitle: str, unit: str, ladder: Mapping[str, float]) -> None:
    """Title and scale the panel of one measure. The rating's panel has a line for each bot of the ladder."""
    for bot, rating in ladder.items() if name == RATING else ():
        axes.axhline(rating, color="grey", linestyle=":", linewidth=1)
        place = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "bottom"}
        axes.text(1, rating, bot, color="grey", fontsize=8, parse_math=False, **place)
    _style(axes, name.replace("_", " ").capitalize() + subtitle, unit)
    if name == "win_rate":
        axes.set_ylim(0, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _style(axes: Any, title: str, unit: str) -> None:
    axes.set_title(title, parse_math=False, y=1)
    axes.set(xlabel=unit, xlim=(0, None), ylim=(min(axes.dataLim.y0, 0), None))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
