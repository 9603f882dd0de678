"""`solve`: check the request, then iterate, saving as it goes."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from games.errors import InputError, known
from games.options import Options
from multiagent_envs.core.registry import Entry, lookup
from multiagent_envs.learning.interrupts import deferring_interrupts
from restricted.delegates import savable
from restricted.payoffs import SampledGame, require_two_seats, usual_options
from restricted.record import Record, Row
from restricted.settings import USUAL_ITERATIONS, Limits, NXDOSettings, ResponseSettings
from restricted.tabular import PSRO, SOLVED, XDO, CFRPlusSolver, Solver
from restricted.tree import Tree, build_tree, can_walk

SECONDS_BETWEEN_SAVES = 10
_ON_A_TREE: dict[str, Callable[[Tree, str], Solver]] = {"cfr+": CFRPlusSolver, "psro": PSRO, "xdo": XDO}
_SETTINGS: dict[str, Any] = {"psro": ResponseSettings, "nxdo": NXDOSettings}


@dataclass(frozen=True)
class Solution:
    """What `solve` returns: a player, and how exploitable it was after each iteration."""

    env: str
    method: str
    history: list[Row]  # the last row describes `player`
    is_exact: bool  # if not, the exploitability is a lower bound: what a newly trained response gained
    player: Any  # a `Table`, a `Policy` or a `Mixture`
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
    """Finds a strategy for a two-seat zero-sum game that is hard to exploit.

    Args:
        name: A registered game. `cfr+` and `xdo` need its tree, and `psro` and `nxdo` take any game.
        method: `cfr+`, `psro`, `xdo` or `nxdo`.
        out: A new folder in which to save the run, on Ctrl-C too.
        resume: Whether to carry on the run in `out`.
        on_progress: It is called after each iteration, with its figures and the share of the run that is done.
        values: The game's options, the limits `iterations`, `minutes` and `target`, and the method's settings.
    """
    entry, method = lookup(name), known("method", method, USUAL_ITERATIONS)
    options_type, kind = entry.batch_type.options_type, _SETTINGS.get(method, Options)
    limits, given = Limits.take_from(values, kind, options_type)
    record = Record(None if out is None else Path(out).expanduser(), name, method, resume)
    settings, options = kind.take_from(record.with_saved_values(given), options_type)
    options = usual_options(entry) | options
    batch = entry.make_batch(1, **options)
    require_two_seats(name, batch)
    tree = _tree_for(name, batch, method, settings)
    is_trained = method == "nxdo" or tree is None
    if not limits.given():
        limits = Limits(iterations=USUAL_ITERATIONS["nxdo" if is_trained else method])
    with ExitStack() as stack:
        if tree and not is_trained:
            solver = _ON_A_TREE[method](tree, name)
        else:
            if not resume:
                _refuse_unused(settings, batch, tree)
            members = [] if resume else _first_members(settings, entry, options, is_saved=out is not None)
            solver = _with_responses(entry, options, tree, settings, members, stack)
        record.open(solver, batch.options, settings if is_trained else None)
        interrupted = stack.enter_context(deferring_interrupts())
        _iterate(solver, limits, record, tree is not None, interrupted.is_set, on_progress)
        record.save(solver, tree, tree is not None)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return Solution(name, method, record.rows, tree is not None, solver.player(), record.path)


def _tree_for(name: str, batch: Any, method: str, settings: Any) -> Tree | None:
    """Returns the tree, or None if the method is to sample its payoffs."""
    if method not in _SETTINGS:
        if not can_walk(batch):
            raise InputError(f"{method} needs the whole tree of a game, and {name} has none; use nxdo or psro")
        return build_tree(batch)
    if method == "psro":
        wants_samples = bool(settings.model_fields_set - {"seed"})
    else:  # NFSP plays the members as they are, and the tree cannot tell what a bot's chance or memory will do
        wants_samples = settings.payoff == "win" or (settings.meta == "nfsp" and bool(settings.members))
    try:
        return None if wants_samples else build_tree(batch)
    except InputError:
        return None


def _refuse_unused(settings: Any, batch: Any, tree: Tree | None) -> None:
    uses_cfr = isinstance(settings, NXDOSettings) and settings.uses_cfr(tree is not None)
    unused = {
        "nfsp_steps": uses_cfr and "CFR+ solves the restricted game unless meta=nfsp",
        "scattered": all(role.mask_size for role in batch.roles.values()) and "this game's actions are discrete",
        "payoff_games": tree is not None and "this game's payoffs come from its tree",
    }
    for name, reason in unused.items():
        if reason and name in settings.model_fields_set:
            raise InputError(f"{name} would have no effect, because {reason}; leave it out")


def _first_members(settings: Any, entry: Entry, options: Mapping[str, Any], is_saved: bool) -> list[Any]:
    """Returns the members as files keep them. A run that is to be saved refuses any other before it starts."""
    members = list(settings.members)
    for index, member in enumerate(members):
        with suppress(*() if is_saved else (InputError,)):
            members[index] = savable(member, entry, options)
    return members


def _with_responses(
    entry: Entry, options: Mapping[str, Any], tree: Tree | None, settings: Any, members: list[Any], stack: ExitStack
) -> Solver:
    from multiagent_envs.learning.rllib.ray_setup import running_ray  # these import Ray and torch
    from restricted.nxdo import NXDO
    from restricted.psro import SampledPSRO

    game = SampledGame(entry, options, settings.payoff)
    is_nxdo = isinstance(settings, NXDOSettings)
    solver = NXDO(game, settings, members, tree) if is_nxdo else SampledPSRO(game, settings, members)
    stack.enter_context(running_ray())
    return solver


def _iterate(
    solver: Solver, limits: Limits, record: Record, is_exact: bool, is_interrupted: Callable[[], bool], on_progress: Any
) -> None:
    rows = record.rows
    saved_at = start = time.monotonic()
    earlier = rows[-1].seconds if rows else 0.0
    while not rows or (_share_done(limits, rows[-1], earlier, is_exact) < 1 and not is_interrupted()):
        standing = solver.advance((limits.iterations or 10**12) - (rows[-1].iterations if rows else 0))
        rows.append(Row.of(standing, earlier + time.monotonic() - start))
        if on_progress:
            on_progress(rows[-1], _share_done(limits, rows[-1], earlier, is_exact))
        if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            record.save(solver, None, is_exact)
            saved_at = time.monotonic()


def _share_done(limits: Limits, row: Row, earlier_seconds: float, is_exact: bool) -> float:
    is_solved = is_exact and abs(row.exploitability) < SOLVED
    if is_solved or row.exploitability + row.margin < (limits.target or -float("inf")):
        return 1.0
    by_time = (row.seconds - earlier_seconds) / (60 * limits.minutes) if limits.minutes else 0
    return min(max(row.iterations / limits.iterations if limits.iterations else 0, by_time), 1.0)
