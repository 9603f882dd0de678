"""The commands that serve, analyse and export a player, and the flags for playing against a server."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from games.errors import InputError
from multiagent_envs.cli.app import AsJson, Host, Port, app, console, counting_games, path_option
from multiagent_envs.cli.outputs import announcing, render_path
from multiagent_envs.files import user_path

Timeout = Annotated[int | None, typer.Option(metavar="MS", help="The time that a URL has for a move; 500 by default.")]
Parallel = Annotated[
    int | None, typer.Option(help="How many games a URL plays at once. By default up to 16, if it answers quickly.")
]
Author = Annotated[str | None, typer.Option(help="Your Battlesnake user name.")]
Color = Annotated[str | None, typer.Option("--color", "--colour", help="Six hexadecimal digits, such as ff8800.")]
Head = Annotated[str | None, typer.Option(help="The name of a head, such as bendr.")]
Tail = Annotated[str | None, typer.Option(help="The name of a tail, such as curled.")]


def url_options(players: Sequence[str], timeout: int | None, parallel: int | None) -> list[Any]:
    """Returns the players, with `--timeout` and `--parallel` applied to those that are URLs."""
    if not (limits := _given(timeout=timeout, parallel=parallel)):
        return list(players)
    from multiagent_envs.arena.battlesnake.client import url_player

    urls = {name: url_player(name, **limits) for name in players if name.lower().startswith(("http://", "https://"))}
    if not urls:
        raise InputError(f"--{next(iter(limits))} is for players that are URLs, and none of these is")
    return [urls.get(name, name) for name in players]


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


@app.command()
def serve(
    player: Annotated[str, typer.Argument(help="A Battlesnake player. Add +search:MS to set its time for a move.")],
    port: Port = 8000,
    host: Host = "127.0.0.1",
    author: Author = None,
    color: Color = None,
    head: Head = None,
    tail: Tail = None,
    record: Annotated[Path | None, path_option("A folder for a log of each game, and a table of latencies.")] = None,
    search: Annotated[bool, typer.Option(help="Whether a network that the search can use searches unasked.")] = True,
) -> None:
    """Put a snake on the Battlesnake API."""
    from multiagent_envs.arena.battlesnake import server

    server.serve(
        player, port, host, search=search, record=record, **_given(author=author, color=color, head=head, tail=tail)
    )


@app.command()
def analyse(
    file: Annotated[Path, typer.Argument(help="A Battlesnake replay, an official log, or a recorded game.")],
    player: Annotated[str, typer.Option(help="Whose opinion to ask.")] = "baseline",
    snake: Annotated[str | None, typer.Option(help="Show every turn of one snake, by its name, id or seat.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the playouts.")] = 0,
    as_json: AsJson = False,
    render: Annotated[str | None, typer.Option(metavar="FILE.html|FILE.jsonl", help="Save it as a replay.")] = None,
) -> None:
    """Show a player's probabilities and value on each turn of a game, and the turn on which each snake lost."""
    from multiagent_envs.arena import export
    from multiagent_envs.arena.battlesnake import analysis
    from multiagent_envs.arena.replay import load_replay
    from multiagent_envs.cli.analysis_tables import analysis_tables, seat_named

    replay = load_replay(file := user_path(file))
    path = None if render is None else render_path(render, [file])
    seat = None if snake is None else seat_named(snake, replay.header)
    with counting_games(len(replay.frames) + len(replay.header.players)) as on_step:
        result = analysis.analyse(replay, player, seed, on_step)
    if as_json:
        parts: dict[str, Any] = {"snakes": result.snakes, "opinions": result.opinions}
        chosen = {name: [asdict(each) for each in own if seat in (None, each.seat)] for name, own in parts.items()}
        print(json.dumps({"player": result.player, **chosen}, indent=2))
    else:
        console().print(*analysis_tables(result, seat))
    if render is not None:
        with announcing(path, as_json):
            export.show(result.replay, path, console(stderr=as_json))


@app.command("export")
def export_folder(
    player: Annotated[str, typer.Argument(help="A Battlesnake or Bomberman player, such as a run folder.")],
    folder: Annotated[Path | None, typer.Argument(help="A new folder, such as my-snake or agent_code/NAME.")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder, as a flag.")] = None,
    env: Annotated[str | None, typer.Option(help="The game. `baseline` is Bomberman's, unless this says so.")] = None,
    seat: Annotated[int, typer.Option(help="For Bomberman: whose policy, if each seat has its own.")] = 0,
    search: Annotated[bool | None, typer.Option(help="For a snake: whether it searches, as in `serve`.")] = None,
    author: Author = None,
    color: Color = None,
    head: Head = None,
    tail: Tail = None,
) -> None:
    """Write a snake as a folder with a Dockerfile, or a Bomberman player as a BombeRLe agent."""
    from multiagent_envs.arena.export_player import export

    if (folder is None) == (out is None):
        raise InputError("name one folder to write the player into")
    serving = _given(search=search, author=author, color=color, head=head, tail=tail)
    saved = export(player, folder or out or "", env, seat=seat, **serving)
    print(f"Saved {saved}, {'a Battlesnake server' if (saved / 'Dockerfile').exists() else 'a Bomberman agent'}")
