"""Bomberman's options."""

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from games.bomberman.config import Rules
from games.bomberman.observation_config import ObservationConfig
from games.bomberman.observing import PLANES
from games.bomberman.state import Event
from games.bomberman.stepping import REWARD_TERMS
from games.options import ANY_CASE
from multiagent_envs.core.own_code import CustomisableOptions

EVENTS = [event.name.lower() for event in Event]


class BombermanOptions(CustomisableOptions, ObservationConfig, Rules):
    family, observations, events = "bomberman", tuple(PLANES), tuple(EVENTS)
    viewing = frozenset(ObservationConfig.model_fields)
    adjustable = frozenset({"scenario", "crate_density", "coins", "max_steps"})

    observation: str = Field("planes", description="Which planes an agent sees, or an observation of your own.")  # type: ignore[assignment]
    points: Annotated[Literal["relative", "own", "none"], ANY_CASE] = Field(
        "relative", description="The reward for points: own less the mean of the others', own alone, or none."
    )
    rewards: dict[str, float] = Field(
        {}, description="Values by event or reward of your own, added to the reward for points."
    )
    settle: Annotated[Literal["round", "death"], ANY_CASE] = Field(
        "round", description="When a dead agent gets its ending: at the end of the round, or at once."
    )

    @field_validator("rewards", mode="before")
    @classmethod
    def _known_events(cls, value: Any) -> Any:
        return cls.known_rewards(value)

    def terms(self) -> NDArray[Any]:
        values = [self.rewards.get(event, 0.0) for event in EVENTS]
        own, rivals = float(self.points != "none"), -float(self.points == "relative")
        return np.array([(own, rivals, values, any(values))], REWARD_TERMS)
