"""Measuring rates in CPU time, and setting them against targets."""

import platform
import statistics
from collections.abc import Callable, Mapping
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

ROUNDS = 5

Trial = Callable[[], float]  # runs once, and returns a rate


def median_rates(trials: Mapping[str, Trial], rounds: int = ROUNDS) -> dict[str, float]:
    """The trials take turns, so that a drift in the machine's speed falls on all alike. The first round warms up."""
    results = [{name: trial() for name, trial in trials.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(result[name] for result in results) for name in trials}


class Results:
    def __init__(self) -> None:
        self._table = Table("Work", "Ours", "Against", "Its rate", "Ratio", "Target", box=box.MARKDOWN)
        self._missed = False

    def note(self, work: str, value: str) -> None:
        self._table.add_row(work, value)

    def compare(self, work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
        missed = target is not None and bool(ours < target * theirs)
        verdict = "" if target is None else f"{target:g}x" + " MISSED" * missed
        self._table.add_row(work, short(ours), peer, short(theirs), f"{float(f'{ours / theirs:.3g}'):,g}x", verdict)
        self._missed |= missed

    def finish(self) -> None:
        """Print a Markdown table, and exit with 1 if a target was missed."""
        print(f"{_processor()}, Python {platform.python_version()}")
        Console(width=200, markup=False).print(self._table)
        raise SystemExit(self._missed)


def short(rate: float) -> str:
    return f"{rate / 1e6:.3g}M" if rate >= 1e6 else f"{rate / 1e3:.3g}k" if rate >= 1e3 else f"{rate:.3g}"


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.processor())
