"""The learning curve."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

COLOUR = "#1f9d6b"


class Point(NamedTuple):
    """How the policy did against the yardstick, at one moment of the run."""

    seconds: float
    agent_steps: int
    win_rate: float | None
    win_rate_low: float | None
    win_rate_high: float | None
    mean_score: float
    episode_length: float | None  # in training


def draw_curve(points: Sequence[Point], title: str, yardstick: str, path: Path) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    skill, length = figure.subplots(1, 2)
    minutes = [point.seconds / 60 for point in points]
    _, _, rates, lows, highs, scores, lengths = zip(*points, strict=True)
    if rates[0] is None:
        skill.plot(minutes, scores, ".-", color=COLOUR)
        skill.set_title("Mean score")
    else:
        skill.fill_between(minutes, lows, highs, color=COLOUR, alpha=0.2, linewidth=0)
        skill.plot(minutes, rates, ".-", color=COLOUR)
        skill.set(title=f"Win rate against {yardstick}, with 95% interval", ylim=(0, 1.02))
        skill.yaxis.set_major_formatter(PercentFormatter(1))
    length.plot(minutes, lengths, ".-", color=COLOUR)
    length.set(title="Episode length in training", ylim=(0, None))
    for axes in (skill, length):
        axes.set(xlabel="minutes", xlim=(0, None))
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"{title}, {points[-1].agent_steps:,} agent steps", parse_math=False)
    figure.savefig(path, format="png", dpi=110)
