"""A solver's folder: its strategy, its progress, and the state that it resumes from."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from games.errors import InputError
from games.options import Options
from multiagent_envs.files import file_to_resume_from, replacing, require_unused, save_csv
from multiagent_envs.players.policy_format import NAMES_IN_A_FOLDER, STRATEGY, FileContents, parse_contents, reading
from multiagent_envs.players.tabular_policy import Table
from restricted.tabular import Solver, Standing
from restricted.tree import Tree

FORMAT, FORMAT_VERSION, STATE_FILE = "multiagent-envs solver", 2, "state.safetensors"  # version 1 has no margins
JSON_VERSION = 1
PREVIOUS_STATE_FILE = "state.previous.safetensors"


class Row(NamedTuple):
    iterations: int
    exploitability: float
    value: float
    node_visits: float
    seconds: float
    margin: float = 0.0  # half the width of a sampled exploitability's 95% interval

    @classmethod
    def of(cls, standing: Standing, seconds: float) -> "Row":
        return cls(**standing._asdict(), seconds=seconds)

    @property
    def standing(self) -> Standing:
        return Standing(*(getattr(self, name) for name in Standing._fields))


class Record:
    def __init__(self, path: Path | None, env: str, method: str, resume: bool) -> None:
        self.path, self.rows, self._about = path, list[Row](), {"env": env, "method": method}
        self._earlier: FileContents | None = None
        self._has_whole_state = False
        if resume:
            self._earlier = self._newest_state()
            self._earlier.require_version(FORMAT_VERSION)
            self._require_unchanged(self._about, self._earlier.description)
        elif path:
            require_unused(path)

    def with_saved_values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns `values`, over those that a resumed run was started with."""
        return {**(json.loads(self._earlier.description["values"]) if self._earlier else {}), **values}

    def open(self, solver: Solver, options: Options, settings: Options | None) -> None:
        """Restore the solver if the run is resumed, and otherwise make the folder."""
        groups = [options, settings] if settings else [options]
        values = {name: value for group in groups for name, value in group.model_dump(mode="json").items()}
        self._about["values"] = json.dumps(values)
        if self._earlier:
            # An option that is newer than the run had its default then.
            defaults = {
                name: value for group in groups for name, value in type(group)().model_dump(mode="json").items()
            }
            self._require_unchanged(values, defaults | self.with_saved_values({}))
            arrays = dict(self._earlier.arrays)
            self.rows += [Row(int(row[0]), *row[1:]) for row in arrays.pop("history").tolist()]
            solver.restore(arrays, self.rows[-1].standing)
        elif self.path:
            self.path.mkdir(parents=True, exist_ok=True)

    def save(self, solver: Solver, tree: Tree | None, is_exact: bool) -> None:
        """Write the folder's files. Given the tree, also write a tabular strategy as JSON, by its states' names."""
        if self.path is None:
            return
        state = FileContents(FORMAT, FORMAT_VERSION, self._about, {**solver.state(), "history": np.array(self.rows)})
        with replacing(self.path / STATE_FILE) as draft:
            draft.write_bytes(state.to_bytes())
            if self._has_whole_state:
                (self.path / STATE_FILE).replace(self.path / PREVIOUS_STATE_FILE)
        self._has_whole_state = True
        player = solver.player()
        player.save(self.path / NAMES_IN_A_FOLDER[STRATEGY])
        save_csv(self.path / "progress.csv", [row._asdict() for row in self.rows])
        with replacing(self.path / "exploitability.png") as draft:
            subject = "Exploitability" if is_exact else "A lower bound on the exploitability"
            _draw(self.rows, "{} of {method} on {env}".format(subject, **self._about), draft)
        if tree and isinstance(player, Table):
            probs = dict(zip(map(tree.batch.name_state, player.keys), player.values.tolist(), strict=True))
            about = {"format_version": JSON_VERSION, "env": player.env, "options": player.options}
            with replacing(self.path / "strategy.json") as draft:
                draft.write_text(json.dumps({**about, "strategy": dict(sorted(probs.items()))}, indent=1))

    def _newest_state(self) -> FileContents:
        try:
            state = _read_state(file_to_resume_from(self.path, STATE_FILE))
        except InputError as fault:
            if not (self.path and (self.path / PREVIOUS_STATE_FILE).is_file()):
                raise
            state = _read_state(self.path / PREVIOUS_STATE_FILE)
            cause = fault if (self.path / STATE_FILE).exists() else f"{self.path / STATE_FILE} is missing"
            logging.getLogger(__name__).warning("Resuming from the save before the last (%s).", cause)
        else:
            self._has_whole_state = True
        return state

    def _require_unchanged(self, now: Mapping[str, Any], before: Mapping[str, Any]) -> None:
        for name, value in now.items():
            if before.get(name) != value:
                raise InputError(
                    f"{self.path} was started with {name}={before.get(name)}, and cannot resume with {value}"
                )


def _read_state(file: Path) -> FileContents:
    with reading(file) as data:
        return parse_contents(data, FORMAT)


def _draw(rows: list[Row], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    gains, margins = [row.exploitability for row in rows], [row.margin for row in rows]
    for axes, unit in zip(figure.subplots(1, 2, sharey=True), ("iterations", "seconds"), strict=True):
        axes.errorbar([getattr(row, unit) for row in rows], gains, margins, fmt=".-", color="#1f9d6b")
        axes.set(xlabel=unit, yscale="log" if min(gains) > 0 else "linear")
        axes.grid(alpha=0.3)
    figure.suptitle(title, parse_math=False)
    figure.savefig(path, format="png", dpi=100)
