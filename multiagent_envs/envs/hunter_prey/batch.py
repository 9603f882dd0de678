"""The batches of hunters and prey, and their scripted bot."""

import logging
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import Field, field_validator

from games.compiler.driver import Job, for_games, for_slots
from games.compiler.randomness import bot_streams
from games.errors import InputError, known
from games.hunter_prey import statistics
from games.hunter_prey.config import EVENTS, Rules, make_laws, make_natures, world_bytes
from games.hunter_prey.global_state import state_size, write_state
from games.hunter_prey.observing import CHANNELS, observe_nearest, observe_window
from games.hunter_prey.picture import describe
from games.hunter_prey.scene import Scene, snapshot_of
from games.hunter_prey.scripts import UNKNOWN, play_by_script, sense_for_script
from games.hunter_prey.state import CAUSES, FIRST_ACTION, FULL, MAX_SIZE, SPECIES
from games.hunter_prey.text import draw_text
from multiagent_envs.core.batch import BatchSettings, Scope, Steps
from multiagent_envs.core.compiled import CoreBatch, ObserverView, slots_of
from multiagent_envs.core.global_state import GlobalState
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.own_code import CustomisableOptions
from multiagent_envs.core.rows import Arrays, Role, Rows
from multiagent_envs.envs.custom.observers import extended_space
from multiagent_envs.envs.hunter_prey.core import PopulationCore
from multiagent_envs.envs.hunter_prey.custom import animal_observer, mask_observer
from multiagent_envs.envs.scenes import DrawsScenes, Look
from multiagent_envs.players.protocol import Player

_INFOS = {"parent": np.int64} | dict.fromkeys(("cause", "hunters", "prey", "refused_births"), np.int32)
_ACTIONS = ("reproduce", "up", "right", "down", "left")


class HunterPreyOptions(CustomisableOptions, Rules):
    family, observations, events = "hunter-prey", ("standard",), tuple(EVENTS)
    reward_prefixes = tuple(f"{species}_" for species in SPECIES)
    viewing = frozenset({"observation", "mask"})

    observation: str = Field("standard", description="`standard`, or an observation of your own.")

    @field_validator("rewards", mode="before")
    @classmethod
    def _known_events(cls, value: Any) -> Any:
        return cls.known_rewards(value)


class HunterPrey(DrawsScenes, CoreBatch[HunterPreyOptions]):
    options_type = HunterPreyOptions
    seats_are_roles = True
    core: PopulationCore
    _look = Look(Scene.of, draw_text, describe)

    def __init__(self, options: HunterPreyOptions, settings: BatchSettings) -> None:
        roles = [_role(options, species) for species in options.agent_species]
        own = {each: weights for each in options.agent_species if (weights := options.own_rewards(f"{SPECIES[each]}_"))}
        slot_bytes = sum(role.row_bytes for role in roles) + 2 * np.float64().itemsize * bool(own)
        super().__init__(options, settings, roles, len(roles), world_bytes(options) + 2 * options.capacity * slot_bytes)
        self._attach(_view(PopulationCore(options, roles, self.num_games, settings.threads, own), options))

    def view(self, **viewing: Any) -> ObserverView:
        return _view(self.core, self._options_with_view(viewing))

    def animals(self, species: str, game: int = 0) -> dict[str, NDArray[Any]]:
        """Returns the living of one species, oldest first: `number`, `parent`, `x`, `y`, `age` and `energy`."""
        self._require_game(game)
        index, states = SPECIES.index(known("species", species, SPECIES)), self.core.worlds
        living = states.animals[game, index, : states.worlds["count"][game, index]]
        return {name: living[name].copy() for name in ("number", "parent", "x", "y", "age", "energy")}

    def census(self, game: int = 0) -> dict[str, int]:
        self._require_game(game)
        return dict(zip(("hunters", "prey"), self.core.states["count"][game].tolist(), strict=True))

    def totals(self) -> NDArray[Any]:
        return self.core.totals[:, self.options.agent_species]

    def summarise(self, totals: NDArray[Any], games: int) -> dict[str, float]:
        return statistics.summarise(totals, games)

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        steps = super()._step_games(actions, scope)
        if np.count_nonzero(self.core.states["refused"]):
            _tell_of_cap(self.options.capacity)
        return steps

    def _global_state(self) -> GlobalState:
        space, core = spaces.Box(0, np.inf, (state_size(self.options.width, self.options.height),)), self.core
        return GlobalState.compiled(core, space, Job(write_state, (core.worlds,)), (core.all_games,))

    def snapshot(self, game: int) -> dict[str, Any]:
        return snapshot_of(self.core.worlds, game)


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
        self._core, self._streams = batch.core, bot_streams(seed, batch.num_games)

    def act(self, rows: Rows) -> NDArray[Any]:
        core, worlds, actions = self._core, self._core.worlds, np.empty(len(rows), np.int64)
        slots, species, shape = (
            slots_of(core, rows.role.name, rows),
            SPECIES.index(rows.role.name),
            worlds.places.shape[::3],
        )
        if not worlds.laws["senses_nearest"][0]:
            job = Job(sense_for_script, (worlds,), core.workspace)
            for_games(job, core.states, np.bincount(rows.game).nonzero()[0], (core.all_games,))
        by_game = self._streams, core.all_games
        for_slots(
            Job(play_by_script, (worlds, species)), core.states, slots, shape, (rows.agent,), by_game, results=actions
        )
        if (actions == UNKNOWN).any():
            raise InputError("these rows are not the latest decisions of the batch that the player was made for")
        return actions


@cache
def _tell_of_cap(capacity: int) -> None:
    logging.getLogger(__name__).warning(
        "A population is at max_population (%d), so births are being refused.", capacity
    )


def _view(core: PopulationCore, options: HunterPreyOptions) -> ObserverView:
    observers, code = {}, options.own_observation
    for species in options.agent_species:
        base = _base_observer(options, species)
        observers[SPECIES[species]] = animal_observer(base, code, options, core.worlds, species) if code else base
    return ObserverView(core, observers)


def _base_observer(options: HunterPreyOptions, species: int) -> Observer:
    return (
        _observer(options, species) if options.built_in_observation else mask_observer(make_natures(options), species)
    )


def _observer(options: Rules, species: int) -> Observer:
    """The bounds do not depend on the world's size, so that a policy can move between worlds."""
    own = [(0, np.inf)] * (1 + options.uses_energy(species))
    vector = spaces.Box(*np.array(own if options.window else [*own, *[(-MAX_SIZE, MAX_SIZE)] * 2], np.float32).T)
    if not options.window:
        return Observer("nearest", vector, observe_nearest, (make_natures(options), species), overwrites=True)
    window = spaces.Box(0, FULL, (options.window, options.window, CHANNELS), np.uint8)
    return Observer(
        "window",
        spaces.Dict({"status": vector, "window": window}),
        observe_window,
        (make_natures(options), species, make_laws(options)),
        overwrites=True,
    )


def _role(options: HunterPreyOptions, species: int) -> Role:
    base, code, actions = _base_observer(options, species), options.own_observation, _ACTIONS[FIRST_ACTION[species] :]
    seen, moves = (
        extended_space(base, code, options, False)[0] if code else base.space,
        spaces.Discrete[np.int64](len(actions)),
    )
    return Role(SPECIES[species], seen, moves, options.capacity, None, _INFOS, {"cause": CAUSES}, actions)
