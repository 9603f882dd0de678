"""The commands that write games out as data."""

from pathlib import Path
from typing import Annotated

import typer

from multiagent_envs.cli.app import (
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
from multiagent_envs.cli.values import gather_values
from multiagent_envs.files import replacing, require_unused

Players = Annotated[list[str], typer.Option("--player", help="Any player, as for `evaluate`. The last fills the rest.")]
Out = Annotated[Path, path_option("A new folder for the files.")]
Sample = Annotated[bool, typer.Option("--sample", help="Policies sample, instead of playing their best.")]


@app.command()
def dataset(
    context: typer.Context,
    env: Env,
    players: Players,
    out: Out,
    games: Annotated[int, typer.Option(help="How many games to play.")] = 1000,
    seed: Seed = 0,
    sample: Sample = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Record games as a data set for offline RL, with a Parquet file for each role."""
    from multiagent_envs.arena.datasets import record_lineup
    from multiagent_envs.arena.match import Lineup

    values = gather_values(context.obj.settings, config, assignments or [])
    refuse_clashes(values, "name", "players", "sample", "self")
    lineup = Lineup(env, players, sample, **values)
    with counting_games(games) as on_games:
        record_lineup(lineup, out, games, seed, on_games)
    _list_saved(out)


@app.command()
def census(
    context: typer.Context,
    env: Env,
    players: Players,
    out: Out,
    steps: Annotated[int | None, typer.Option(help="Stop after this many steps; by default, at the end.")] = None,
    seed: Seed = 0,
    sample: Sample = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Play one episode of a hunter game, and write its population counts and lineage as CSV, with a picture."""
    from multiagent_envs.arena.census import take_census
    from multiagent_envs.learning.runs.curve import draw_populations

    values = gather_values(context.obj.settings, config, assignments or [])
    refuse_clashes(values, "name", "players", "sample", "self", "seed", "steps")
    require_unused(out)
    result = take_census(env, players, seed, sample, steps, **values)
    result.save(out)
    with replacing(out / "populations.png") as draft:
        draw_populations(result.counts, env, draft)
    _list_saved(out)


def _list_saved(folder: Path) -> None:
    for file in sorted(folder.iterdir()):
        console().print(f"Saved {file}", soft_wrap=True)
