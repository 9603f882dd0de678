"""A function is compiled as a `kernel` that Python calls, or as a `helper` of one."""

import hashlib
import inspect
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
Part = tuple[int, int]  # the start and stop of a range of games

_GAMES = Path(__file__).parent
# Without Numba's runtime nothing counts references, and nothing can allocate inside a step.
_FLAGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_kernels: set[Any] = set()


def helper(function: Function) -> Function:
    """Compile a function that only other compiled functions may call."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_FLAGS)(function))


def large_helper(function: Function) -> Function:
    """A helper that is called, not copied into each caller: that would take long to compile, and gain nothing."""
    return cast(Function, numba.extending.register_jitable(**_FLAGS)(function))


def kernel(function: Function) -> Function:
    """Compile a function for Python to call. It releases the GIL and is cached on disk."""
    config: Any = numba.config
    usual_folder = config.CACHE_DIR
    config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent, usual_folder)
    try:
        compiled = numba.njit(cache=True, nogil=True, **_FLAGS)(function)
    finally:
        config.CACHE_DIR = usual_folder
    _kernels.add(compiled)
    return cast(Function, compiled)


@cache
def _cache_folder(package: Path, root: str) -> str:
    """Name the cache after all the source it may hold: Numba misses a change in another file."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for source in sorted({*_GAMES.glob("*.py"), *package.glob("*.py")}):
        digest.update(source.read_bytes())
    return str(Path(root or package / "__pycache__") / f"kernels-{digest.hexdigest()[:16]}")


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"] in _kernels:
            self.told = True
            logging.getLogger(__name__).warning("Compiling kernels on first use; later runs start at once.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
