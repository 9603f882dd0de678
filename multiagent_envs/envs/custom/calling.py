"""Calling a user's function, so that whatever goes wrong gives an error that names it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import getclosurevars, isfunction
from typing import Any

import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import NDArray

from games.compiler.compiling import helper
from games.compiler.driver import SlotError
from games.errors import InputError
from multiagent_envs.core.own_code import OwnCode
from multiagent_envs.core.plugins import describe_exception

_COMPILER_LINES = 12  # of Numba's message, which goes on to list every caller
_COMPILER_NOISE = re.compile(r"\x1b\[[\d;]*m|Failed in nopython mode pipeline.*")


class NotFinite(ValueError):
    """A function gave NaN or an infinity."""


class OutOfRange(ValueError):
    """An observation has a value that its space does not allow."""


@contextmanager
def blaming(code: OwnCode) -> Iterator[None]:
    """Reports an exception in the block as a fault of the user's function."""
    try:
        yield
    except SlotError:
        raise
    except NotFinite:
        raise InputError(f"{code} gave NaN or an infinity; it must give finite numbers") from None
    except OutOfRange:
        raise InputError(f"{code} gave NaN or a value outside its space; mend it, or widen the space") from None
    except NumbaError as error:
        lines = [line for line in _COMPILER_NOISE.sub("", str(error)).splitlines() if line.strip()][:_COMPILER_LINES]
        advice = "It may use loops, numbers and the arrays that it is given, and it cannot make new arrays"
        raise InputError(f"{code} cannot be compiled. {advice}. Numba says:\n" + "\n".join(lines)) from error
    except Exception as error:
        reason = f"{type(error).__name__}: {error}" if code.is_compiled else describe_exception(error)
        raise InputError(f"{code} raised {reason}") from error


def call_numpy(code: OwnCode, state: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """Returns what a NumPy function gives for `state`, which must be an array of finite numbers of this shape."""
    with blaming(code):
        values = np.asarray(code.function(state))
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise NotFinite
    if values.dtype.kind not in "biuf":
        raise InputError(f"{code} returned {'None' if values.ndim == 0 and not values else values.dtype}, not numbers")
    if values.shape != shape:
        raise InputError(f"{code} returned the shape {values.shape}; for {shape[0]} agents it must be {shape}")
    return values


def compiled(function: Callable[..., Any], seen: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """Lets kernels call a user's function, and the functions of its module that it calls. Indices are checked."""
    names = getclosurevars(function)
    for called in (*names.globals.values(), *names.nonlocals.values()):
        if isfunction(called) and called.__module__ == function.__module__ and called not in (function, *seen):
            compiled(called, (function, *seen))
    return helper(function, boundscheck=True)


def named_after(closure: Any, code: OwnCode) -> Any:
    """Gives a closure over a user's function its own symbols and cache files, and new ones after each edit."""
    closure.__qualname__ = f"{code.name.replace('-', '_')}_{code.source_digest}.{closure.__name__}"
    return closure
