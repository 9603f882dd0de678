import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any


class InputError(ValueError):
    """Something the user gave is refused, and nothing has changed. The message names the cause."""


def unknown(kind: str, name: object, names: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    choices = list(names)
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    remedy = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {kind} {name!r}; {remedy}")


def with_known_keys(kind: str, values: Any, choices: Collection[str]) -> Any:
    """What is not a mapping is left for its own check."""
    return (
        {known(kind, key, choices): value for key, value in values.items()} if isinstance(values, Mapping) else values
    )


def known(kind: str, name: object, choices: Collection[str]) -> str:
    """A name in any letter case, as the lower-case choice that it stands for."""
    if str(name).lower() not in choices:
        raise unknown(kind, name, choices)
    return str(name).lower()
