"""What a user may choose about a world, and the arrays that follow from it."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from games.errors import InputError, known, with_known_keys
from games.hunter_prey.observing import CHANNELS
from games.hunter_prey.state import (
    ANIMAL,
    CERTAIN,
    FULL,
    GRASS_CHANNEL,
    LAWS,
    MAX_POPULATION,
    MAX_SIZE,
    NATURE,
    SCRIPTED,
    SPECIES,
    WORLD,
    Event,
    Worlds,
)
from games.options import ANY_CASE, Options

EVENTS = [event.name.lower() for event in Event]
ROOM_TO_GROW = 10

CLASSIC = {
    "width": 200,
    "height": 200,
    "num_hunters": 20,
    "num_prey": 100,
    "hunter_max_age": 20,
    "prey_max_age": 20,
    "hunter_energy": 30,
    "hunter_max_energy": 100,
    "hunter_drain": 1,
    "hunter_meal": 10,
    "hunter_birth_energy": 30,
    "hunter_birth_cost": 30,
    "prey_birth_chance": 0.05,
}
ECOSYSTEM = {
    "width": 40,
    "height": 40,
    "num_hunters": 20,
    "num_prey": 150,
    "hunter_max_age": 200,
    "prey_max_age": 200,
    "hunter_energy": 5,
    "hunter_max_energy": 20,
    "hunter_drain": 0.15,
    "hunter_meal": 1.6,
    "hunter_birth_energy": 12,
    "hunter_birth_cost": 5,
    "prey_birth_chance": 1,
    "grass_regrowth": 40,
    "window": 7,
    "birthplace": "beside",
    "rewards": {"reproduced": 10},
}
PRESETS: dict[str, dict[str, Any]] = {"lasting": {}, "classic": CLASSIC, "ecosystem": ECOSYSTEM}

Side = Annotated[int, Field(ge=2, le=MAX_SIZE)]
Count = Annotated[int, Field(ge=0, le=MAX_POPULATION)]
Steps = Annotated[int, Field(ge=1, le=10**9)]
Energy = Annotated[float, Field(ge=0, le=1e9)]


class Rules(Options):
    usual: ClassVar[dict[str, Any]] = {}  # an environment's own defaults

    preset: Annotated[Literal["lasting", "classic", "ecosystem"], ANY_CASE] = Field(
        "lasting", description="Sets the options that you leave out."
    )
    width: Side = Field(50, description="Columns, up to 8,192.")
    height: Side = Field(50, description="Rows.")
    wrapped: bool = Field(False, description="Whether opposite edges join.")
    num_hunters: Count = Field(20, description="At the start.")
    num_prey: Count = Field(300, description="At the start.")
    max_population: int | None = Field(
        None, ge=1, le=MAX_POPULATION, description="The cap for each species. By default, ten times the larger start."
    )
    max_steps: Steps = Field(500, description="The episode is truncated here.")
    ends_without: Annotated[Literal["either", "both"], ANY_CASE] = Field(
        "either", description="It terminates when either species is gone, or when both are."
    )
    scripted: Annotated[Literal["hunter", "prey"] | None, ANY_CASE] = Field(
        None, description="A species that plays by script, and has no agents."
    )
    reach: int = Field(1, ge=0, le=8, description="How far off a hunter can eat.")
    birthplace: Annotated[Literal["random", "beside"], ANY_CASE] = Field("random", description="Of a child.")
    hunter_max_age: Steps = Field(200, description="It dies on reaching this.")
    hunter_energy: Energy = Field(40, description="At birth.")
    hunter_max_energy: Energy = Field(100, description="A meal fills it no further.")
    hunter_drain: Energy = Field(1, description="Spent on each step.")
    hunter_meal: Energy = Field(10, description="Gained from a prey.")
    hunter_birth_energy: Energy = Field(40, description="Reproducing needs more than this.")
    hunter_birth_cost: Energy = Field(40, description="And costs this.")
    prey_max_age: Steps = Field(100, description="It dies on reaching this.")
    prey_birth_chance: float = Field(0.014, ge=0, le=1, description="On each step.")
    grass_regrowth: Steps | None = Field(
        None, description="Steps until grazed grass is back. With grass, prey use energy."
    )
    prey_energy: Energy = Field(3, description="With grass: at birth.")
    prey_max_energy: Energy = Field(20, description="With grass: a meal fills it no further.")
    prey_drain: Energy = Field(0.05, description="With grass: spent on each step.")
    prey_meal: Energy = Field(1, description="With grass: gained from a cell.")
    prey_birth_energy: Energy = Field(8, description="With grass: a birth needs more than this.")
    prey_birth_cost: Energy = Field(3, description="With grass: and costs this.")
    window: int | None = Field(None, ge=1, le=63, description="An odd side: see this, and not the nearest animal.")
    mask: Annotated[Literal["possible", "mature"], ANY_CASE] = Field(
        "possible",
        description="`mature` also bans reproduction to young hunters, and to those with no energy to spare.",
    )
    rewards: dict[str, float] = Field({"survived": 1}, description="Values by event. Events left out are worth 0.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        name = str(values.get("preset", cls.usual.get("preset", "lasting"))).strip()
        return {**cls.usual, **PRESETS[known("preset", name, PRESETS)], **values}

    @field_validator("rewards", mode="before")
    @classmethod
    def _known_events(cls, value: Any) -> Any:
        of_one_species = (f"{species}_{event}" for species in SPECIES for event in EVENTS)
        return with_known_keys("event", value, [*EVENTS, *of_one_species])

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.window is not None and self.window % 2 == 0:
            raise InputError(f"window is {self.window}; it must be odd, to have the animal in its middle")
        if max(self.starts) > self.capacity:
            raise InputError(
                f"{max(self.starts)} animals of a species cannot start under max_population {self.capacity}"
            )
        if self.wrapped and 2 * self.reach >= min(self.width, self.height):
            raise InputError(f"reach is {self.reach}; on a wrapped world it must be under half of each side")
        agents = [start for species, start in zip(SPECIES, self.starts, strict=True) if species != self.scripted]
        if not any(agents) or (self.ends_without == "either" and not all(self.starts)):
            raise InputError("with no hunters or no prey, the episode would be over before its first step")
        for species in SPECIES:
            energy, most, needed, cost = (getattr(self, f"{species}_{name}") for name in _ENERGY_LIMITS)
            if energy > most or cost > needed:
                higher, lower = ("energy", "max_energy") if energy > most else ("birth_cost", "birth_energy")
                raise InputError(f"{species}_{higher} must not be above {species}_{lower}")
        return self

    @property
    def starts(self) -> tuple[int, int]:
        return self.num_hunters, self.num_prey

    @property
    def capacity(self) -> int:
        return self.max_population or min(ROOM_TO_GROW * max(*self.starts, 100), MAX_POPULATION)

    @property
    def agent_species(self) -> list[int]:
        """The species that have agents, in the order of their seats."""
        return [species for species, name in enumerate(SPECIES) if name != self.scripted]

    def uses_energy(self, species: int) -> bool:
        return SPECIES[species] == "hunter" or self.grass_regrowth is not None


_ENERGY_LIMITS = ("energy", "max_energy", "birth_energy", "birth_cost")


def _shapes(rules: Rules) -> dict[str, tuple[tuple[int, ...], Any]]:
    """Returns the shape and type of one game's share of each array."""
    herd, has_ground = (2, rules.capacity), bool(rules.grass_regrowth or rules.window)
    grazed = min(rules.width * rules.height, rules.capacity * (rules.grass_regrowth or 0))
    return {
        "worlds": ((), WORLD),
        "animals": (herd, ANIMAL),
        "fallen": (herd, ANIMAL),
        "places": ((2, *herd), np.int32),
        "free_slots": (herd, np.int32),
        "ground": ((rules.height * has_ground, rules.width * has_ground, CHANNELS), np.uint8),
        "regrowing": ((grazed, 3), np.int32),
    }


