"""Making an unpickled object the owner of its arrays."""

from typing import Any

import numpy as np

_PACKAGES = ("games.", "multiagent_envs.", "restricted.")


class OwnsArrays:
    """Ray's object store unpickles arrays as read-only views of shared memory. This mixin copies those."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_writable(state, {}))


def _writable(value: Any, seen: dict[int, Any]) -> Any:
    """Replaces the read-only arrays within containers and within this package's objects. Shared arrays stay shared."""
    if id(value) in seen:
        return seen[id(value)][1]
    seen[id(value)] = value, value  # the first keeps the id in use
    if isinstance(value, np.ndarray) and not value.flags.writeable:
        seen[id(value)] = value, value.copy()
    elif isinstance(value, tuple):
        items = [_writable(item, seen) for item in value]
        seen[id(value)] = value, getattr(type(value), "_make", tuple)(items)
    elif isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            value[key] = _writable(value[key], seen)
    elif type(value).__module__.startswith(_PACKAGES) and hasattr(value, "__dict__"):
        _writable(vars(value), seen)
    return seen[id(value)][1]
