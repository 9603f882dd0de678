"""The commands that show a replay, and host a match."""

import json
import secrets
import sys
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from multiagent_envs.cli.app import (
    Assignments,
    Config,
    Env,
    Host,
    Port,
    app,
    console,
    path_option,
    refuse_clashes,
)
from multiagent_envs.cli.outputs import BATTLESNAKE_LOG, announcing, check_output, render_path
from multiagent_envs.cli.values import gather_values
from multiagent_envs.files import user_path


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(help="A replay, or a log of the official Battlesnake CLI.")],
    render: Annotated[
        str | None,
        typer.Option(metavar="FILE.html|FILE.gif|FILE.jsonl|terminal", help="By default, a new page beside it."),
    ] = None,
    battlesnake_log: Annotated[Path | None, path_option("Write it as a log of the official CLI.")] = None,
) -> None:
    """Show a recorded game."""
    from multiagent_envs.arena import export
    from multiagent_envs.arena.battlesnake.logs import lines_of
    from multiagent_envs.arena.replay import load_replay
    from multiagent_envs.arena.replay_format import save_lines

    file = user_path(file)
    loaded = load_replay(file)
    if render is None and not battlesnake_log:
        pages = (file.with_name(f"{file.stem}{f'-{copy}' * (copy > 1)}.html") for copy in count(1))
        render = str(next(page for page in pages if not page.exists()))
    path = None if render is None else render_path(render, [file, battlesnake_log])
    if battlesnake_log:
        check_output(battlesnake_log, BATTLESNAKE_LOG, [file])
        with announcing(battlesnake_log):
            save_lines(lines_of(loaded), battlesnake_log)
    if render is not None:
        with announcing(path):
            export.show(loaded, path, console())


@app.command()
def play(
    context: typer.Context,
    env: Env,
    players: Annotated[
        list[str] | None,
        typer.Option(
            "--player",
            help="`human`, `remote` or any player, once for each seat. Bots fill the seats after a last `human`.",
        ),
    ] = None,
    tick: Annotated[
        float | None, typer.Option(help="Seconds for each step. By default, it waits for every seat.")
    ] = None,
    games: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="For games whose guests give none. By default, a new one each time.")
    ] = None,
    port: Port = 0,
    host: Host = "127.0.0.1",
    as_json: Annotated[bool, typer.Option("--json", help="Print each result as a line of JSON.")] = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Host a match for people in a browser, and for other processes through RemoteEnv."""
    from multiagent_envs.arena.hosting.server import make_app
    from multiagent_envs.arena.hosting.session import HUMAN, Session
    from multiagent_envs.arena.serving import Listener

    def report(result: dict[str, Any]) -> None:
        if listener.is_stopping:  # the guests were cut off, so nobody finished this game
            return
        scores = ", ".join(f"{name} {score:g}" for name, score in zip(result["players"], result["scores"], strict=True))
        print(
            json.dumps(result) if as_json else f"Game {len(session.results)}, {result['steps']} steps: {scores}",
            flush=True,
        )

    values = gather_values(context.obj.settings, config, assignments or [])
    refuse_clashes(values, "name", "players", "sample", "self")
    session = Session(env, players or [HUMAN], tick, secrets.randbits(48) if seed is None else seed, values, games)
    listener = Listener(host, port)
    lines = [
        f"Seat {each.seat} ({session.names[each.seat]}): {listener.url}/seat/{each.token}" for each in session.guests
    ]
    if listener.other_urls:
        lines.append(f"If a device cannot open that, begin the address with {' or '.join(listener.other_urls)}")
    print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)
    listener.run(make_app(session, report, listener.stop))
