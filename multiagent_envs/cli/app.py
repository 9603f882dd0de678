"""The application, and what its commands share. Commands import heavy modules only when they run, to start quickly."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from rich.console import Console
from rich.progress import Progress
from typer.core import TyperGroup

from games.errors import InputError
from multiagent_envs.core.plugins import import_plugin
from multiagent_envs.files import user_path


def _import_modules(modules: list[str] | None) -> None:
    for module in modules or []:
        import_plugin(module)


def _import_option() -> Any:
    """Builds `--import` on a command of its own, since Typer makes an option only from a function's signature."""
    option = typer.Option(
        None,
        "--import",
        metavar="MODULE",
        help="Import a module of your own first, such as `mine` for mine.py; may be repeated.",
        callback=_import_modules,
        is_eager=True,
        expose_value=False,
    )

    def command(modules: list[str] | None = option) -> None: ...

    holder = typer.Typer(add_completion=False)
    holder.command()(command)
    return typer.main.get_command(holder).params[0]


class _Commands(TyperGroup):
    """Gives every command the option `--import`."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        option = _import_option()
        for command in self.commands.values():
            command.params.append(option)


app = typer.Typer(
    cls=_Commands,
    help="Fast multi-agent game environments for RLlib.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


class Script(NamedTuple):
    """What a script in `train/` gives its command."""

    settings: Mapping[str, Any]  # its own values for `--set`; the command line overrides them
    train: Callable[..., object] | None  # called in place of `mae.train`, with the same arguments


def path_option(help: str) -> Any:
    return typer.Option(help=help, parser=user_path, metavar="PATH")


Env = Annotated[str, typer.Argument(help="A name from `list`.")]
Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 opens it to the network.")]
Port = Annotated[int, typer.Option(help="With 0, any that is free.")]
Seed = Annotated[int, typer.Option(help="The same seed plays the same games.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Config = Annotated[Path | None, path_option("A YAML or JSON file of options and settings.")]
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
    """Shows a progress bar. Yields a function that advances it by a number of finished games."""
    errors = console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task("Playing", total=games))
