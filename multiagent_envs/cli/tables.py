"""Results as tables for the terminal."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import TYPE_CHECKING, Any

from rich import box
from rich.table import Column, Table

from games.drawing.palette import printable
from multiagent_envs.core.registry import lookup, names

if TYPE_CHECKING:
    from multiagent_envs.arena.evaluation import Report, Standing
    from multiagent_envs.arena.tournament import Results
    from multiagent_envs.learning.runs.comparison import Curve, Group


def environments_table() -> Table:
    table = Table("Environment", "What it is", "Bots", box=box.SIMPLE_HEAD)
    for entry in map(lookup, names()):
        table.add_row(entry.name, entry.summary, ", ".join(entry.bot_names))
    return table


def report_table(report: "Report") -> Table:
    """Builds a table with only the columns that this game fills."""
    rows = [_cells(player) for player in report.players]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    contest = f", seats rotated, {report.draws:,} drawn" if "Wins" in headings else ""
    table = Table(
        title=f"{report.env}: {report.games:,} games, seed {report.seed}{contest}", box=box.SIMPLE_HEAD, pad_edge=False
    )
    table.add_column("Player", overflow="fold", min_width=14)
    for heading in headings[1:]:
        table.add_column(heading, justify="right" if heading in ("Wins", "Score") else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(row[heading] for heading in headings))
    return table


def _cells(player: "Standing") -> dict[str, str]:
    figures = [
        f"{name.replace('_', ' ')} {figure:,.{0 if figure >= 100 else 3}f}"
        for name, figure in player.statistics.items()
        if figure
    ]
    return {
        "Player": printable(f"{player.role}: {player.name}" if player.role else player.name),
        "Wins": f"{player.win_rate:.1%}" if player.interval else "",
        "95% interval": "{:.1%} to {:.1%}".format(*player.interval) if player.interval else "",
        "Score": f"{player.mean_score:,.1f}",
        "Causes of death": _count_lines(player.causes_of_death),
        "Agents": _count_lines(player.agents) if len(player.agents) > 1 else "",
        "Faults": _count_lines(player.faults),
        "Statistics": "\n".join(figures),
    }


def tournament_tables(results: "Results") -> tuple[Table, Table]:
    title = f"{results.env}: {results.games:,} games, seed {results.seed}, seats rotated"
    style: dict[str, Any] = {"box": box.SIMPLE_HEAD, "pad_edge": False}
    ratings = Table(
        "",
        Column("Player", overflow="fold"),
        "Rating",
        "95% interval",
        "Games",
        "Wins",
        "Score",
        "Faults",
        title=title,
        **style,
    )
    head_to_head = Table("", *map(str, range(1, len(results.players) + 1)), title="Row ahead of column", **style)
    for place, (player, shares) in enumerate(zip(results.players, results.head_to_head, strict=True), 1):
        interval, wins = "{:.1f} to {:.1f}".format(*player.interval), f"{player.wins / player.games:.1%}"
        ratings.add_row(
            str(place),
            printable(player.name),
            f"{player.rating:.1f}",
            interval,
            f"{player.games:,}",
            wins,
            f"{player.mean_score:,.1f}",
            f"{player.faults:,}",
        )
        head_to_head.add_row(str(place), *("-" if share is None else f"{share:.0%}" for share in shares))
    return ratings, head_to_head


def comparison_table(groups: Sequence["Group"], curves: Sequence[Mapping[str, "Curve"]], by_time: bool) -> Table:
    """Shows where each group's curves end. `curves` holds them by group, then by measure."""
    headings = ("Runs", "Minutes" if by_time else "Agent steps", *curves[0])
    title = "Means at the end, with 95% intervals across runs"
    table = Table(Column("Group", overflow="fold"), *headings, title=title, box=box.SIMPLE_HEAD, pad_edge=False)
    for group, own in zip(groups, curves, strict=True):
        end = next(iter(own.values())).x[-1]
        cells = [
            f"{mean[-1]:.4g}" + ("" if isnan(margin[-1]) else f" ± {margin[-1]:.3g}")
            for _, mean, margin in own.values()
        ]
        table.add_row(printable(group.label), str(len(group.runs)), f"{end:,.{2 if by_time else 0}f}", *cells)
    return table


def _count_lines(counts: Mapping[str, int]) -> str:
    width = len(f"{max(counts.values(), default=0):,}")
    return "\n".join(f"{count:>{width},} {what}" for what, count in counts.items())
