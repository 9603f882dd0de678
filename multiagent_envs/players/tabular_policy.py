"""A strategy as a table from observations to action probabilities, and its player."""

import json
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from games.compiler.randomness import bot_streams
from games.errors import InputError
from games.options import Checked
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Arrays, Rows, leaves, take
from multiagent_envs.players.policy_format import STRATEGY, FileContents
from multiagent_envs.players.protocol import Choice, Player, PolicyOutput
from multiagent_envs.players.sampling import draw_actions

FORMAT_VERSION = 1


def keys_of(obs: Arrays) -> NDArray[np.float32]:
    """Flattens each row's observation into one vector."""
    parts = [np.reshape(part, (len(part), int(np.prod(np.shape(part)[1:])))) for part in leaves(obs)]
    return np.concatenate(parts, axis=1, dtype=np.float32) + np.float32(0)  # -0.0 has other bytes than 0.0


def as_bytes(keys: NDArray[np.float32]) -> NDArray[Any]:
    """Views each key as one item, which NumPy can sort and search."""
    return np.ascontiguousarray(keys).view(f"V{4 * keys.shape[1]}")[:, 0]


class Table:
    """A tabular policy: `values[k]` weighs the actions at observation `keys[k]`. `env` and `options` name its game."""

    is_mixed = True

    def __init__(
        self, keys: Any, values: Any, env: str | None = None, options: Mapping[str, Any] | None = None
    ) -> None:
        keys, values = keys_of(np.asarray(keys)), np.asarray(values)
        if not len(keys) or values.ndim != 2 or len(values) != len(keys) or values.dtype.kind not in "biuf":
            raise InputError(
                f"a table needs a row of numbers for each of its states, but got {values.shape} for {len(keys)}"
            )
        if not (np.isfinite(values).all() and (values >= 0).all() and values.any(axis=1).all()):
            raise InputError("each row of a table needs an action above 0, and none below")
        order = as_bytes(keys).argsort()
        self.keys, self.values, self.env, self.options = keys[order], values[order], env, dict(options or {})

    @classmethod
    def from_dict(cls, entries: Mapping[Any, Any], choices: int) -> Self:
        """Keys are observations as tuples. A value is an action, or a probability for each of the `choices`."""
        rows = [np.arange(choices) == value if np.ndim(value) == 0 else value for value in entries.values()]
        if len({np.shape(key) for key in entries}) > 1 or any(
            np.shape(row) != (choices,) or not np.any(row) for row in rows
        ):
            raise InputError(
                f"a table maps observations of one shape to an action below {choices}, or to {choices} probabilities"
            )
        return cls(list(entries), rows)

    def look_up(self, batch: Batch[Any], rows: Rows) -> NDArray[Any]:
        """Returns each row's action weights, as wide as the role's mask. Clones of an action get 0."""
        keys, choices = keys_of(rows.obs), rows.role.mask_size
        if keys.shape[1] != self.keys.shape[1] or choices < self.values.shape[1]:
            raise InputError(
                f"the table has {self.keys.shape[1]} numbers a state and {self.values.shape[1]} actions, "
                f"but role {rows.role.name!r} has {keys.shape[1]} and {choices}"
            )
        places = as_bytes(self.keys).searchsorted(as_bytes(keys)).clip(max=len(self.keys) - 1)
        for row in (as_bytes(self.keys)[places] != as_bytes(keys)).nonzero()[0][:1]:
            raise InputError(
                f"the table has no entry for seat {rows.seat[row]} in state {batch.name_state(take(rows.obs, row))!r}"
            )
        values = np.zeros((len(rows), choices), self.values.dtype)
        values[:, : self.values.shape[1]] = self.values[places]
        return values

    def seat_at(self, batch: Batch[Any], seed: int | None, sample: bool) -> "TablePlayer":
        return TablePlayer(self, batch, seed, sample)

    def file_contents(self) -> FileContents:
        description = {"env": json.dumps(self.env), "options": json.dumps(self.options)}
        return FileContents(STRATEGY, FORMAT_VERSION, description, {"keys": self.keys, "values": self.values})

    def save(self, path: str | Path) -> None:
        self.file_contents().save(path)

    def __repr__(self) -> str:
        return f"table of {len(self.keys)} states"


class _Description(Checked):
    env: str | None
    options: dict[str, Any]


def read_table(contents: FileContents) -> Table:
    contents.require_version(FORMAT_VERSION)
    about = _Description.parse({name: json.loads(text) for name, text in contents.description.items()})
    if contents.arrays.keys() != {"keys", "values"}:
        raise InputError(f"it should hold the arrays keys and values, but has {reprlib.repr(list(contents.arrays))}")
    return Table(contents.arrays["keys"], contents.arrays["values"], about.env, about.options)


class TablePlayer(Player):
    has_memory = False

    def __init__(self, table: Table, batch: Batch[Any], seed: int | None, sample: bool) -> None:
        self._table, self._batch, self._streams = table, batch, bot_streams(seed, batch.num_games) if sample else None

    def choose(self, rows: Rows) -> Choice:
        weights = self._table.look_up(self._batch, rows).astype(float)
        actions = weights.argmax(axis=1) if self._streams is None else draw_actions(weights, rows, self._streams)
        return Choice(actions, [PolicyOutput(rows, weights / weights.sum(axis=1, keepdims=True), None)])