def world_bytes(rules: Rules) -> int:
    return sum(math.prod(shape) * np.dtype(kind).itemsize for shape, kind in _shapes(rules).values())


def make_worlds(rules: Rules, count: int) -> Worlds:
    arrays = {name: np.zeros((count, *shape), kind) for name, (shape, kind) in _shapes(rules).items()}
    if rules.grass_regrowth:
        arrays["ground"][..., GRASS_CHANNEL] = FULL
    return Worlds(make_laws(rules), make_natures(rules), **arrays)


def make_laws(rules: Rules) -> Any:
    laws = np.zeros(1, LAWS)
    for name in ("width", "height", "max_steps", "reach", "wrapped"):
        laws[name] = getattr(rules, name)
    laws["regrowth"], laws["window"] = rules.grass_regrowth or 0, rules.window or 0
    laws["born_beside"], laws["needs_both"] = rules.birthplace == "beside", rules.ends_without == "either"
    laws["senses_nearest"] = rules.window is None or rules.scripted is not None
    return laws


def make_natures(rules: Rules) -> Any:
    natures = np.zeros(2, NATURE)
    for species, (name, nature) in enumerate(zip(SPECIES, natures, strict=True)):
        nature["uses_energy"] = rules.uses_energy(species)
        for trait in (*_ENERGY_LIMITS, "drain", "meal"):
            nature[trait] = getattr(rules, f"{name}_{trait}") * nature["uses_energy"]
        nature["start"], nature["max_age"] = rules.starts[species], getattr(rules, f"{name}_max_age")
        nature["seat"] = SCRIPTED if name == rules.scripted else rules.agent_species.index(species)
        nature["rewards"] = [rules.rewards.get(f"{name}_{event}", rules.rewards.get(event, 0)) for event in EVENTS]
    if rules.mask == "mature":
        spare = min(rules.hunter_birth_cost + rules.hunter_energy, rules.hunter_max_energy - rules.hunter_drain)
        natures["mask_energy"], natures["mask_age"] = spare, rules.hunter_max_age // 2
    natures["birth_chance"] = round(rules.prey_birth_chance * CERTAIN)
    return natures
