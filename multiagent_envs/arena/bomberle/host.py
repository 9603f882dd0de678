"""The program that runs one agent folder: `python host.py FOLDER`. It imports nothing of this package.

It reads pickled calls to `Host`, and answers each with a line of JSON. As in BombeRLe, the agent is imported in the
folder that holds `agent_code`, where this program must be started, and is then called in its own folder.
"""

import importlib
import json
import logging
import os
import pickle
import random
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any


def load_callbacks(folder: Path, modules: dict[str, dict[str, Any]]) -> Any:
    """Imports the agent as BombeRLe does. `modules` holds the values to set in BombeRLe's modules, by their names."""
    sys.path[:0] = [os.getcwd(), str(Path(__file__).with_name("stand_ins"))]
    for module, values in modules.items():
        vars(importlib.import_module(module)).update(values)
    name = folder.name.replace(".", "_")
    add_package("agent_code", folder.parent)
    if name != folder.name:
        add_package(f"agent_code.{name}", folder)
    callbacks = importlib.import_module(f"agent_code.{name}.callbacks")
    for function in ("setup", "act"):
        if not callable(getattr(callbacks, function, None)):
            raise AttributeError(f"callbacks.py has no function {function!r}")
    return callbacks


def add_package(name: str, folder: Path) -> None:
    sys.modules[name] = ModuleType(name)
    sys.modules[name].__path__ = [str(folder)]


class Host:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._agents: dict[Any, SimpleNamespace] = {}
        self._logger = logging.getLogger("agent")
        self._logger.addHandler(logging.NullHandler())

    def load(self, modules: dict[str, dict[str, Any]], seed: int) -> None:
        random.seed(seed)
        importlib.import_module("numpy.random").seed(seed)
        with suppress(OSError):  # an agent in a read-only folder can still play
            (self._folder / "logs").mkdir(exist_ok=True)
        self._callbacks = load_callbacks(self._folder, modules)

    def setup(self, key: Any) -> None:
        self._agents[key] = SimpleNamespace(logger=self._logger, train=False)
        os.chdir(self._folder)
        self._callbacks.setup(self._agents[key])

    def act(self, key: Any, game_state: dict[str, Any]) -> str:
        os.chdir(self._folder)
        action = self._callbacks.act(self._agents[key], game_state)
        return str(action)[:80] if isinstance(action, str) else f"<{type(action).__name__}>"


def main() -> None:
    host = Host(Path(sys.argv[1]))
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    # What an agent prints must not pass for an answer, nor may it read the requests.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while requests.peek(1):
        method, *arguments = pickle.load(requests)
        start, answer = time.perf_counter(), {}
        try:
            answer["value"] = getattr(host, method)(*arguments)
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            answer["error"] = (
                f"{type(error).__name__}: {error}"[:300] + f" ({Path(place.filename).name}:{place.lineno})"
            )
        print(json.dumps({**answer, "seconds": time.perf_counter() - start}), file=answers, flush=True)


if __name__ == "__main__":
    main()
