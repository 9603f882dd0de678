"""The rules of a match: those that a policy was trained under, changed by the options that the user gives."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from games.errors import InputError
from multiagent_envs.core.batch import EnvOptions

# Options that override the one named. Parsing leaves them unset, so `_implied_by` cannot find them.
_OVERRIDES = {"scenario": {"crate_density", "coins"}}
_ONLY_IF_GIVEN = {"mix"}  # a policy that trained on many variants is compared on one, unless the user asks otherwise


def merge_rules(kind: type[EnvOptions], trained: Mapping[str, Any], given: Mapping[str, Any]) -> EnvOptions:
    """A given option also displaces the trained values of the options that it implies, as a preset does."""
    displaced = set(_ONLY_IF_GIVEN)
    for name in given.keys() & trained.keys():
        displaced |= _implied_by(kind, name, [trained[name], given[name]]) | _OVERRIDES.get(name, set())
    return kind.parse({name: value for name, value in trained.items() if name not in displaced} | dict(given))


def _implied_by(kind: type[EnvOptions], name: str, values: list[Any]) -> set[str]:
    """Returns the options that parsing fills in for any of `values`, but for those that every choice fills alike."""
    annotation = kind.model_fields[name].annotation
    choices = get_args(annotation) if get_origin(annotation) is Literal else [kind.model_fields[name].default, *values]
    by_choice = [filled for choice in choices if (filled := _filled_in(kind, name, choice))]
    return {
        key
        for value in values
        for key, filled in _filled_in(kind, name, value).items()
        if any(key not in other or other[key] != filled for other in by_choice)
    }


def _filled_in(kind: type[EnvOptions], name: str, value: Any) -> dict[str, Any]:
    with suppress(InputError):  # a wrong value is reported when all the options are parsed together
        return kind.parse({name: value}).given()
    return {}
