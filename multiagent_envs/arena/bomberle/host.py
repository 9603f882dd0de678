"""The program that runs one agent folder: `python host.py FOLDER`. It imports nothing of this package.

It reads pickled calls to `Host`, and answers each with a line of JSON.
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
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any


def load_callbacks(folder: Path, modules: dict[str, dict[str, Any]]) -> Any:
    """As BombeRLe imports it, so that relative imports and those from `agent_code` both work."""
    name = folder.name.replace(".", "_")
    packages = {"agent_code": {"__path__": [str(folder.parent)]}, f"agent_code.{name}": {"__path__": [str(folder)]}}
    for module, values in {**modules, **packages}.items():
        sys.modules[module] = ModuleType(module)
        vars(sys.modules[module]).update(values)
    if (folder.parents[1] / "environment.py").is_file():  # in a checkout, an agent may import any of its modules
        sys.path.append(str(folder.parents[1]))
    callbacks = importlib.import_module(f"agent_code.{name}.callbacks")
    for function in ("setup", "act"):
        if not callable(getattr(callbacks, function, None)):
            raise AttributeError(f"callbacks.py has no function {function!r}")
    return callbacks


class Host:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._agents: dict[Any, SimpleNamespace] = {}
        self._logger = logging.getLogger("agent")
        self._logger.addHandler(logging.NullHandler())

    def load(self, modules: dict[str, dict[str, Any]], seed: int) -> None:
        random.seed(seed)
        importlib.import_module("numpy.random").seed(seed)
        self._callbacks = load_callbacks(self._folder, modules)

    def setup(self, key: Any) -> None:
        self._agents[key] = SimpleNamespace(logger=self._logger, train=False)
        self._callbacks.setup(self._agents[key])

    def act(self, key: Any, game_state: dict[str, Any]) -> str:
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
            os.chdir(sys.argv[1])
            answer["value"] = getattr(host, method)(*arguments)
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            answer["error"] = (
                f"{type(error).__name__}: {error}"[:300] + f" ({Path(place.filename).name}:{place.lineno})"
            )
        print(json.dumps({**answer, "seconds": time.perf_counter() - start}), file=answers, flush=True)


if __name__ == "__main__":
    main()
