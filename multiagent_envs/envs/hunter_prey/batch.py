import logging
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.compiling import Part
from games.compiler.randomness import bot_streams
from games.errors import InputError, known
from games.hunter_prey import statistics
from games.hunter_prey.config import Rules, make_worlds, world_bytes
from games.hunter_prey.observing import CHANNELS
from games.hunter_prey.scene import Scene, snapshot_of
from games.hunter_prey.scripts import play_by_script
from games.hunter_prey.state import (
    CAUSES,
    FIRST_ACTION,
    FULL,
    HUNTER,
    LEFT,
    MAX_SIZE,
    NO_PARENT,
    PREY,
    SPECIES,
    TOTALS,
    Event,
)
from games.hunter_prey.stepping import DECISIONS, ENDINGS, KINDS, advance, fill_rows
from multiagent_envs.core.allocating import Allocator, row_bytes
from multiagent_envs.core.batch import BatchSettings, Crowd, EnvOptions, Step
from multiagent_envs.core.rows import Arrays, Role, Rows
from multiagent_envs.core.threads import in_parallel
from multiagent_envs.envs.hunter_prey.memory import Loan, output_of, workspaces
from multiagent_envs.envs.records import RecordBatch
from multiagent_envs.players.protocol import Player

_INFOS = {"parent": np.int64} | dict.fromkeys(("cause", "hunters", "prey", "refused_births"), np.int32)
_NO_ACTIONS = np.zeros(0, np.int64)
ANIMALS_A_GAME = 10  # of a lockstep game's work, for sharing worlds among threads


class HunterPreyOptions(EnvOptions, Rules):
    pass


