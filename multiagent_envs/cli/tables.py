"""Results as tables for the terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rich import box
from rich.table import Table

from multiagent_envs.registry import lookup, names

if TYPE_CHECKING:
    from multiagent_envs.arena.evaluation import Report


def environments_table() -> Table:
    table = Table("Environment", "What it is", "Bots", box=box.SIMPLE_HEAD)
    for entry in map(lookup, names()):
        table.add_row(entry.name, entry.summary, ", ".join(entry.bot_names))
    return table


def report_table(report: "Report") -> Table:
    title = f"{report.env}: {report.games:,} games, seed {report.seed}, seats rotated, {report.draws:,} drawn"
    table = Table(title=title, box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Player", overflow="fold")
    for heading in ("Wins", "95% interval", "Score"):
        table.add_column(heading, justify="right", no_wrap=True)
    counts = {"Causes of death": "causes_of_death"}
    counts |= {"Agents": "agents"} if any(len(player.agents) > 1 for player in report.players) else {}
    counts |= {"Faults": "faults"} if any(player.faults for player in report.players) else {}
    for heading in counts:
        table.add_column(heading, no_wrap=True)
    for player in report.players:
        wins = ("-", "-")
        if player.interval:
            wins = f"{player.win_rate:.1%}", "{:.1%} to {:.1%}".format(*player.interval)
        lists = (_count_lines(getattr(player, name)) for name in counts.values())
        table.add_row(player.name, *wins, f"{player.mean_score:.1f}", *lists)
    return table


def _count_lines(counts: Mapping[str, int]) -> str:
    width = len(f"{max(counts.values(), default=0):,}")
    return "\n".join(f"{count:>{width},} {what}" for what, count in counts.items())
