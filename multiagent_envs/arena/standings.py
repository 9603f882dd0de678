"""A tournament's results as files."""

import dataclasses
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from games.drawing.palette import printable
from multiagent_envs.arena.tournament import Results
from multiagent_envs.files import replacing, save_csv

MOST_LABELLED = 16  # with more players, the picture's cells have no room for numbers


def save_results(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "results.json") as draft:
        draft.write_text(json.dumps(dataclasses.asdict(results), indent=2))
    save_table(results, folder / "ratings.csv")
    with replacing(folder / "head_to_head.png") as draft:
        _draw(results, draft)


def save_table(results: Results, path: Path) -> None:
    """Writes a row for each player: its rating, and how often it finished ahead of each rival."""
    rows = [
        {"player": player.name, "rating": player.rating, "low": player.interval[0], "high": player.interval[1]}
        | {name: getattr(player, name) for name in ("games", "wins", "mean_score", "faults")}
        | {
            f"ahead of {place}: {other.name}": share
            for place, (other, share) in enumerate(zip(results.players, shares, strict=True), 1)
        }
        for player, shares in zip(results.players, results.head_to_head, strict=True)
    ]
    save_csv(path, rows)


def _draw(results: Results, path: Path) -> None:
    shares = np.array(results.head_to_head, float)
    names = [printable(player.name)[-28:] for player in results.players]
    side = min(3 + 0.6 * len(names), 24)
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="RdBu", vmin=-0.15, vmax=1.15)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    for (row, column), share in np.ndenumerate(shares if len(names) <= MOST_LABELLED else shares[:0]):
        axes.text(
            column,
            row,
            "" if np.isnan(share) else f"{share:.0%}",
            ha="center",
            va="center",
            color="white" if abs(share - 0.5) > 0.35 else "black",
        )
    figure.suptitle("How often the row finished ahead of the column")
    figure.savefig(path, format="png", dpi=110)
