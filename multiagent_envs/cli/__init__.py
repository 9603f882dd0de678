"""The `multiagent-envs` command."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from games.errors import InputError
from multiagent_envs.cli import competing, data, matches, solve, training, watching  # noqa: F401  (each adds its commands)
from multiagent_envs.cli.app import Script, app
from multiagent_envs.cli.bench import command  # noqa: F401


def main(
    arguments: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    train: Callable[..., object] | None = None,
) -> None:
    """`settings` are a script's own values for `--set`, and `train` is its own function in place of `mae.train`."""
    try:
        app(arguments, prog_name="multiagent-envs", obj=Script(settings or {}, train))
    except (InputError, OSError, FloatingPointError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
