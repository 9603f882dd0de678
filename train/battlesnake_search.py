"""Train snakes with a search as teacher: `python train/battlesnake_search.py [--out DIR] [--set KEY=VALUE]`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from games.errors import InputError
from multiagent_envs.cli.app import Assignments, Config, path_option, refuse_clashes
from multiagent_envs.cli.values import gather_values
from multiagent_envs.files import unused_run_folder
from multiagent_envs.learning.expert_iteration import train_with_search


def main(
    out: Annotated[Path | None, path_option("A new folder for the policy; by default one in runs/.")] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Train a snake by expert iteration. Ctrl-C saves first."""
    values = gather_values({}, config, assignments or [])
    refuse_clashes(values, "out", "callbacks")
    with Progress(transient=True) as progress:
        task = progress.add_task("Training", total=1)

        def show(metrics: dict[str, float]) -> None:
            progress.update(task, completed=metrics["share_done"])

        run = train_with_search(out or unused_run_folder("battlesnake-v0"), [show], **values)
    print(f"To see it play: python train/evaluate.py --player {run}+search --render game.gif")


if __name__ == "__main__":
    try:
        typer.run(main)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
