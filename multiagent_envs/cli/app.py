"""The application, and what its commands share. Each imports what it needs when it runs, so errors come at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from games.errors import InputError

app = typer.Typer(
    help="Fast multi-agent game environments for RLlib.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Env = Annotated[str, typer.Argument(help="A name from `list`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Config = Annotated[Path | None, typer.Option(help="A YAML or JSON file of options and settings.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One option or setting; may be repeated.")
]


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def refuse_clashes(values: dict[str, object], *flags: str) -> None:
    for flag in flags:
        if flag in values:
            raise InputError(f"{flag!r} is not an option here; see --help for the command's own flags")


@contextmanager
def counting_games(games: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to tell how many more games have finished."""
    side = console(stderr=True)
    with Progress(console=side, transient=True, disable=not side.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task("Playing", total=games))
