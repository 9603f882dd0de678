"""Where compiled kernels are kept, and making sure that the one that is loaded is the one that was asked for."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from inspect import isfunction
from pathlib import Path
from typing import Any

from numba.core.serialize import dumps

_GAMES = Path(__file__).parents[1]
_SHARED = (_GAMES, _GAMES / "compiler")
_OUR_PACKAGES = ("games", "multiagent_envs", "restricted")


def folder_for(function: Callable[..., Any], root: str) -> str | None:
    """Returns a cache folder for a kernel, or None if none can be written or the kernel has no source file."""
    files = list(_source_files(function))
    packages = dict.fromkeys(file.parent for file in files if file.parent not in _SHARED)
    return _first_writable(tuple(packages or _SHARED), root) if all(map(Path.is_file, files)) else None


def _source_files(function: Any) -> Iterator[Path]:
    """Yields the file of a function, and those of the functions that it closes over."""
    yield Path(function.__code__.co_filename)
    for cell in function.__closure__ or ():
        if isfunction(cell.cell_contents):
            yield from _source_files(cell.cell_contents)


@cache
def _first_writable(packages: tuple[Path, ...], root: str) -> str | None:
    """The folder is named after all the source that its kernels may call, since Numba checks only a kernel's file."""
    sources = {source for package in (*_SHARED, *packages) for source in package.glob("*.py")}
    if not all(package.is_relative_to(_GAMES) for package in packages):  # outside code may call any game's helpers
        sources.update(_GAMES.rglob("*.py"))
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "multiagent-envs")
    for place in (Path(root or packages[0] / "__pycache__"), users):
        folder = place / f"kernels-{digest.hexdigest()[:16]}"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return str(folder)
    return None


def key_for(function: Callable[..., Any], signature: Any, codegen: Any) -> Any:
    """Stands in for Numba's key. That pickles a closure whole, which gives other bytes once its module has a `.pyc`."""
    cells = [_fingerprint(cell.cell_contents) for cell in function.__closure__ or ()]
    return signature, codegen.magic_tuple(), hashlib.sha256(repr((function.__code__.co_code, cells)).encode()).digest()


def _fingerprint(value: Any) -> Any:
    """Our own functions go by their names, since the cache's folder stands for their source."""
    if isinstance(value, tuple):
        return type(value).__qualname__, [*map(_fingerprint, value)]
    if isfunction(value) and value.__module__.partition(".")[0] in _OUR_PACKAGES:
        return (
            value.__module__,
            value.__qualname__,
            [_fingerprint(cell.cell_contents) for cell in value.__closure__ or ()],
        )
    return dumps(value)


class LabelledFiles:
    """Stands in for Numba's cache files, and treats a damaged or mislabelled file as missing.

    Numba numbers a function's files, so two processes that compile it for different types at once can leave one's code
    under the other's name. Here each file says what it holds.
    """

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: Any, code: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's compiling
            self._files.save(key, (key, code))

    def load(self, key: Any) -> Any:
        try:
            label, code = self._files.load(key) or (None, None)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None
        return code if label == key else None
