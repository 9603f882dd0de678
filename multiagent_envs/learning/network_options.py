"""A network's shape, kept apart from the network so that options are checked before torch is imported."""

import sys
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer, field_validator

from games.errors import InputError, known
from games.options import ANY_CASE, Options
from multiagent_envs.core.plugins import find_imported, is_module_name

KINDS = ("mlp", "conv", "lstm")
OWN = "your own"  # what a file says of a network that has no importable name
Widths = tuple[Annotated[int, Field(ge=1, le=8192)], ...]


class NetworkOptions(Options):
    network: str | Callable[..., Any] = Field(
        "mlp",
        description="`mlp`, `conv`, `lstm`, or a torch module of your own, as a class or as `module:Class`.",
    )
    hidden: Widths = Field((256, 128), min_length=1, max_length=16, description="The widths of the hidden layers.")
    channels: Widths = Field(
        (16, 16), min_length=1, max_length=16, description="For `conv`, the channels of the convolutions before them."
    )
    squash: bool = Field(False, description="Whether the network takes the signed logarithm of float inputs.")
    activation: Annotated[Literal["relu", "tanh"], ANY_CASE] = Field(
        "relu", description="The nonlinearity after each hidden layer."
    )
    sees_mask: bool = Field(False, description="Whether the action mask is also an input of the first hidden layer.")

    @field_validator("hidden", "channels", mode="before")
    @classmethod
    def _allow_one_width(cls, value: Any) -> Any:
        return [value] if isinstance(value, int) else value

    @field_validator("network", mode="before")
    @classmethod
    def _known_kind(cls, value: Any) -> Any:
        if value == OWN:
            raise InputError("a file holds no code; load it with load_policy(path, network=YourModule)")
        if isinstance(value, str) and ":" in value:
            return _network_class(value)
        return value if callable(value) else known("network", value, KINDS)

    @field_serializer("network", when_used="json")
    def _name_only(self, network: Any) -> str:
        if not callable(network):
            return network
        is_named = _is_module_class(network) and is_module_name(network.__qualname__)
        return f"{network.__module__}:{network.__qualname__}" if is_named else OWN


def _network_class(reference: str) -> Any:
    """A name may come from a stranger's file, so it can stand for nothing but a torch module that is imported."""
    found = find_imported(reference)
    if not _is_module_class(found):
        raise InputError(f"{reference} should be a subclass of torch.nn.Module")
    return found


def _is_module_class(value: Any) -> bool:
    return isinstance(value, type) and "torch" in sys.modules and issubclass(value, sys.modules["torch"].nn.Module)
