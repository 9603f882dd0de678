"""Reads the pickles of an RLlib checkpoint without running them.

Nothing that a pickle names is imported or called. Each name becomes an `Inert` that only records what the pickle asks
of it. `rebuild` then turns the records on its allow-list, which are arrays, spaces and containers, into real values.
"""

import io
import pickle
import pickletools
import re
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from games.errors import InputError
from multiagent_envs.players.policy_format import reading

MAX_OBJECTS = 100_000  # a checkpoint of RLlib's has a few thousand in each file
_NUMBER_TYPE = re.compile(r"b1|[iu][1248]|f[248]")
_SPACES: dict[str, Callable[[dict[str, Any]], Any]] = {
    "gymnasium.spaces.box:Box": lambda fields: spaces.Box(fields["low"], fields["high"], dtype=fields["low"].dtype),
    "gymnasium.spaces.discrete:Discrete": lambda fields: spaces.Discrete(fields["n"], start=fields["start"]),
    "gymnasium.spaces.multi_discrete:MultiDiscrete": lambda fields: spaces.MultiDiscrete(
        fields["nvec"], start=fields["start"]
    ),
    "gymnasium.spaces.multi_binary:MultiBinary": lambda fields: spaces.MultiBinary(fields["n"]),
    "gymnasium.spaces.dict:Dict": lambda fields: spaces.Dict(list(fields["spaces"].items())),
    "gymnasium.spaces.tuple:Tuple": lambda fields: spaces.Tuple(fields["spaces"]),
}


class Inert(type):
    """Stands for a global that a pickle names, or for the result of calling one.

    It is a class, since pickle insists on one wherever it makes an instance.
    """

    name: str  # `module:attribute` of the global
    args: tuple[Any, ...] | None  # None unless this is the result of a call
    state: Any
    entries: dict[Any, Any]

    def __setstate__(cls, state: Any) -> None:
        cls.state = state

    def __setitem__(cls, key: Any, value: Any) -> None:
        cls.entries[key] = value

    def extend(cls, _: Any) -> None:
        """Pickle calls this to fill a subclass of `list`. None is on the allow-list, so the items are dropped."""

    append = add = extend

    def __repr__(cls) -> str:
        return cls.name


def _inert(name: str, args: tuple[Any, ...] | None) -> Inert:
    fields: dict[str, Any] = {"name": name, "args": args, "state": None, "entries": {}}
    return Inert("Inert", (), {**fields, "__new__": lambda _, *args, **__: _inert(name, args)})


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Inert:
        return _inert(f"{module}:{name}", None)


def read_pickle(path: Path) -> Any:
    """Returns a pickle's plain data, with an `Inert` in place of every other object."""
    if not path.is_file():
        raise InputError(f"the checkpoint is not whole: there is no {path}")
    with reading(path) as data:
        try:
            for number, (opcode, argument, _) in enumerate(pickletools.genops(data)):
                # Pickle would make room in its memo up to any index that it is given.
                if max(number, int(argument or 0) if opcode.name.endswith("PUT") else 0) > MAX_OBJECTS:
                    raise InputError(f"over {MAX_OBJECTS:,} parts")
            return _Unpickler(io.BytesIO(data)).load()
        except Exception as error:  # a damaged pickle can raise anything
            raise InputError(f"it is damaged ({str(error)[:80] or type(error).__name__})") from None


def rebuild(value: Any) -> Any:
    """Returns `value` as dicts, lists, arrays, spaces and numbers. Whatever is not on the allow-list stays `Inert`."""
    visits = count()

    def visit(item: Any) -> Any:
        if next(visits) > MAX_OBJECTS:  # references let a small pickle stand for a huge tree
            raise InputError(f"it holds over {MAX_OBJECTS:,} values")
        if isinstance(item, dict):
            return {key: visit(part) for key, part in item.items()}
        if isinstance(item, list | tuple):
            return [visit(part) for part in item]
        if not isinstance(item, Inert) or item.args is None:
            return item
        match item.name.replace("numpy._core.", "numpy.core."), item.args, item.state:
            case "numpy.core.numeric:_frombuffer", (data, dtype, shape, order), _:
                return _array(data, dtype).reshape(shape, order=order)
            case "numpy.core.multiarray:_reconstruct", _, (_, shape, dtype, is_fortran, data):
                return _array(data, dtype).reshape(shape, order="F" if is_fortran else "C")
            case "numpy.core.multiarray:scalar", (dtype, data), _:
                return _array(data, dtype).item()
            case "collections:OrderedDict" | "collections:defaultdict", _, _:
                return visit(item.entries)
            case "ray.rllib.env.env_context:EnvContext", _, _:
                return visit(item.entries)
            case "ray.rllib.core.rl_module.default_model_config:DefaultModelConfig", _, dict(fields):
                return visit(fields)
            case name, _, dict(fields) if name in _SPACES:
                return _SPACES[name](visit(fields))
        return item

    return visit(value)


def reference_of(value: Any) -> str | None:
    """Returns the `module:Name` of a pickled class or function, if it has one."""
    if not isinstance(value, Inert):
        return None
    match value.name.rpartition(":")[2], value.args:
        case _, None:
            return value.name
        # Cloudpickle stores a class from a script with all its code. Only the name is taken.
        case "_make_skeleton_class", (_, str(name), _, {"__module__": str(module)}, *_):
            return f"{module}:{name}"
    return None


def _array(data: Any, dtype: Any) -> Any:
    """NumPy's own unpickling is not used, since it can build arrays of pointers."""
    match dtype:
        case Inert(name="numpy:dtype", args=(str(code), *_), state=(_, "<" | ">" | "|" as order, *_)):
            if _NUMBER_TYPE.fullmatch(code) and isinstance(data, bytes | bytearray):
                return np.frombuffer(data, order + code)
    raise InputError("it has an array of something other than numbers")
