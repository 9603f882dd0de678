"""Plug-ins: the user's modules, and the things that they register by name.

Only the user imports code, with `--import`, an `import` statement or by installing it. A file merely names it.
"""

import inspect
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any, NamedTuple

from games.errors import InputError

ENTRY_POINT_GROUP = "multiagent_envs.plugins"
SCRIPT = "__main__"
_SUITE = ("games", "multiagent_envs", "restricted")


class Plugin(NamedTuple):
    value: Any
    module: str  # importing this module registers it


Plugins = dict[tuple[str, str], Plugin]  # by kind and name
_plugins: Plugins = {}
_imported: list[str] = []  # the modules given to `--import`, and the installed plug-ins
_installed_are_loaded = False


def add_plugin(kind: str, name: str, value: Any = None) -> None:
    """Registers `value` under a name, and notes which module did so. Registering a name again replaces it."""
    module = _module_being_run()
    if module.partition(".")[0] not in _SUITE or value is not None:
        _plugins[kind, name] = Plugin(value, module)


def plugins_of(kind: str) -> dict[str, Any]:
    """Returns the values of one kind by name."""
    load_installed_plugins()
    return {name: plugin.value for (each, name), plugin in _plugins.items() if each == kind}


def all_plugins() -> Plugins:
    """Returns everything that is registered, for `adopt_plugins` in another process."""
    return dict(_plugins)


def adopt_plugins(plugins: Plugins) -> None:
    for key, plugin in plugins.items():
        _plugins.setdefault(key, plugin)


def modules_behind(data: Any) -> set[str]:
    """Returns the modules that registered any name that occurs in JSON data, as a key or as a value."""
    if isinstance(data, Mapping | list | tuple):
        return set[str]().union(*map(modules_behind, data.items() if isinstance(data, Mapping) else data))
    return {plugin.module for (_, name), plugin in _plugins.items() if isinstance(data, str) and name == data}


def import_plugin(name: str) -> None:
    """Imports a module that the user named, which may lie in the working folder. `mine.py` stands for `mine`."""
    module = ".".join(Path(name).with_suffix("").parts) if name.endswith(".py") else name
    if not is_module_name(module):
        raise InputError(f"cannot import {name!r}; name an installed module, or a .py file under the working folder")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # at the end, so that the user's files hide no library
    invalidate_caches()
    with _naming_failure(f"cannot import {module}", module):
        found = getattr(import_module(module), "__file__", None)
    local = Path(*module.split(".")).with_suffix(".py")
    if local.is_file() and not (found and local.samefile(found)):
        raise InputError(f"cannot import {local}: Python already has a module named {module}; rename your file")
    _imported.append(module)


def load_installed_plugins() -> None:
    """Imports the module of each entry point in the group `multiagent_envs.plugins`, once."""
    global _installed_are_loaded
    if _installed_are_loaded:
        return
    from importlib.metadata import entry_points  # it is slow to import

    _installed_are_loaded = True  # set first, because a plug-in may look up a game while it is imported
    try:
        for point in entry_points(group=ENTRY_POINT_GROUP):
            package = point.dist.name if point.dist else point.name
            with _naming_failure(f"cannot load the plug-in {point.value}, so mend or uninstall {package}"):
                import_module(point.module)
            _imported.append(point.module)
    except InputError:
        _installed_are_loaded = False
        raise


def find_imported(reference: str) -> Any:
    """Returns the object that `module:Name` names. This imports nothing, so it is safe for names read from a file.

    Something that was defined in a script is looked for in the running script, and then in the plug-in modules.
    """
    module, _, path = reference.partition(":")
    if not (is_module_name(module) and is_module_name(path)):
        raise InputError(f"{reference!r} should have the form module:Name")
    load_installed_plugins()
    for home in [SCRIPT, *_imported] if module == SCRIPT else [module]:
        found: Any = sys.modules.get(home)
        for name in path.split("."):
            found = getattr(found, "__dict__", {}).get(name)  # `getattr` could run a module's lazy imports
        if found is not None:
            return found
    if module == SCRIPT or module not in sys.modules:
        raise InputError(f"{reference} is not imported; {how_to_import([module])}")
    raise InputError(f"the module {module} has no {path}")


def how_to_import(modules: list[str]) -> str:
    """Returns the remedy for code that a file names and that has not been imported."""
    flags = " ".join(f"--import {'MODULE' if module == SCRIPT else module}" for module in modules)
    script = ", where MODULE defines what the training script did" if SCRIPT in modules else ""
    return f"if you trust that code, give {flags}{script} (in Python, import it first)"


def is_module_name(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def describe_exception(error: BaseException) -> str:
    """Describes an exception from the user's code in one line, with the place where it was raised."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    own = [frame for frame in frames if Path(frame.filename).parent == Path.cwd()] or frames
    place = "" if isinstance(error, SyntaxError) else f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
    return f"{'' if isinstance(error, InputError) else f'{type(error).__name__}: '}{error}{place}"


@contextmanager
def _naming_failure(subject: str, module: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(f"{subject}: it is neither installed nor in the working folder, {os.getcwd()}") from None
        raise InputError(f"{subject}: {describe_exception(error)}") from error


def _module_being_run() -> str:
    """Returns the innermost module whose top level is running. It need not be the one that defines the value."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals.get("__name__", SCRIPT) if frame else SCRIPT