class HunterPrey(RecordBatch[HunterPreyOptions]):
    options_type = HunterPreyOptions
    seats_are_roles = True

    def __init__(self, options: HunterPreyOptions, settings: BatchSettings) -> None:
        self._both_roles = [_role(options, species) for species in range(2)]
        roles = [self._both_roles[species] for species in options.agent_species]
        game_bytes = world_bytes(options) + 2 * options.capacity * sum(map(row_bytes, roles))
        super().__init__(options, settings, roles, len(roles), game_bytes)
        self.state = make_worlds(options, self.num_games)
        rewards = self.state.natures["rewards"]
        for_surviving = dict(zip(SPECIES, rewards[:, Event.SURVIVED].tolist(), strict=True))
        self.crowd = Crowd("parent", NO_PARENT, for_surviving, bool(rewards[:, [Event.ATE, Event.REPRODUCED]].any()))
        self._allocators = [Allocator(role).rows for role in self._both_roles]
        self._no_rows = [allocate(0) for allocate in self._allocators]
        self._capacity = options.capacity
        self._seated = [(SPECIES[one], 2 * one + DECISIONS, 2 * one + ENDINGS) for one in options.agent_species]
        self._divide(max(sum(options.starts) // ANIMALS_A_GAME, 1))
        self._none = np.zeros(self.num_games, bool)
        self._totals = np.zeros((self.num_games, 2, TOTALS), np.int64)
        self._counts = np.zeros((len(self._parts), KINDS), np.int64)  # of rows, by part

    def animals(self, species: str, game: int = 0) -> dict[str, NDArray[Any]]:
        """The living of one species, oldest first: `number`, `parent`, `x`, `y`, `age` and `energy`."""
        self._require_game(game)
        index = SPECIES.index(known("species", species, SPECIES))
        living = self.state.animals[game, index, : self.state.worlds["count"][game, index]]
        return {name: living[name].copy() for name in ("number", "parent", "x", "y", "age", "energy")}

    def step_on_loan(self, actions: Mapping[str, Any]) -> dict[str, Any]:
        """For one world, the kernels are called directly: sharing out work takes as long as ten animals' dicts."""
        if self.num_games > 1 or self.settings.autoreset or self._is_shelved:
            return self.step(actions)
        loan, chosen = self._loan, _by_species(self._check(actions))
        news = advance(
            self.state, self._everything, chosen, loan.herds, False, self._finished, self._totals, loan.counts
        )
        if True in news:
            self._take_note(*news)
        first_rows = np.zeros(KINDS, np.int64)
        fill_rows(self.state, self._everything, loan.index, self._none, self._finished, loan.outputs, first_rows)
        counts, cuts, steps = loan.counts.tolist(), loan.cuts, {}
        for name, decisions, endings in self._seated:
            steps[name] = cuts[decisions](counts[decisions]), cuts[endings](counts[endings])
        return self._await(steps)  # type: ignore[arg-type]

    @cached_property
    def _loan(self) -> Loan:
        return Loan(self._both_roles)

    def census(self, game: int = 0) -> dict[str, int]:
        self._require_game(game)
        return dict(zip(("hunters", "prey"), self.state.worlds["count"][game].tolist(), strict=True))

    def totals(self) -> NDArray[Any]:
        return self._totals[:, self.options.agent_species]

    def summarise(self, totals: NDArray[Any], games: int) -> dict[str, float]:
        return statistics.summarise(totals, games)

    def _reset(self, streams: NDArray[np.uint64] | None) -> dict[str, Step]:
        if streams is not None:
            self.state.worlds["rng"] = streams
        sizes = [*map(len, self._choose_parts())]
        self.state.worlds["over"][slice(None) if self._chosen is None else self._chosen] = True  # so it has no endings
        self._counts.fill(0)
        if self._chosen is None:
            self._totals.fill(0)
        for species in self.options.agent_species:
            self._counts[: len(sizes), 2 * species + DECISIONS] = np.multiply(sizes, self.options.starts[species])
        return self._report(~self._none)

    def _step(self, actions: dict[str, Arrays]) -> dict[str, Step]:
        chosen = _by_species(actions)
        if len(parts := self._choose_parts()) == 1:
            self._take_note(*self._advance(parts[0], chosen, self._counts[0]))
        else:
            firsts = zip(*map(self._first_rows, SPECIES), strict=True)
            shares = [(chosen[HUNTER][hunter:], chosen[PREY][prey:]) for hunter, prey in firsts][:-1]
            jobs = list(zip(parts, shares, self._counts, strict=False))
            self._take_note(*map(any, zip(*in_parallel(self._advance, jobs, self.settings.threads), strict=True)))
        return self._report(self._finished if self.settings.autoreset else self._none)

    def _take_note(self, has_finished: bool, is_capped: bool) -> None:
        if has_finished:
            rewards = self.state.natures["rewards"]
            self._scores[:] = (self._totals[..., : len(Event)] * rewards).sum(axis=2)[:, self.options.agent_species]
        if is_capped:
            _tell_of_cap(self._capacity)

    def _advance(self, part: Part, actions: Any, counts: Any) -> tuple[bool, bool]:
        herds = workspaces.for_capacity(self._capacity)[0]
        return advance(self.state, part, actions, herds, self.settings.autoreset, self._finished, self._totals, counts)

    def _report(self, restarts: NDArray[np.bool_]) -> dict[str, Step]:
        counts, is_whole, rows = self._counts[: len(self._parts)], len(self._parts) == 1, []
        for kind, count in enumerate(counts.tolist()[0] if is_whole else counts.sum(axis=0).tolist()):
            rows.append(self._allocators[kind // 2](count) if count else self._no_rows[kind // 2])
        outputs = tuple(map(output_of, rows))
        if is_whole:
            self._fill(self._parts[0], restarts, outputs, np.zeros(KINDS, np.int64))
        else:
            firsts = counts.cumsum(axis=0) - counts
            jobs = [(part, restarts, outputs, first) for part, first in zip(self._parts, firsts, strict=True)]
            in_parallel(self._fill, jobs, self.settings.threads)
        steps = {}
        for name, decisions, endings in self._seated:
            steps[name] = Step(rows[decisions], rows[endings])
        return steps

    def _fill(self, part: Part, restarts: NDArray[np.bool_], outputs: Any, first_rows: Any) -> None:
        index = workspaces.for_capacity(self._capacity)[1]
        fill_rows(self.state, part, index, restarts, self._finished, outputs, first_rows)

    def snapshot(self, game: int) -> dict[str, Any]:
        return snapshot_of(self.state, game)

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        from games.hunter_prey import picture, text

        return (text.draw_text if mode == "ansi" else picture.draw_picture)(Scene.of(snapshot, names))


class HuntersOptions(HunterPreyOptions):
    usual = {"scripted": "prey"}


class Hunters(HunterPrey):
    options_type = HuntersOptions


class EcosystemOptions(HunterPreyOptions):
    usual = {"preset": "ecosystem"}


class Ecosystem(HunterPrey):
    options_type = EcosystemOptions


class ScriptedBot(Player):
    """Hunters chase the nearest prey, and prey flee the nearest hunter."""

    has_memory = reads_obs = False

    def __init__(self, batch: HunterPrey, seed: int | None) -> None:
        self._batch, self._streams = batch, bot_streams(seed, batch.num_games)

    def act(self, rows: Rows) -> NDArray[Any]:
        batch, actions = self._batch, np.zeros(len(rows), np.int64)
        index, table = workspaces.for_capacity(batch.options.capacity)[1], np.ascontiguousarray(rows.table)
        is_own = rows.role.name in batch.roles and table.dtype == batch.roles[rows.role.name].row_type
        if not is_own or not play_by_script(
            batch.state, SPECIES.index(rows.role.name), table, index, self._streams, actions
        ):
            raise InputError(
                "these rows are not the latest decisions of the batch that the player was made for, in order"
            )
        return actions


def _by_species(actions: dict[str, Arrays]) -> tuple[Arrays, Arrays]:
    return actions.get("hunter", _NO_ACTIONS), actions.get("prey", _NO_ACTIONS)


@cache
def _tell_of_cap(capacity: int) -> None:
    logging.getLogger(__name__).warning(
        "A population is at max_population (%d), so births are being refused.", capacity
    )


def _role(options: Rules, species: int) -> Role:
    """The bounds do not depend on the world's size, so that a policy can move between worlds."""
    own = [(0, np.inf)] * (1 + options.uses_energy(species))
    low, high = np.array(own if options.window else [*own, *[(-MAX_SIZE, MAX_SIZE)] * 2], np.float32).T
    seen: spaces.Space[Any] = spaces.Box(low, high)
    if options.window:
        window = spaces.Box(0, FULL, (options.window, options.window, CHANNELS), np.uint8)
        seen = spaces.Dict({"status": seen, "window": window})
    actions: Any = spaces.Discrete(LEFT + 1 - FIRST_ACTION[species])
    return Role(
        SPECIES[species],
        seen,
        actions,
        options.capacity,
        None,
        _INFOS,
        {"cause": CAUSES},
        action_names=("reproduce", "up", "right", "down", "left")[FIRST_ACTION[species] :],
    )
