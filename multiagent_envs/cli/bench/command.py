"""The `bench` command."""

import dataclasses
import json
import logging
from functools import partial
from typing import Annotated

import typer

from multiagent_envs.cli.app import AsJson, app
from multiagent_envs.cli.bench import SECTIONS
from multiagent_envs.cli.bench import bench as measure
from multiagent_envs.cli.bench.sheet import machine
from multiagent_envs.cli.bench.timing import Request

_USUAL = Request.model_fields


@app.command()
def bench(
    context: typer.Context,
    sections: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(SECTIONS)}. By default, all.")] = None,
    envs: Annotated[list[str] | None, typer.Option("--env", help="Only this game; may be repeated.")] = None,
    seconds: Annotated[float, typer.Option(help="For each figure in each round.")] = _USUAL["seconds"].default,
    rounds: Annotated[int, typer.Option(help="A figure is the median of these.")] = _USUAL["rounds"].default,
    as_json: AsJson = False,
) -> None:
    """Measure training and the games on this machine, beside any installed peers. Exits with 1 on a missed target."""
    request = Request.parse({"seconds": seconds, "rounds": rounds} | ({"envs": envs} if envs else {}))
    log = logging.getLogger("multiagent_envs.envs")
    context.call_on_close(partial(log.setLevel, log.level))
    log.setLevel(logging.ERROR)  # random play runs populations into their caps
    sheets = []
    for sheet in measure(request, sections or ()):
        sheets.append(sheet)
        if not as_json:
            print(f"{sheet.title}\n\n{sheet.markdown()}\n", flush=True)
    misses = sum(sheet.misses for sheet in sheets)
    report = {"machine": machine(), "missed": misses, "sheets": [*map(dataclasses.asdict, sheets)]}
    print(json.dumps(report, indent=2) if as_json else f"{machine()}. Targets missed: {misses}")
    raise typer.Exit(misses > 0)
