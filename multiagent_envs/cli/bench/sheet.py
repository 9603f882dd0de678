"""Results as tables."""

import platform
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

AGAINST_PEERS = ("Work", "Ours", "Against", "Its rate", "Ratio")


@dataclass(frozen=True)
class Figure:
    """A number, with the least or the most that it should be."""

    value: float
    unit: str = "x"
    least: float | None = None
    most: float | None = None

    @property
    def is_missed(self) -> bool:
        return (self.least is not None and self.value < self.least) or (
            self.most is not None and self.value > self.most
        )

    def __str__(self) -> str:
        bounds = [
            f" ({word} {bound:g}{', missed' * self.is_missed})"
            for word, bound in (("target", self.least), ("limit", self.most))
            if bound is not None
        ]
        return f"{float(f'{self.value:.3g}'):,g}{self.unit}{''.join(bounds)}"


@dataclass
class Sheet:
    """A cell is text, a rate, a `Figure`, or None for what does not apply."""

    name: str
    title: str
    headings: tuple[str, ...]
    rows: list[list[Any]] = field(default_factory=list)

    def compare(self, work: str, ours: float, peer: str, theirs: float | None, target: float | None = None) -> None:
        self.rows.append([work, ours, peer, theirs, theirs and Figure(ours / theirs, least=target)])

    @property
    def misses(self) -> int:
        return sum(isinstance(cell, Figure) and cell.is_missed for row in self.rows for cell in row)

    def markdown(self) -> str:
        lines = [self.headings, ["---"] * len(self.headings), *(map(_text, row) for row in self.rows)]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    rate = float(f"{cell:.3g}")
    return f"{rate / 1e6:g}M" if rate >= 1e6 else f"{rate / 1e3:g}k" if rate >= 1e3 else f"{rate:g}"


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    return f"{processor}, Python {platform.python_version()}"
