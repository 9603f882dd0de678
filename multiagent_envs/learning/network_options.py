"""A network's shape, kept apart from the network so that options are checked before torch is imported."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, field_serializer, field_validator

from games.errors import InputError, known
from games.options import Options

KINDS, OWN = ("mlp", "conv", "lstm"), "your own"
Widths = tuple[Annotated[int, Field(ge=1, le=8192)], ...]


class NetworkOptions(Options):
    network: str | Callable[..., Any] = Field(
        "mlp",
        description="`mlp`, `conv`, `lstm`, or a torch module's class that takes the space and gives features.",
    )
    hidden: Widths = Field((256, 128), min_length=1, max_length=16, description="The widths of the hidden layers.")
    channels: Widths = Field(
        (16, 16), min_length=1, max_length=16, description="For `conv`, the channels of the convolutions before them."
    )
    squash: bool = Field(False, description="Whether the network takes the signed logarithm of float inputs.")

    @field_validator("hidden", "channels", mode="before")
    @classmethod
    def _allow_one_width(cls, value: Any) -> Any:
        return [value] if isinstance(value, int) else value

    @field_validator("network", mode="before")
    @classmethod
    def _known_kind(cls, value: Any) -> Any:
        if value == OWN:
            raise InputError("a file holds no code; load it with load_policy(path, network=YourModule)")
        return value if callable(value) else known("network", value, KINDS)

    @field_serializer("network", when_used="json")
    def _name_only(self, network: Any) -> str:
        return OWN if callable(network) else network
