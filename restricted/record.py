"""A solver's folder: its strategy, its progress, and the state that it resumes from."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from games.errors import InputError
from games.options import Options
from multiagent_envs.files import file_to_resume_from, replacing, require_unused, save_csv
from multiagent_envs.players.policy_format import NAMES_IN_A_FOLDER, STRATEGY, Sealed, reading, unseal
from multiagent_envs.players.tabular_policy import Table
from restricted.tabular import Solver, Standing
from restricted.tree import Tree

FORMAT, FORMAT_VERSION, STATE_FILE = "multiagent-envs solver", 1, "state.safetensors"


class Row(NamedTuple):
    iterations: int
    exploitability: float
    value: float
    node_visits: float
    seconds: float


class Record:
    def __init__(self, path: Path | None, env: str, method: str, resume: bool) -> None:
        self.path, self.rows, self._about = path, list[Row](), {"env": env, "method": method}
        self._earlier: Sealed | None = None
        if not resume:
            if path:
                require_unused(path)
            return
        with reading(file_to_resume_from(path, STATE_FILE)) as data:
            self._earlier = unseal(data, FORMAT)
            self._earlier.require_version(FORMAT_VERSION)
        self._require_unchanged(self._about, self._earlier.description)

    def settle(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """A resumed run keeps the values that it was started with."""
        return {**(json.loads(self._earlier.description["values"]) if self._earlier else {}), **values}

    def open(self, solver: Solver, options: Options, settings: Options | None) -> None:
        values = options.model_dump(mode="json") | (settings.model_dump(mode="json") if settings else {})
        self._about["values"] = json.dumps(values)
        if self._earlier:
            self._require_unchanged(values, self.settle({}))
            arrays = dict(self._earlier.arrays)
            self.rows += [Row(int(row[0]), *row[1:]) for row in arrays.pop("history").tolist()]
            solver.restore(arrays, Standing(*self.rows[-1][:-1]))
        elif self.path:
            self.path.mkdir(parents=True, exist_ok=True)

    def save(self, solver: Solver, tree: Tree | None) -> None:
        """With the tree, it also writes the strategy out by the names of its states."""
        if self.path is None:
            return
        Sealed(FORMAT, FORMAT_VERSION, self._about, {**solver.state(), "history": np.array(self.rows)}).save(
            self.path / STATE_FILE
        )
        player = solver.player()
        player.save(self.path / NAMES_IN_A_FOLDER[STRATEGY])
        save_csv(self.path / "progress.csv", [row._asdict() for row in self.rows])
        with replacing(self.path / "exploitability.png") as draft:
            _draw(self.rows, "{method} on {env}".format(**self._about), draft)
        if tree and isinstance(player, Table):
            chances = dict(zip(map(tree.batch.name_state, player.keys), player.values.tolist(), strict=True))
            about = {"format_version": FORMAT_VERSION, "env": player.env, "options": player.options}
            with replacing(self.path / "strategy.json") as draft:
                draft.write_text(json.dumps({**about, "strategy": dict(sorted(chances.items()))}, indent=1))

    def _require_unchanged(self, now: Mapping[str, Any], before: Mapping[str, Any]) -> None:
        for name, value in now.items():
            if before.get(name) != value:
                raise InputError(
                    f"{self.path} was started with {name}={before.get(name)}, and cannot resume with {value}"
                )


def _draw(rows: list[Row], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    gains = [row.exploitability for row in rows]
    for axes, unit in zip(figure.subplots(1, 2, sharey=True), ("iterations", "seconds"), strict=True):
        axes.plot([getattr(row, unit) for row in rows], gains, ".-", color="#1f9d6b")
        axes.set(xlabel=unit, yscale="log" if min(gains) > 0 else "linear")
        axes.grid(alpha=0.3)
    figure.suptitle(f"Exploitability of {title}", parse_math=False)
    figure.savefig(path, format="png", dpi=100)
