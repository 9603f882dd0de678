"""Writing a snake as a folder that stands alone, with a Dockerfile."""

import ast
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from games.errors import InputError
from multiagent_envs.arena.battlesnake.exported import DESCRIPTION_FILE, Description
from multiagent_envs.arena.battlesnake.logs import ENV
from multiagent_envs.arena.battlesnake.looks import Looks
from multiagent_envs.arena.search_budget import split_search_name
from multiagent_envs.core.plugins import SCRIPT, find_imported, modules_behind
from multiagent_envs.core.registry import lookup
from multiagent_envs.files import require_unused, user_path
from multiagent_envs.players.loading import find_player, load_player, registered_players
from multiagent_envs.players.mlp_policy import find_mlp_policy
from multiagent_envs.players.policy_format import NAMES_IN_A_FOLDER, POLICY

SUITE = ("games", "multiagent_envs", "restricted")
SERVER_NEEDS = (
    "fastapi",
    "gymnasium",
    "ifaddr",
    "llvmlite",
    "numba",
    "numpy",
    "optree",
    "pillow",
    "pydantic",
    "safetensors",
    "uvicorn",
)
_SCRIPT = '''"""Serves this folder's snake: `python serve.py --help`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path.insert(0, str(folder / "lib"))

    from multiagent_envs.arena.battlesnake.exported import main

    main(folder)
'''
_DOCKERFILE = """\
FROM python:{python}-slim
WORKDIR /snake
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
RUN useradd --create-home snake
COPY --chown=snake . .
USER snake
# Compiling now lets the container answer soon after it starts.
RUN python serve.py --compile
ENV SNAKE_HOST=0.0.0.0
EXPOSE 8000
CMD ["python", "serve.py"]
"""


def export_snake(player: Any, folder: str | Path, search: bool = True, **looks: str) -> Path:
    """Writes any player but a URL into the new folder. `search` and `looks` are as `serve` takes them."""
    folder, settings = user_path(folder), {"search": search, "looks": Looks.parse(looks)}
    require_unused(folder)
    if isinstance(player, str) and re.match(r"https?://", player, re.IGNORECASE):
        raise InputError(f"{player} is a server; export the player behind it")
    find_player(lookup(ENV), player)  # refuses a player that cannot play Battlesnake
    if isinstance(player, str) and (found := split_search_name(player)):
        player, settings["suffix"] = found[0], player.removeprefix(found[0])
    with tempfile.TemporaryDirectory() as temporary:
        draft = Path(temporary, "snake")
        _copy_suite(draft / "lib")
        fields, needs_torch = _save_player(player, draft)
        description = Description.parse(fields | settings)
        if SCRIPT in description.imports:
            raise InputError("the snake uses code from the running script; move that code into a module, and import it")
        needs = {*SERVER_NEEDS, *["torch"] * needs_torch, *_copy_users_code(description.imports, draft / "lib")}
        (draft / DESCRIPTION_FILE).write_text(description.model_dump_json(indent=2) + "\n", "utf-8")
        (draft / "requirements.txt").write_text("".join(map(_pinned, sorted(needs))), "utf-8")
        (draft / "serve.py").write_text(_SCRIPT, "utf-8")
        (draft / "Dockerfile").write_text(_DOCKERFILE.format(python="{}.{}".format(*sys.version_info)), "utf-8")
        (draft / ".dockerignore").write_text("**/__pycache__\n.venv\n", "utf-8")
        shutil.copytree(draft, folder, dirs_exist_ok=True)
    return folder


