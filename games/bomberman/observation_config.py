"""What a user may choose about an agent's observation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from games.bomberman.state import MAX_SIZE
from games.errors import InputError
from games.options import ANY_CASE, Options


class ObservationConfig(Options):
    observation: Annotated[Literal["planes", "collect", "destroy", "kill", "none"], ANY_CASE] = Field(
        "planes", description="Which planes an agent sees."
    )
    window: int | None = Field(
        None,
        ge=3,
        le=2 * MAX_SIZE - 1,
        description="An odd side. The agent sees a square around itself, and the outlook.",
    )
    mask: Annotated[Literal["possible", "escapable", "none"], ANY_CASE] = Field(
        "possible", description="`escapable` also bans the actions that no escape can follow; `none` bans nothing."
    )

    @model_validator(mode="after")
    def _window_is_odd(self) -> Self:
        if self.window is not None and self.window % 2 == 0:
            raise InputError(f"window is {self.window}; it must be odd, to have the agent in its middle")
        return self
