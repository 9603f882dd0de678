"""The batches behind `restricted-NAME` and `masked-NAME`, whose options are the base game's and a population."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Annotated, Any, Literal

from pydantic import Field, create_model, field_serializer

from games.options import ANY_CASE
from multiagent_envs.core.batch import BatchSettings, EnvOptions
from multiagent_envs.core.registry import Entry, lookup
from restricted.delegates import name_of, require_self_contained, savable
from restricted.game import RestrictedGame
from restricted.masked import MaskedRestrictedGame


class PopulationOptions(EnvOptions):
    population: list[Any] | dict[int, list[Any]] = Field(
        [], description="A list of players, or a dict from each seat to its own list."
    )
    seats: list[int] | None = Field(None, description="The seats that the list restricts. By default, all.")

    @field_serializer("population", when_used="json")
    def _names(self, population: Any) -> Any:
        return _each(name_of, population)

    def saved(self) -> dict[str, Any]:
        as_saved = partial(savable, entry=self._base(), options=_base_options(self))
        return super().saved() | {"population": _each(as_saved, self.population)}

    def require_self_contained(self) -> None:
        _each(partial(require_self_contained, entry=self._base()), self.population)

    def _base(self) -> Entry:
        return lookup(type(self).__name__.removeprefix(_OPTIONS_OF).partition("-")[2])


class RestrictedOptions(PopulationOptions):
    use_delegate_policy_exploration: bool = Field(False, description="Whether members sample, or play their likeliest.")
    clip_base_game_actions: bool = Field(False, description="Whether continuous actions are clipped to their space.")


class MaskedOptions(PopulationOptions):
    on_illegal: Annotated[Literal["replace", "raise"], ANY_CASE] = Field(
        "replace", description="For an action outside the mask."
    )
    table: Annotated[Literal["none", "cache", "ahead"], ANY_CASE] = Field("none", description="Where masks come from.")
    cache_size: int = Field(100_000, ge=1, le=10**8, description="States, for `cache`.")


_KINDS: dict[str, tuple[Any, Any]] = {
    "restricted": (RestrictedGame, RestrictedOptions),
    "masked": (MaskedRestrictedGame, MaskedOptions),
}
_OPTIONS_OF = "options of "


def _each(function: Any, population: Any) -> Any:
    if isinstance(population, Mapping):
        return {seat: _each(function, members) for seat, members in population.items()}
    return [function(member) for member in population]


def _base_options(options: Any) -> dict[str, Any]:
    own = RestrictedOptions if isinstance(options, RestrictedOptions) else MaskedOptions
    return {name: value for name, value in options.given().items() if name not in own.model_fields}


def batch_type_for(name: str) -> type:
    return _derive(name, lookup(name.partition("-")[2]).batch_type)


@cache
def _derive(name: str, base_batch: Any) -> type:
    """The base's class is part of the key, since its name may be registered again."""
    kind, _, base = name.partition("-")
    game, own = _KINDS[kind]
    base_type = base_batch.options_type
    options_type: Any = create_model(_OPTIONS_OF + name, __base__=(own, base_type), __module__=__name__)
    for inherited in ("viewing", "adjustable"):
        setattr(options_type, inherited, getattr(base_type, inherited))

    def initialise(self: Any, options: Any, settings: BatchSettings) -> None:
        inner = lookup(base).make_batch(**_base_options(options), **settings.model_dump())
        arguments = {field: getattr(options, field) for field in own.model_fields}
        game.__init__(self, inner, arguments.pop("population"), **arguments, options=options)

    return type(
        name, (game,), {"__init__": initialise, "__module__": __name__, "base": base, "options_type": options_type}
    )


def __getattr__(name: str) -> Any:
    """So that pickle finds these classes by their names."""
    if name.removeprefix(_OPTIONS_OF).partition("-")[0] not in _KINDS:
        raise AttributeError(name)
    batch_type: Any = batch_type_for(name.removeprefix(_OPTIONS_OF))
    return batch_type.options_type if name.startswith(_OPTIONS_OF) else batch_type
