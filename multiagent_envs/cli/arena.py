"""The commands that serve, host, rate and replay."""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from games.errors import InputError
from multiagent_envs.cli.app import AsJson, Assignments, Config, Env, app, console, counting_games, refuse_clashes
from multiagent_envs.cli.tables import tournament_tables
from multiagent_envs.cli.values import gather_values
from multiagent_envs.files import require_unused

Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 opens it to the network.")]
Port = Annotated[int, typer.Option(help="With 0, any that is free.")]
Seed = Annotated[int, typer.Option(help="The same seed plays the same games.")]


@app.command()
def serve(
    player: Annotated[str, typer.Argument(help="A Battlesnake player. Add +search or +search:MS to look ahead.")],
    port: Port = 8000,
    host: Host = "127.0.0.1",
) -> None:
    """Put a snake on the Battlesnake API."""
    from multiagent_envs.arena.battlesnake.server import make_app
    from multiagent_envs.arena.serving import Listener

    application = make_app(player)
    if "torch" in sys.modules:  # one move is too small to share among threads, which then only hold each other up
        sys.modules["torch"].set_num_threads(1)
    listener = Listener(host, port)
    print(f"Serving {player} at {listener.url}", flush=True)
    listener.run(application)


@app.command()
def tournament(
    context: typer.Context,
    env: Env,
    players: Annotated[list[str], typer.Option("--player", help="Two or more.")],
    games: Annotated[int, typer.Option(help="How many games to play, in all.")] = 1000,
    seed: Seed = 0,
    as_json: AsJson = False,
    csv: Annotated[Path | None, typer.Option(help="A file for the ratings and the head-to-head table.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the JSON, the CSV and a picture.")] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Rate players by playing them against each other."""
    from multiagent_envs.arena import export, standings
    from multiagent_envs.arena.tournament import tournament as play_all

    values = gather_values(context.obj, config, assignments or [])
    refuse_clashes(values, "name", "players", "games", "seed", "on_games")
    if out:
        require_unused(out)
    if csv:
        export.check_target(str(csv), (".csv",))
    with counting_games(games) as on_games:
        results = play_all(env, players, games, seed, on_games, **values)
    if as_json:
        print(json.dumps(dataclasses.asdict(results), indent=2))
    else:
        console().print(*tournament_tables(results))
    if out:
        standings.save_results(results, out)
    if csv:
        standings.save_table(results, csv)


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(help="A replay, or a log of the official Battlesnake CLI.")],
    render: Annotated[
        str | None,
        typer.Option(metavar="FILE.html|FILE.gif|FILE.jsonl|terminal", help="By default, a new page beside it."),
    ] = None,
    battlesnake_log: Annotated[Path | None, typer.Option(help="Write it as a log of the official CLI.")] = None,
) -> None:
    """Show a recorded game."""
    from multiagent_envs.arena import export
    from multiagent_envs.arena.battlesnake.logs import lines_of
    from multiagent_envs.arena.replay import load_replay, save_lines

    loaded = load_replay(file)
    if any(target and Path(target).resolve() == file.expanduser().resolve() for target in (render, battlesnake_log)):
        raise InputError(f"{file} is the replay itself; name another file to write")
    if battlesnake_log:
        loaded.draw(0, "ansi")
        save_lines(lines_of(loaded), battlesnake_log)
    if render or not battlesnake_log:
        pages = (file.with_name(f"{file.stem}{f'-{copy}' * (copy > 1)}.html") for copy in range(1, 10**6))
        target = render or str(next(page for page in pages if not page.exists()))
        export.show(loaded, target, console())
        if target != "terminal":
            print(f"Saved {target}")


@app.command()
def play(
    context: typer.Context,
    env: Env,
    players: Annotated[
        list[str] | None,
        typer.Option("--player", help="`human`, `remote` or any player, a seat. By default you, against a bot."),
    ] = None,
    tick: Annotated[float | None, typer.Option(help="Seconds a step. By default, it waits for every seat.")] = None,
    games: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For games whose guests give none.")] = 0,
    port: Port = 0,
    host: Host = "127.0.0.1",
    as_json: Annotated[bool, typer.Option("--json", help="Print each result as a line of JSON.")] = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Host a match for people in a browser, and for other processes through RemoteEnv."""
    from multiagent_envs.arena.hosting.server import make_app
    from multiagent_envs.arena.hosting.session import Session, usual_players
    from multiagent_envs.arena.serving import Listener

    def report(result: dict[str, Any]) -> None:
        scores = ", ".join(f"{name} {score:g}" for name, score in zip(result["players"], result["scores"], strict=True))
        print(
            json.dumps(result) if as_json else f"Game {len(table.results)}, {result['steps']} steps: {scores}",
            flush=True,
        )

    values = gather_values(context.obj, config, assignments or [])
    refuse_clashes(values, "name", "players", "sample", "self")
    table = Session(env, players or usual_players(env, values), tick, seed, values)
    listener = Listener(host, port)
    for guest in table.guests:
        print(
            f"Seat {guest.seat} ({table.names[guest.seat]}): {listener.url}/seat/{guest.token}",
            file=sys.stderr if as_json else sys.stdout,
            flush=True,
        )
    listener.run(make_app(table, games, report, listener.stop))
