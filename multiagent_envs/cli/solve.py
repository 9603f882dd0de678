"""The `solve` command."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from multiagent_envs.cli.app import AsJson, Assignments, Config, Env, app, console, path_option, refuse_clashes
from multiagent_envs.cli.values import gather_values
from multiagent_envs.files import unused_run_folder


@app.command()
def solve(
    context: typer.Context,
    env: Env,
    method: Annotated[str, typer.Option(metavar="cfr+|psro|xdo|nxdo", help="The solver.")] = "cfr+",
    iterations: Annotated[int | None, typer.Option(help="Stop after this many, in all.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    target: Annotated[float | None, typer.Option(help="Stop below this exploitability.")] = None,
    seed: Annotated[int | None, typer.Option(help="For trained responses; the exact solvers need none.")] = None,
    out: Annotated[Path | None, path_option("A new folder for the run; by default one in runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on the run in --out.")] = False,
    as_json: AsJson = False,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Find a strategy for a two-seat zero-sum game that is hard to exploit. Ctrl-C saves first."""
    from restricted import solving

    values = gather_values(context.obj.settings, config, assignments or [])
    refuse_clashes(values, "name", "method", "out", "resume", "on_progress")
    flags = {
        "iterations": iterations,
        "minutes": minutes,
        "target": target,
        "seed": seed if method.lower() in ("psro", "nxdo") else None,
    }
    values |= {name: value for name, value in flags.items() if value is not None}
    errors, printed_at = console(stderr=True), [-1.0]
    with Progress(
        BarColumn(20),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task("", total=1)

        def show(row: Any, share_done: float) -> None:
            figure = (
                f"at least {row.exploitability:.3g} ± {row.margin:.2g}" if row.margin else f"{row.exploitability:.4g}"
            )
            line = f"iteration {row.iterations:,}: exploitability {figure}"
            bar.update(task, completed=share_done, description=line)
            if bar.disable and row.seconds > printed_at[0] + 2:
                printed_at[0] = row.seconds
                errors.print(f"{row.seconds:6.0f} s  {line}")

        solution = solving.solve(env, method, out if out or resume else unused_run_folder(env), resume, show, **values)
    summary = solution.summary()
    kind = "Exploitability" if solution.is_exact else "A lower bound on the exploitability: a new response gains"
    text = "{exploitability:.6g}" if solution.is_exact else "{exploitability:.4g} ± {margin:.2g}"
    text += " after {iterations:,} iterations; the first player's value is {value:.6g}"
    text += "\nSaved in {folder}"
    print(json.dumps(summary, indent=2) if as_json else f"{kind} {text.format(**summary)}")