def _save_player(player: Any, folder: Path) -> tuple[dict[str, Any], bool]:
    """Writes the player's weights, if it has any. Returns its fields of the description, and whether it needs torch."""
    if isinstance(player, str) and player in lookup(ENV).bots:
        return {"kind": "name", "player": player, "imports": sorted(modules_behind(player))}, False
    if isinstance(player, str) and _is_function(registered_players().get(player)):
        return {"kind": "name", "player": player, "imports": sorted(modules_behind(player))}, False
    if _is_function(player):
        reference = f"{player.__module__}:{getattr(player, '__qualname__', '<object>')}"
        if "<" in reference or find_imported(reference) is not player:
            raise InputError(f"{player!r} cannot be imported by name; define it at the top level of a module")
        return {"kind": "function", "player": reference, "imports": [player.__module__]}, False
    if isinstance(player, str | Path) and user_path(player).suffix.lower() == ".params":
        shutil.copyfile(user_path(player), folder / "snake.params")
        return {"kind": "file", "player": "snake.params"}, True
    return _save_policy(load_player(player, ENV), folder)


def _save_policy(policy: Any, folder: Path) -> tuple[dict[str, Any], bool]:
    options = {name: value for name, value in policy.options.items() if name != "rewards"}  # playing needs no rewards
    members = re.findall(r'"([\w.]+):[\w.]+"', json.dumps(options, default=lambda _: None))  # a population's functions
    imports = sorted({*modules_behind([policy.env, options]), *members})
    networks = [network for by_seat in getattr(policy, "networks", {}).values() for network in by_seat]
    if hasattr(policy, "file_contents") and not any(callable(network.options.network) for network in networks):
        policy.file_contents().save(path := folder / NAMES_IN_A_FOLDER[POLICY])
        return {"kind": "file", "player": path.name, "imports": imports}, find_mlp_policy(path, ENV) is None
    if not (networks or hasattr(policy, "modules")):
        raise InputError(f"a {type(policy).__name__} cannot be saved; export a policy, a bot or a function")
    from multiagent_envs.learning.torch_program import save_program

    save_program(policy, "snake", 0, folder / "snake.pt2")
    return {"kind": "program", "player": "snake.pt2", "imports": imports, "trained_on": (policy.env, options)}, True


def _is_function(player: Any) -> bool:
    return callable(player) and not hasattr(player, "forward_inference")


def _copy_suite(target: Path) -> None:
    """Copies this release's own source, so that the snake plays as it does here whatever is installed later."""

    def is_unused(name: str) -> bool:
        is_other_weights = name.endswith(".safetensors") and not name.startswith("snake")
        return name in ("__pycache__", "cli", "pages") or is_other_weights

    for package in SUITE:
        source = Path(find_spec(package).origin).parent  # type: ignore[union-attr, arg-type]
        shutil.copytree(source, target / package, ignore=lambda _, names: [*filter(is_unused, names)])


def _copy_users_code(modules: Iterable[str], target: Path) -> set[str]:
    """Copies these modules, and those of the user's that they import. Returns the libraries that they import."""
    own = {module.partition(".")[0] for module in modules}
    installed = metadata.packages_distributions() if own else {}
    waiting, seen, libraries = list(own), {*SUITE, *sys.stdlib_module_names}, set[str]()
    while waiting:
        if (name := waiting.pop()) in seen or not (spec := find_spec(name)):
            continue
        seen.add(name)
        if name in installed and name not in own:
            libraries.update(installed[name])
        elif spec.submodule_search_locations:
            for source in spec.submodule_search_locations:
                shutil.copytree(
                    source, target / name, ignore=shutil.ignore_patterns("__pycache__", ".*"), dirs_exist_ok=True
                )
            waiting += [found for file in (target / name).rglob("*.py") for found in _imported_by(file)]
        else:
            waiting += _imported_by(Path(shutil.copy(str(spec.origin), target)))
    return libraries


def _imported_by(file: Path) -> Iterator[str]:
    """Yields the top-level package of each absolute import in a source file."""
    for node in ast.walk(ast.parse(file.read_bytes())) if file.suffix == ".py" else ():
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _pinned(library: str) -> str:
    """Returns a line of `requirements.txt` for the installed version, without a local label such as `+cpu`."""
    extras = "[standard]" if library == "uvicorn" else ""
    return f"{library}{extras}=={metadata.version(library).partition('+')[0]}\n"
