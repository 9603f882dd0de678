"""The commands that list, train, compare, evaluate and export."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

import multiagent_envs as mae
from games.errors import InputError
from multiagent_envs.cli.app import (
    AsJson,
    Assignments,
    Config,
    Env,
    app,
    console,
    counting_games,
    path_option,
    refuse_clashes,
)
from multiagent_envs.cli.outputs import COMPARISON, announcing, check_output, check_suffix, render_path
from multiagent_envs.cli.tables import comparison_table, environments_table, report_table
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


@app.command()
def evaluate(
    context: typer.Context,
    players: Annotated[
        list[str],
        typer.Option(
            "--player", help="A bot, `baseline`, a path or a URL, once for each seat. The last fills the rest."
        ),
    ],
    env: Env = "battlesnake-v0",
    games: Annotated[int, typer.Option(help="How many games to play.")] = 1000,
    seed: Annotated[int, typer.Option(help="The same seed plays the same games.")] = 0,
    as_json: AsJson = False,
    render: Annotated[
        str | None, typer.Option(metavar="FILE.gif|FILE.html|FILE.jsonl|terminal", help="Show the first game.")
    ] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Policies sample, instead of playing their best.")] = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Play games with seats rotated, and report win rates, causes of death and the game's own statistics."""
    from multiagent_envs.arena import export
    from multiagent_envs.arena.evaluation import evaluate_lineup
    from multiagent_envs.arena.match import Lineup
    from multiagent_envs.arena.recording import Recorder

    path = None if render is None else render_path(render, [config])
    values = gather_values(context.obj.settings, config, assignments or [])
    refuse_clashes(values, "name", "players", "sample", "self")
    lineup = Lineup(env, players, sample, **values)
    recorder = None if render is None else Recorder(lineup, seed)
    with counting_games(games) as on_games:
        report = evaluate_lineup(lineup, games, seed, on_games, recorder)
    if as_json:
        print(json.dumps(dataclasses.asdict(report), indent=2))
    else:
        console().print(report_table(report))
    if recorder:
        with announcing(path, as_json):
            export.show(recorder.replay(), path, console(stderr=as_json))


@app.command("export")
def export_agent_folder(
    player: Annotated[str, typer.Argument(help="`baseline`, or a Bomberman run folder or policy file.")],
    folder: Annotated[Path | None, typer.Argument(help="A new folder, such as agent_code/NAME.")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder, as a flag.")] = None,
    seat: Annotated[int, typer.Option(help="Whose policy, if each seat has its own.")] = 0,
) -> None:
    """Write a trained player as a BombeRLe agent folder."""
    from multiagent_envs.arena.bomberle.export import export_agent

    if (folder is None) == (out is None):
        raise InputError("name one folder to write the agent into")
    print(f"Saved {export_agent(player, folder or out or '', seat)}")
