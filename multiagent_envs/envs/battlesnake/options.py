"""Battlesnake's options."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_serializer, field_validator, model_validator

from games.battlesnake.config import Rules
from games.battlesnake.events import Event
from games.battlesnake.masks import CERTAIN_DEATH, Heuristic
from games.battlesnake.state import MAX_SIZE
from games.compiler.bits import is_in
from games.errors import InputError, known
from multiagent_envs.core.own_code import CustomisableOptions

Observation = Literal[
    "planes",
    "padded-planes",
    "centred-planes",
    "outlook",
    "features",
    "flat-51s",
    "flat-num",
    "bordered-51s",
    "bordered-num",
    "max-bordered-51s",
    "max-bordered-num",
]
MaskFunction = Callable[[dict[str, Any], int], Sequence[bool]]

HEURISTICS = {heuristic.name.lower(): heuristic for heuristic in Heuristic}
EVENTS = {event.name.lower(): event for event in Event}
REWARD_PRESETS = {"default": {"won": 1.0, "died": -1.0}, "simple": {"another_turn": 1.0}}


class BattlesnakeOptions(CustomisableOptions, Rules):
    family, observations, events = "battlesnake", get_args(Observation), tuple(EVENTS)
    viewing = frozenset({"observation", "window", "max_size", "heuristics"})
    adjustable = frozenset(Rules.model_fields) - {"num_snakes", "teams"}

    observation: str = Field(
        "planes", description="What a snake sees: a name from the table below, or one of your own."
    )
    window: int = Field(11, ge=3, le=2 * MAX_SIZE - 1, description="The side of the centred observations; odd.")
    max_size: int = Field(21, ge=3, le=MAX_SIZE + 2, description="The side of the padded observations.")
    heuristics: tuple[str | MaskFunction, ...] = Field(
        tuple(name for name, heuristic in HEURISTICS.items() if is_in(CERTAIN_DEATH, heuristic)),
        description="The masks to combine.",
    )
    rewards: dict[str, float] = Field(
        REWARD_PRESETS["default"],
        description="Values by event or reward of your own, or `simple`. The rest are worth 0.",
    )
    max_turns: int = Field(10_000, ge=1, le=10**9, description="The episode is truncated here.")

    @field_validator("heuristics", mode="before")
    @classmethod
    def _known_heuristics(cls, value: Any) -> Any:
        items = [value] if isinstance(value, str) or callable(value) else value
        if not isinstance(items, list | tuple | set):
            return value
        return [item if callable(item) else known("heuristic", item, HEURISTICS) for item in items]

    @field_serializer("heuristics", when_used="json")
    def _names_only(self, heuristics: Sequence[Any]) -> list[str]:
        """Leaves out the user's mask functions, since a saved file holds no code."""
        return [item for item in heuristics if isinstance(item, str)]

    @field_validator("rewards", mode="before")
    @classmethod
    def _known_events(cls, value: Any) -> Any:
        if isinstance(value, str):
            return REWARD_PRESETS[known("preset", value, REWARD_PRESETS)]
        return cls.known_rewards(value)

    @model_validator(mode="after")
    def _observation_fits(self) -> Self:
        if self.window % 2 == 0:
            raise InputError(f"window is {self.window}; it must be odd, to have the head in its middle")
        for width, height in ((rules.width, rules.height) for rules in self.variants()):
            if self.is_padded and max(width, height) > self.max_size:
                raise InputError(f"a {width} x {height} board does not fit in max_size {self.max_size}")
            if not (self.is_padded or self.is_centred) and (width, height) != (self.width, self.height):
                raise InputError(f"mix has another size, {width} x {height}; use a centred or padded observation")
        return self

    def for_matches(self) -> Self:
        return self.with_every_seat_filled()

    @property
    def is_padded(self) -> bool:
        return self.built_in_observation.startswith(("padded", "max-"))

    @property
    def is_centred(self) -> bool:
        return self.built_in_observation in ("centred-planes", "outlook", "features")

    @property
    def picture_size(self) -> tuple[int, int]:
        if self.is_centred or self.is_padded:
            side = self.window if self.is_centred else self.max_size
            return side, side
        border = 2 * self.built_in_observation.startswith("bordered")
        return self.height + border, self.width + border
