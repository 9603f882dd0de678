"""A network's shape, kept apart from the network so that options are checked before torch is imported."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from games.options import Options


class NetworkOptions(Options):
    hidden: tuple[Annotated[int, Field(ge=1, le=8192)], ...] = Field(
        (256, 128), min_length=1, max_length=16, description="The widths of the network's hidden layers."
    )
    squash: bool = Field(False, description="Whether the network takes the signed logarithm of float inputs.")

    @field_validator("hidden", mode="before")
    @classmethod
    def _allow_one_width(cls, value: Any) -> Any:
        return [value] if isinstance(value, int) else value
