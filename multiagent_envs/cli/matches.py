"""The commands that evaluate and rate players."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from multiagent_envs.cli.app import (
    AsJson,
    Assignments,
    Config,
    Env,
    Seed,
    app,
    console,
    counting_games,
    path_option,
    refuse_clashes,
)
from multiagent_envs.cli.competing import Parallel, Timeout, url_options
from multiagent_envs.cli.outputs import RATINGS, announcing, check_output, check_suffix, render_path
from multiagent_envs.cli.tables import report_table, tournament_tables
from multiagent_envs.cli.values import gather_values
from multiagent_envs.files import require_unused


@app.command()
def evaluate(
    context: typer.Context,
    players: Annotated[
        list[str],
        typer.Option(
            "--player", help="A bot, `baseline`, a path or a URL, once for each seat or team. The last fills the rest."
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
    timeout: Timeout = None,
    parallel: Parallel = None,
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
    lineup = Lineup(env, url_options(players, timeout, parallel), sample, **values)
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


@app.command()
def tournament(
    context: typer.Context,
    env: Env,
    players: Annotated[list[str], typer.Option("--player", help="Two or more.")],
    games: Annotated[int, typer.Option(help="How many games to play, in all.")] = 1000,
    seed: Seed = 0,
    as_json: AsJson = False,
    csv: Annotated[Path | None, path_option("A file for the ratings and the head-to-head table.")] = None,
    out: Annotated[Path | None, path_option("A new folder for the JSON, the CSV and a picture.")] = None,
    timeout: Timeout = None,
    parallel: Parallel = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Rate players by playing them against each other."""
    from multiagent_envs.arena import standings
    from multiagent_envs.arena.tournament import tournament as play_all

    values = gather_values(context.obj.settings, config, assignments or [])
    refuse_clashes(values, "name", "players", "games", "seed", "on_games")
    if out:
        require_unused(out)
    if csv:
        check_suffix(csv, [".csv"])
        check_output(csv, RATINGS, [config, out])
    with counting_games(games) as on_games:
        results = play_all(env, url_options(players, timeout, parallel), games, seed, on_games, **values)
    if as_json:
        print(json.dumps(dataclasses.asdict(results), indent=2))
    else:
        console().print(*tournament_tables(results))
    if out:
        standings.save_results(results, out)
        console(as_json).print(f"Saved {out}", soft_wrap=True)
    if csv:
        with announcing(csv, as_json):
            standings.save_table(results, csv)
