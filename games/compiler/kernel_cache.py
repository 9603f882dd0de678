"""Where compiled kernels are kept, and making sure that the one that is loaded is the one that was asked for."""

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_GAMES = Path(__file__).parents[1]


@cache
def folder_for(package: Path, root: str) -> str | None:
    """The first place that can be written, if any. It is named after all the source that it may hold, since Numba
    misses a change in another file."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for source in sorted({*_GAMES.glob("*.py"), *_GAMES.glob("compiler/*.py"), *package.glob("*.py")}):
        digest.update(source.read_bytes())
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "multiagent-envs")
    for place in (Path(root or package / "__pycache__"), users):
        folder = place / f"kernels-{digest.hexdigest()[:16]}"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return str(folder)
    return None


class LabelledFiles:
    """Numba numbers a function's files, so two processes that compile it for different types at once can leave one's
    code under the other's name. Here each file says what it holds."""

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: Any, code: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's compiling
            self._files.save(key, (key, code))

    def load(self, key: Any) -> Any:
        label, code = self._files.load(key) or (None, None)
        return code if label == key else None
