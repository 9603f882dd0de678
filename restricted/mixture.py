"""A mixed strategy: for each episode, a seat draws one member of a population and plays as that member does."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from games.errors import InputError
from games.options import Checked
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.own_code import playing_options
from multiagent_envs.core.plugins import modules_behind
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Arrays, Rows, merge, split
from multiagent_envs.players.policy_format import MIXTURE, FileContents, read_player
from multiagent_envs.players.protocol import Player
from restricted.converter import MAX_MEMBERS, Delegates, RestrictedToBaseGameActionSpaceConverter
from restricted.delegates import require_self_contained, savable

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Mixture:
    """What PSRO finds without a tree. `weights[seat, member]` is the chance that this seat plays that member."""

    env: str
    options: Mapping[str, Any]
    members: Sequence[Any]
    weights: NDArray[np.float64]

    is_mixed: ClassVar[bool] = True

    def seat_at(self, batch: Batch[Any], seed: int | None, sample: bool) -> Player:
        """Whatever `sample` is, members are drawn by chance, and each plays as it did when its payoffs were sampled."""
        rng, viewing = np.random.default_rng(seed), lookup(self.env).parse_options(self.options).viewing_values()
        converter = RestrictedToBaseGameActionSpaceConverter(self.members, use_delegate_policy_exploration=None)
        delegates = converter.seat_at(batch, int(rng.integers(1 << 62)), viewing)
        return _MixturePlayer(delegates, self.weights, batch, rng)

    def file_contents(self) -> FileContents:
        """Returns the contents of this mixture's file."""
        arrays = pack_members(self.members, self.env, self.options)
        about = {"env": self.env, "options": json.dumps(self.options), "weights": json.dumps(self.weights.tolist())}
        names = [member for member in self.members if isinstance(member, str)]
        if modules := modules_behind([self.env, self.options, names]):
            about["imports"] = json.dumps(sorted(modules))
        return FileContents(MIXTURE, FORMAT_VERSION, about, arrays)

    def save(self, path: str | Path) -> None:
        """Writes a file that holds the members' networks, and only the names of those that are code."""
        self.file_contents().save(path)

    def __repr__(self) -> str:
        return f"mixture of {len(self.members)} members"


class _MixturePlayer(Player):
    def __init__(self, delegates: Delegates, weights: NDArray[Any], batch: Batch[Any], rng: Any) -> None:
        self._delegates, self._rng, self._thresholds = delegates, rng, weights.cumsum(axis=1)[:, :-1]
        self._drawn = np.zeros((batch.num_games, batch.num_seats), np.intp)
        self.reads_obs = any(player.reads_obs for player in delegates.players)

    def act(self, rows: Rows) -> Arrays:
        if not len(rows):
            return []
        games, seats = rows.game[rows.first], rows.seat[rows.first]
        thresholds = self._thresholds[seats % len(self._thresholds)]
        self._drawn[games, seats] = (self._rng.random((len(games), 1)) >= thresholds).sum(axis=1)
        shares = split(rows, range(len(self._delegates.players)), self._drawn[rows.game, rows.seat])
        return merge([self._delegates.ask(index, part) for index, part, _ in shares], [at for *_, at in shares])


def pack_members(members: Sequence[Any], env: str, options: Mapping[str, Any]) -> dict[str, NDArray[np.uint8]]:
    """Returns each member as bytes: those of its own file, or those of its name."""
    arrays = {}
    for index, member in enumerate(savable(each, lookup(env), options) for each in members):
        kind, data = (
            ("name", member.encode()) if isinstance(member, str) else ("member", member.file_contents().to_bytes())
        )
        arrays[f"{kind}.{index}"] = np.frombuffer(data, np.uint8)
    return arrays


def unpack_members(arrays: Mapping[str, NDArray[Any]], env: str) -> list[Any]:
    members: list[Any] = []
    while keys := [key for kind in ("member", "name") if (key := f"{kind}.{len(members)}") in arrays]:
        data = arrays[keys[0]].tobytes()
        members.append(read_player(data) if keys[0].startswith("member") else data.decode(errors="replace"))
        require_self_contained(members[-1], lookup(env))
    return members


class _Description(Checked):
    env: str
    options: dict[str, Any]
    weights: list[Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(max_length=MAX_MEMBERS)]] = Field(
        min_length=2, max_length=2
    )


def read_mixture(contents: FileContents) -> Mixture:
    contents.require_version(FORMAT_VERSION)
    parts = {name: json.loads(contents.description.get(name, "null")) for name in ("options", "weights")}
    about = _Description.parse({**contents.description, **parts})
    options, members = playing_options(about.env, about.options), unpack_members(contents.arrays, about.env)
    lookup(about.env).parse_options(options).require_self_contained()
    if any(len(weights) != len(members) or abs(sum(weights) - 1) > 1e-6 for weights in about.weights):
        raise InputError(f"each seat should have {len(members)} weights that add up to 1")
    return Mixture(about.env, options, members, np.array(about.weights))
