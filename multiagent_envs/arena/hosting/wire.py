"""Spaces and their values as JSON."""

from typing import Any

import numpy as np
from gymnasium import spaces

from multiagent_envs.core.rows import map_arrays, space_tree

VERSION = 1


def write_space(space: Any) -> dict[str, Any]:
    if isinstance(space, spaces.Dict):
        return {"kind": "Dict", "parts": {key: write_space(part) for key, part in space.items()}}
    if isinstance(space, spaces.Tuple):
        return {"kind": "Tuple", "parts": [*map(write_space, space)]}
    if isinstance(space, spaces.Box):
        return {
            "kind": "Box",
            "shape": space.shape,
            "dtype": space.low.dtype.name,
            "low": _bound(space.low),
            "high": _bound(space.high),
        }
    if isinstance(space, spaces.MultiBinary):
        return {"kind": "MultiBinary", "shape": space.n}
    sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return {"kind": type(space).__name__, "n": sizes.tolist(), "start": space.start.tolist()}


def _bound(values: Any) -> Any:
    """Writes a bound as text, since JSON has no infinity. A bound that is the same throughout is one number."""
    return (values.ravel()[0] if values.size and (values == values.ravel()[0]).all() else values).astype(str).tolist()


def read_space(data: dict[str, Any]) -> spaces.Space[Any]:
    match data["kind"]:
        case "Dict":
            return spaces.Dict({key: read_space(part) for key, part in data["parts"].items()})
        case "Tuple":
            return spaces.Tuple(map(read_space, data["parts"]))
        case "Box":
            low, high = (
                np.broadcast_to(np.array(data[side]).astype(data["dtype"]), data["shape"]) for side in ("low", "high")
            )
            return spaces.Box(low, high, dtype=low.dtype.type)
        case "MultiBinary":
            return spaces.MultiBinary(data["shape"])
        case "Discrete":
            return spaces.Discrete(data["n"], start=data["start"])
    return spaces.MultiDiscrete(data["n"], start=data["start"])


def write_value(value: Any) -> Any:
    return map_arrays(lambda part: np.asarray(part).tolist(), value)


def read_value(space: spaces.Space[Any], data: Any) -> Any:
    def read(part: Any, numbers: Any) -> Any:
        return np.array(numbers, part.dtype).reshape(part.shape)[() if isinstance(part, spaces.Discrete) else ...]

    return map_arrays(read, space_tree(space), data)
