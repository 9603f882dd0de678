"""`solve`: check the request, then iterate, saving as it goes."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from games.errors import InputError, known
from multiagent_envs.core.registry import lookup
from multiagent_envs.learning.interrupts import deferring_interrupts
from restricted.record import Record, Row
from restricted.settings import USUAL_ITERATIONS, Limits, NXDOSettings
from restricted.tabular import PSRO, SOLVED, XDO, CFRPlusSolver, Solver
from restricted.tree import Tree, build_tree, can_walk

SECONDS_BETWEEN_SAVES = 10
_ON_A_TREE: dict[str, Callable[[Tree, str], Solver]] = {"cfr+": CFRPlusSolver, "psro": PSRO, "xdo": XDO}


@dataclass(frozen=True)
class Solution:
    env: str
    method: str
    history: list[Row]  # the last row describes `player`
    is_exact: bool  # if not, the exploitability is what a trained best response gained, and the value is sampled
    player: Any  # a `Table` or a `Policy`
    folder: Path | None

    @property
    def exploitability(self) -> float:
        return self.history[-1].exploitability

    def summary(self) -> dict[str, Any]:
        about = {"exact": self.is_exact, "folder": self.folder and str(self.folder)}
        return {"env": self.env, "method": self.method, **self.history[-1]._asdict(), **about}


def solve(
    name: str,
    method: str = "cfr+",
    out: str | Path | None = None,
    resume: bool = False,
    on_progress: Callable[[Row, float], None] | None = None,
    **values: Any,
) -> Solution:
    """Solve a two-player zero-sum game. `values` are the game's options, the limits and NXDO's settings.

    If `out` is given the run is saved there, on Ctrl-C too.
    """
    entry, method = lookup(name), known("method", method, USUAL_ITERATIONS)
    limits, rest = Limits.take_from(
        values, *([NXDOSettings] if method == "nxdo" else []), entry.batch_type.options_type
    )
    record = Record(None if out is None else Path(out).expanduser(), name, method, resume)
    settings, options = NXDOSettings.take_from(record.with_saved_values(rest), entry.batch_type.options_type)
    batch = entry.make_batch(1, **options)
    if batch.num_seats != 2 or not hasattr(batch, "root"):
        raise InputError(f"{name} cannot be solved; kuhn-v0, leduc-v0, oshi-zumo-v0 and loss-game-v0 can")
    if not limits.given():
        limits = Limits(iterations=USUAL_ITERATIONS[method])
    with ExitStack() as stack:
        tree = _tree_for(batch, method)
        if tree and method in _ON_A_TREE:
            solver = _ON_A_TREE[method](tree, name)
        else:
            solver = _nxdo(name, options, tree, settings, stack)
        record.open(solver, batch.options, settings if method == "nxdo" else None)
        interrupted = stack.enter_context(deferring_interrupts())
        _iterate(solver, limits, record, interrupted.is_set, on_progress)
        record.save(solver, tree)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return Solution(name, method, record.rows, tree is not None, solver.player(), record.path)


def _tree_for(batch: Any, method: str) -> Tree | None:
    if method in _ON_A_TREE and not can_walk(batch):
        raise InputError(f"{method} needs discrete actions; use nxdo")
    try:
        return build_tree(batch)
    except InputError:
        if method in _ON_A_TREE:
            raise
        return None


def _nxdo(name: str, options: Mapping[str, Any], tree: Tree | None, settings: NXDOSettings, stack: ExitStack) -> Solver:
    from multiagent_envs.learning.rllib.ray_setup import running_ray
    from restricted.nxdo import NXDO

    solver = NXDO(name, options, tree, settings)
    stack.enter_context(running_ray())
    return solver


def _iterate(
    solver: Solver, limits: Limits, record: Record, is_interrupted: Callable[[], bool], on_progress: Any
) -> None:
    rows = record.rows
    saved_at = start = time.monotonic()
    earlier = rows[-1].seconds if rows else 0.0
    while not rows or (_share_done(limits, rows[-1], earlier) < 1 and not is_interrupted()):
        standing = solver.advance((limits.iterations or 10**12) - (rows[-1].iterations if rows else 0))
        rows.append(Row(*standing, earlier + time.monotonic() - start))
        if on_progress:
            on_progress(rows[-1], _share_done(limits, rows[-1], earlier))
        if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            record.save(solver, None)
            saved_at = time.monotonic()


def _share_done(limits: Limits, row: Row, earlier_seconds: float) -> float:
    if abs(row.exploitability) < SOLVED or row.exploitability < (limits.target or -float("inf")):
        return 1.0
    by_time = (row.seconds - earlier_seconds) / (60 * limits.minutes) if limits.minutes else 0
    return min(max(row.iterations / limits.iterations if limits.iterations else 0, by_time), 1.0)
