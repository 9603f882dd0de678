"""Making an unpickled object the owner of its arrays."""

from inspect import ismodule
from operator import is_not
from typing import Any

import numpy as np


class OwnsArrays:
    """Ray's object store unpickles arrays as read-only views of shared memory. This mixin copies those."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_writable(state, {}))


def _writable(value: Any, seen: dict[int, Any]) -> Any:
    """Replaces the read-only arrays within containers and plain objects. Shared arrays stay shared."""
    if id(value) in seen:
        return seen[id(value)][1]
    seen[id(value)] = value, value  # the first keeps the id in use
    if isinstance(value, np.ndarray) and not value.flags.writeable:
        seen[id(value)] = value, value.copy()
    elif isinstance(value, tuple):
        items = [_writable(item, seen) for item in value]
        if any(map(is_not, items, value)):
            seen[id(value)] = value, getattr(type(value), "_make", tuple)(items)
    elif isinstance(value, dict | list):
        for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
            if (own := _writable(item, seen)) is not item:
                value[key] = own
    elif hasattr(value, "__dict__") and not (callable(value) or ismodule(value)):
        _writable(vars(value), seen)
    return seen[id(value)][1]
