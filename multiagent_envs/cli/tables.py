"""Results as tables for the terminal."""

from typing import TYPE_CHECKING

from rich import box
from rich.table import Table

from multiagent_envs.registry import lookup, names

if TYPE_CHECKING:
    from multiagent_envs.arena.evaluation import Report


def environments_table() -> Table:
    table = Table("Environment", "What it is", "Bots", box=box.SIMPLE_HEAD)
    for entry in map(lookup, names()):
        table.add_row(entry.name, entry.summary, ", ".join(entry.bots))
    return table


def report_table(report: "Report") -> Table:
    title = f"{report.env}: {report.games:,} games, seed {report.seed}, seats rotated, {report.draws:,} drawn"
    table = Table(title=title, box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Player", overflow="fold")
    for heading in ("Wins", "95% interval", "Score"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Causes of death", no_wrap=True)
    for player in report.players:
        wins = ("-", "-")
        if player.interval:
            wins = f"{player.win_rate:.1%}", "{:.1%} to {:.1%}".format(*player.interval)
        causes = "\n".join(f"{count:>5,} {cause}" for cause, count in player.causes_of_death.items())
        table.add_row(player.name, *wins, f"{player.mean_score:.1f}", causes)
    return table
