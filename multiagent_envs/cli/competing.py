"""The commands that serve and export a player."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from games.errors import InputError
from multiagent_envs.cli.app import (
    Host,
    Port,
    app,
)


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
