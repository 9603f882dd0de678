"""A function is compiled as a `kernel` that Python calls, or as a `helper` of one."""

import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import infer_global, make_concrete_template

from games.compiler.kernel_cache import LabelledFiles, folder_for

Function = TypeVar("Function", bound=Callable[..., Any])
Part = Any  # an array with the numbers of some games, in order

# Without Numba's runtime nothing counts references, and nothing can allocate inside a step.
_FLAGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_kernels: set[Any] = set()
_helpers: list[Any] = []  # Numba holds them only weakly


class _Widening(CPUDispatcher):
    """Numba would compile a helper anew for each mix of constants and integer widths that it is called with."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        parameters, args = self._compiler.fold_argument_types(args, kws)
        widened = tuple(types.int64 if _is_narrow(arg) else types.misc.unliteral(arg) for arg in args)
        self.compile(widened)
        signatures = [self.overloads[widened].signature]
        return make_concrete_template(self.__name__, self.__name__, signatures), parameters, args, {}


def _is_narrow(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and kind != types.uint64


def helper(function: Function, forceinline: bool = True) -> Function:
    """Compile a function for other compiled functions to call. Called from Python, it stays Python."""
    flags = {"nopython": True, "no_cpython_wrapper": True, "forceinline": forceinline, **_FLAGS}
    compiled = _Widening(function, targetoptions=flags)
    infer_global(function, types.Dispatcher(compiled))
    _helpers.append(compiled)
    return function


def large_helper(function: Function) -> Function:
    """A helper that is called, not copied into each caller: that would take long to compile, and gain nothing."""
    return helper(function, forceinline=False)


def slicer(function: Function) -> Function:
    """A helper that returns part of an array. Without its runtime, Numba allows that only if it pastes the code in."""
    return cast(Function, numba.njit(inline="always", **_FLAGS)(function))


def kernel(function: Function) -> Function:
    """Compile a function for Python to call. It releases the GIL and is cached on disk."""
    config: Any = numba.config
    usual_folder = config.CACHE_DIR
    config.CACHE_DIR = folder = folder_for(Path(inspect.getfile(function)).parent, usual_folder)
    try:
        compiled = numba.njit(cache=folder is not None, nogil=True, **_FLAGS)(function)
    finally:
        config.CACHE_DIR = usual_folder
    if folder:
        compiled._cache._cache_file = LabelledFiles(compiled._cache._cache_file)
    _kernels.add(compiled)
    return cast(Function, compiled)


def undispatched(compiled: Function) -> Function:
    """A kernel that trusts every call to have the types of its first. Checking many arrays takes microseconds."""
    entry = None

    def call(*args: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = cast(Any, compiled).compile(tuple(map(numba.typeof, args)))
        return entry(*args)

    return cast(Function, call)


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"] in _kernels:
            self.told = True
            logging.getLogger(__name__).warning("Compiling kernels on first use; later runs start at once.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
