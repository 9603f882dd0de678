"""The commands that list games, train, and compare runs."""

from pathlib import Path
from typing import Annotated

import typer

import multiagent_envs as mae
from multiagent_envs.cli.app import (
    Assignments,
    Config,
    Env,
    app,
    console,
    path_option,
    refuse_clashes,
)
from multiagent_envs.cli.outputs import COMPARISON, announcing, check_output, check_suffix
from multiagent_envs.cli.tables import comparison_table, environments_table
from multiagent_envs.cli.values import gather_values
from multiagent_envs.files import replacing, user_path


@app.command("list")
def list_environments() -> None:
    """List the environments and their bots."""
    console().print(environments_table())


@app.command()
def train(
    context: typer.Context,
    env: Env,
    algo: Annotated[str | None, typer.Option(metavar="ppo|appo|impala|dqn", help="By default, ppo.")] = None,
    minutes: Annotated[float | None, typer.Option(help="How long to train; each game has a default.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the run; by default one in runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on the run in --out.")] = False,
    seed: Annotated[int | None, typer.Option(help="Seeds the games and the network.")] = None,
    config: Config = None,
    assignments: Assignments = None,
    address: Annotated[str | None, typer.Option(help="A Ray cluster to join, instead of a local Ray.")] = None,
) -> None:
    """Train by self-play. Ctrl-C saves first."""
    flags = {name: value for name, value in (("algo", algo), ("minutes", minutes), ("seed", seed)) if value is not None}
    values = dict(context.obj.settings)
    for source in (gather_values({}, config, []), gather_values({}, None, assignments or []), flags):
        if "minutes" in source:  # the last source that gives the run a length decides it
            values.pop("steps", None)
        values |= source
    refuse_clashes(values, "name", "out", "address", "resume", "callbacks")
    (context.obj.train or mae.train)(env, out=out, address=address, resume=resume, **values)


@app.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(help="Run folders. Those that differ only in the seed are a group.")],
    out: Annotated[Path, path_option("The picture, a PNG file.")] = Path("comparison.png"),
    measures: Annotated[
        list[str] | None, typer.Option("--measure", help="A measure to plot; may be repeated. By default, all.")
    ] = None,
    by_time: Annotated[bool, typer.Option("--by-time", help="Plot by minutes, instead of agent steps.")] = False,
) -> None:
    """Plot the learning curves of groups of runs, with 95% intervals."""
    from multiagent_envs.learning.runs import comparison

    check_suffix(out, [".png"])
    check_output(out, COMPARISON)
    groups = comparison.read_groups([user_path(run) for run in runs])
    measures = comparison.choose_measures(groups, measures or [])
    curves = [{name: comparison.mean_curve(group, name, by_time) for name in measures} for group in groups]
    console().print(comparison_table(groups, curves, by_time))
    with announcing(out), replacing(out) as draft:
        comparison.draw_comparison(groups, measures, by_time, draft)
