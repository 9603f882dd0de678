"""What runs in an exported snake's folder: it reads the folder's description, and serves the snake."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from games.errors import InputError
from games.options import Checked, describe_fault
from multiagent_envs.arena.battlesnake.logs import ENV
from multiagent_envs.arena.battlesnake.looks import Looks
from multiagent_envs.arena.battlesnake.server import make_app, serve
from multiagent_envs.core.plugins import find_imported, import_plugin

DESCRIPTION_FILE = "snake.json"


class Description(Checked):
    """The contents of `snake.json`."""

    format: Literal["multiagent-envs snake"] = "multiagent-envs snake"
    format_version: Literal[1] = 1
    # `player` is a bot's or a registered player's name, a file in the folder, a function as `module:name`, or a
    # `torch.export` program in the folder.
    kind: Literal["name", "file", "function", "program"]
    player: str
    suffix: str = ""  # such as `+search:100`
    search: bool = True
    looks: Looks = Looks()
    imports: list[str] = []  # the user's modules, which lie in `lib`
    trained_on: tuple[str, dict[str, Any]] = ENV, {}  # a program's game and options

    def load(self, folder: Path) -> Any:
        """Returns the player, as `serve` takes it."""
        for module in self.imports:
            import_plugin(module)
        if self.kind == "function":
            return find_imported(self.player)
        if self.kind == "program":
            from multiagent_envs.learning.program_policy import ProgramPolicy

            return ProgramPolicy(*self.trained_on, folder / self.player)
        return f"{folder / self.player if self.kind == 'file' else self.player}{self.suffix}"


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION_FILE
    try:
        return Description.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        raise InputError(f"cannot load {path}: {describe_fault(error.errors()[0])}") from None


def main(folder: Path) -> None:
    """Its flags default to environment variables, which is how hosts configure a container."""
    parser = argparse.ArgumentParser(description="Serve this folder's snake on the Battlesnake API.")
    parser.add_argument("--port", type=int, default=os.environ.get("PORT", "8000"))
    parser.add_argument("--host", default=os.environ.get("SNAKE_HOST", "127.0.0.1"))
    parser.add_argument("--record", default=os.environ.get("SNAKE_RECORD") or None, help="a folder for its games")
    parser.add_argument("--compile", action="store_true", help="compile the snake, play one move, and exit")
    flags = parser.parse_args()
    try:
        description = read_description(folder)
        player, settings = description.load(folder), {"search": description.search, **description.looks.model_dump()}
        if flags.compile:
            make_app(player, **settings)
        else:
            serve(player, flags.port, flags.host, record=flags.record, **settings)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
