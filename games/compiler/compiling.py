"""A function is compiled as a `kernel` that Python calls, or as a `helper` of one."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import infer_global, make_concrete_template

from games.compiler.helper_library import HelperCompiler
from games.compiler.kernel_cache import LabelledFiles, folder_for, key_for

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime nothing counts references, and nothing can allocate inside a step.
_FLAGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_kernels: set[Any] = set()
_helpers: dict[Any, Any] = {}  # Numba holds them only weakly

if numba.config.DISABLE_JIT:
    raise ImportError("the games' kernels run only when compiled, so NUMBA_DISABLE_JIT must be unset or 0")


class _Widening(CPUDispatcher):
    """Numba would compile a helper anew for each mix of constants and integer widths that it is called with."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        parameters, args = self._compiler.fold_argument_types(args, kws)
        self.compile(widened := widen(args))
        signatures = [self.overloads[widened].signature]
        return make_concrete_template(self.__name__, self.__name__, signatures), parameters, args, {}


def widen(kinds: Any) -> tuple[Any, ...]:
    """Returns the types that a helper is compiled for, given those that it is called with."""
    return tuple(types.int64 if _is_narrow(kind) else types.misc.unliteral(kind) for kind in kinds)


def _is_narrow(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and kind != types.uint64


def helper(function: Function, forceinline: bool = True, boundscheck: bool = False) -> Function:
    """Compile a function for other compiled functions to call. Called from Python, it stays Python."""
    function = getattr(function, "py_func", function)  # a user may have given it to `numba.njit` already
    if function not in _helpers:
        flags = {**_FLAGS, "nopython": True, "no_cpython_wrapper": True, "forceinline": forceinline}
        flags |= {"boundscheck": True} if boundscheck else {}  # otherwise NUMBA_BOUNDSCHECK decides
        _helpers[function] = _Widening(function, targetoptions=flags, pipeline_class=HelperCompiler)
        infer_global(function, types.Dispatcher(_helpers[function]))
    return function


def large_helper(function: Function) -> Function:
    """A helper that is called, not copied into each caller: that would take long to compile, and gain nothing."""
    return helper(function, forceinline=False)


def slicer(function: Function) -> Function:
    """A helper that returns part of an array. Without its runtime, Numba allows that only if it pastes the code in."""
    return cast(Function, numba.njit(inline="always", **_FLAGS)(function))


def kernel(function: Function) -> Function:
    """Compile a function for Python to call. It releases the GIL and is cached on disk."""
    return cast(Function, cached(function, partial(numba.njit, nogil=True, **_FLAGS), numba.config))


def cached(function: Callable[..., Any], jit: Callable[..., Any], config: Any) -> Any:
    """Applies a decorator such as `numba.njit`, whose settings are `config`, with our cache on disk."""
    usual_folder = config.CACHE_DIR
    config.CACHE_DIR = folder = folder_for(function, usual_folder)
    try:
        compiled = jit(cache=folder is not None)(function)
    finally:
        config.CACHE_DIR = usual_folder
    if folder:
        compiled._cache._cache_file = LabelledFiles(compiled._cache._cache_file)
        compiled._cache._index_key = partial(key_for, function)
    _kernels.add(compiled)
    return compiled


def specialised(closure: Function, function: Callable[..., Any]) -> Function:
    """Names a closure after the function that it was made for, so that its symbols and cache files are its own."""
    closure.__qualname__ = f"{function.__module__}.{function.__qualname__}.{closure.__name__}"
    return closure


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"] in _kernels:
            self.told = True
            logging.getLogger(__name__).warning("Compiling kernels on first use; later runs start at once.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
