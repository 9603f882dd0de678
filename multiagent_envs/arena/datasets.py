"""Records games as a data set for offline RL: Parquet files with RLlib's column names."""

import json
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from multiagent_envs.arena.evaluation import EvaluationSettings
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import Arrays, Role, Rows, concatenate, leaves, scatter, take, zeros
from multiagent_envs.files import require_unused, user_path

FORMAT, FORMAT_VERSION = "multiagent-envs data set", 1
GAMES_AT_ONCE = 64  # an agent's rows are held in memory until it ends
BYTES_BEFORE_WRITING = 64 << 20
FLOATS_A_ROW_GROUP = 4 << 20


def record_dataset(
    name: str,
    players: Any,
    out: str | Path,
    games: int = 1000,
    seed: int = 0,
    sample: bool = False,
    **options: Any,
) -> Path:
    """Plays games with seats rotated, and writes every decision to `ROLE.parquet` in a new folder.

    Args:
        name: The game.
        players: As for `evaluate`.
        out: A new or empty folder, which is returned.
        games: How many games to play.
        seed: The same seed gives the same data.
        sample: Whether policies sample their actions.
        options: The game's options. Its observation and masks are the ones recorded, whatever the players see.
    """
    return record_lineup(Lineup(name, players, sample, **options), user_path(out), games, seed)


def record_lineup(
    lineup: Lineup, folder: Path, games: int, seed: int, on_games: Callable[[int], None] | None = None
) -> Path:
    """The files appear only when they are whole. `on_games` is told how many games each step finishes."""
    EvaluationSettings.parse({"games": games, "seed": seed})
    require_unused(folder)
    lineup.games_at_once = min(lineup.games_at_once, GAMES_AT_ONCE)
    about = {"format": FORMAT, "format_version": FORMAT_VERSION, "env": lineup.entry.name, "games": games, "seed": seed}
    players = [lineup.loaded_players[index].name for index in lineup.loaded_of_team]
    about |= {"options": lineup.options.model_dump(mode="json"), "players": players}
    roles = lineup.entry.make_batch(1, **lineup.options.given()).roles
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as draft:
        with ExitStack() as files:
            writers = {name: _Writer(role, Path(draft), about, files) for name, role in roles.items()}
            for numbers in lineup.split_games(games):
                _record(Match(lineup, numbers, seed, observe=True), numbers.start, writers, on_games)
        folder.mkdir(exist_ok=True)
        for file in Path(draft).iterdir():
            file.rename(folder / file.name)
    return folder


def _record(
    match: Match, first_game: int, writers: Mapping[str, "_Writer"], on_games: Callable[[int], None] | None
) -> None:
    def add(rows: Rows, actions: Arrays | None) -> None:
        if len(rows):
            writers[rows.role.name].add(rows, actions, first_game, match.place_of_seat)

    deciding: dict[str, Rows] = {}
    for steps in match.play():
        for role, actions in match.actions.items():
            add(deciding[role], actions)
        for step in steps.values():
            add(step.endings, None)
        deciding = {role: step.decisions.copy() for role, step in steps.items()}
        if on_games:
            on_games(int(match.batch.finished.sum()))
    for writer in writers.values():
        writer.write_ended()


