"""Copies modules of `games` into an exported agent, so that it runs where this package is not installed."""

import hashlib
import re
from pathlib import Path
from types import ModuleType

import games

_ROOT = Path(games.__file__).parent
_IMPORT = re.compile(r"^( *from )games\b([\w.]*)( import (?:\([^)]*\)|.*))", re.MULTILINE)


def copy_code(module: ModuleType, target: Path) -> str:
    """Copies a module and all that it imports from `games` into a new package in `target`, and returns its name.

    The name holds a digest of the code. So it clashes with no module of the user's, and two agents in one process share
    the package only if their copies are the same.
    """
    sources: dict[Path, str] = {}
    _collect(Path(str(module.__file__)).relative_to(_ROOT), sources)
    package = f"exported_games_{hashlib.sha256(''.join(sources.values()).encode()).hexdigest()[:12]}"
    for file, source in sources.items():
        copy = target / package / file
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.with_name("__init__.py").touch()  # ours import more than an agent needs
        copy.write_text(_IMPORT.sub(rf"\1{package}\2\3", source), encoding="utf-8")
    return package


def _collect(file: Path, sources: dict[Path, str]) -> None:
    if file in sources or not (_ROOT / file).is_file():
        return
    sources[file] = (_ROOT / file).read_text(encoding="utf-8")
    for _, module, names in _IMPORT.findall(sources[file]):
        for name in (module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))):  # a name may be a module
            _collect(Path(f"{name.strip('.').replace('.', '/')}.py"), sources)