class _Writer:
    """Holds one role's rows, and writes each agent's whole life in order once it has ended."""

    def __init__(self, role: Role, folder: Path, about: Mapping[str, Any], files: ExitStack) -> None:
        self._role, self._flattener = role, Flattener(role)
        self._held: list[dict[str, Arrays]] = []
        self._new_rows = self._kept_rows = self._lives = 0
        nobody = Rows(role, np.zeros(0, role.row_type), zeros(role.observation_space, 0))
        nobody.action_mask = np.zeros((0, role.mask_size), bool)
        none = np.zeros(0, np.int64)
        empty = self._columns(nobody, None, 0, none[:, None])
        schema = self._table(empty, empty, none, none).schema
        schema = schema.with_metadata({"multiagent_envs": json.dumps({**about, "role": role.name})})
        self._file = files.enter_context(pq.ParquetWriter(folder / f"{role.name}.parquet", schema, compression="zstd"))

    def add(self, rows: Rows, actions: Arrays | None, first_game: int, place_of_seat: NDArray[Any]) -> None:
        """Takes decisions with their actions, or endings with None."""
        self._held.append(self._columns(rows, actions, first_game, place_of_seat))
        self._new_rows += len(rows)
        # Waiting for as many rows again as were kept stops long lives from being sorted over and over.
        if self._new_rows > max(BYTES_BEFORE_WRITING // self._role.row_bytes, self._kept_rows):
            self.write_ended()

    def write_ended(self) -> None:
        if not self._held:
            return
        held = concatenate(self._held)
        order = np.lexsort((held["agent"], held["game"]))  # stable, so each agent's rows stay in order of time
        game, agent, is_ending = (held[name][order] for name in ("game", "agent", "is_ending"))
        is_first = np.r_[True, (game[1:] != game[:-1]) | (agent[1:] != agent[:-1])]
        life = is_first.cumsum() - 1
        has_ended = np.isin(life, life[is_ending])
        places = np.flatnonzero(has_ended & ~is_ending)  # the next row in `order` is the outcome of each
        times, episodes = places - np.flatnonzero(is_first)[life[places]], self._lives + is_first[places].cumsum() - 1
        size = max(FLOATS_A_ROW_GROUP // self._flattener.space.shape[0], 1)
        for part in (slice(start, start + size) for start in range(0, len(places), size)):
            now, then = order[places[part]], order[places[part] + 1]
            self._file.write_table(self._table(take(held, now), take(held, then), times[part], episodes[part]))
        self._lives += int(is_first[places].sum())
        self._new_rows, self._kept_rows = 0, int((~has_ended).sum())
        self._held = [take(held, order[~has_ended])] if self._kept_rows else []

    def _columns(self, rows: Rows, actions: Any, first_game: int, place_of_seat: NDArray[Any]) -> dict[str, Arrays]:
        chosen = zeros(self._role.action_space, len(rows))
        if actions is not None:
            scatter(chosen, slice(None), actions)
        columns = {name: rows.table[name].copy() for name in ("agent", "seat", "reward", "elapsed", "truncated")}
        mask = np.ones((len(rows), self._role.mask_size), bool) if rows.action_mask is None else rows.action_mask
        return columns | {
            "game": first_game + rows.game.astype(np.int64),
            "player": place_of_seat[rows.game, rows.seat],
            "is_ending": np.full(len(rows), actions is None),
            "obs": rows.obs,
            "mask": mask,
            "actions": chosen,
        }

    def _table(self, now: dict[str, Any], then: dict[str, Any], times: Any, episodes: Any) -> pa.Table:
        obs, new_obs = (
            self._flattener.vectors(Rows(self._role, each["game"], each["obs"], each["mask"])) for each in (now, then)
        )
        actions = leaves(now["actions"])
        if len(actions) > 1 or actions[0].ndim > 1:
            actions = [np.concatenate([part.reshape(len(part), prod(part.shape[1:])) for part in actions], axis=1)]
        columns = {
            "eps_id": episodes,
            "t": times,
            "obs": obs,
            **({"action_mask": now["mask"]} if self._role.mask_size else {}),
            "actions": actions[0],
            "rewards": then["reward"] + now["reward"] * (times == 0),  # an agent may earn before its first action
            "new_obs": new_obs,
            "terminateds": then["is_ending"] & ~then["truncated"],
            "truncateds": then["is_ending"] & then["truncated"],
            "elapsed": then["elapsed"],
            **{name: now[name] for name in ("game", "seat", "agent", "player")},
        }
        return pa.table({name: _as_arrow(values) for name, values in columns.items()})


def _as_arrow(values: NDArray[Any]) -> Any:
    return values if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
