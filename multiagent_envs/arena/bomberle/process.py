"""Runs an agent folder in a process of its own, so that a crash or an endless loop cannot stop the match."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from games.bomberman import state
from games.bomberman.bomberle import THINKING_SECONDS
from games.bomberman.config import SCENARIOS, Rules

SETUP_SECONDS = 120
MOVE_SECONDS = 30  # an agent that takes longer is taken to hang; one that is merely late keeps its memory
_HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}  # a checkout's `settings` starts pygame


class Fault(Exception):
    """An agent failed to move. The arguments are the kind of fault and its details."""


class AgentProcess:
    def __init__(self, folder: Path, rules: Rules, seed: int) -> None:
        # -P keeps this package's own files off the agent's import path, and -B its folder free of bytecode.
        command = [sys.executable, "-P", "-B", str(Path(__file__).with_name("host.py")), str(folder)]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        temporary = tempfile.TemporaryDirectory()
        root = _root_for(folder, Path(temporary.name))
        # The agent starts in another folder, where a relative entry of PYTHONPATH would mean something else.
        paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
        environment = {**_HEADLESS, **os.environ, "PYTHONPATH": os.pathsep.join(paths)}
        self._process: Any = subprocess.Popen(command, cwd=root, env=environment, start_new_session=True, **pipes)
        self._reader = ThreadPoolExecutor(1)
        self.stop = weakref.finalize(self, _stop, self._process, temporary)
        self._agents: set[Any] = set()
        self._call(SETUP_SECONDS, "load", _modules(rules), seed)

    @property
    def is_running(self) -> bool:
        return self.stop.alive

    def set_up(self, key: Any) -> None:
        if key not in self._agents:
            self._call(SETUP_SECONDS, "setup", key)
            self._agents.add(key)

    def act(self, key: Any, game_state: dict[str, Any]) -> tuple[str, float]:
        """Returns what the agent chose, and the seconds that it took."""
        self.set_up(key)
        answer = self._call(MOVE_SECONDS, "act", key, game_state)
        return answer["value"], answer["seconds"]

    def _call(self, patience: float, *request: Any) -> dict[str, Any]:
        try:
            answer = json.loads(self._reader.submit(_exchange, self._process, request).result(patience))
        except TimeoutError:
            self.stop()
            raise Fault("too slow", f"it gave no answer in {patience:g} s") from None
        except (OSError, json.JSONDecodeError):
            self.stop()
            raise Fault("raised", f"its process ended with code {self._process.returncode}") from None
        if "error" in answer:
            raise Fault("raised", answer["error"])
        return answer


def _root_for(folder: Path, empty: Path) -> Path:
    """Returns the BombeRLe checkout that holds the agent. If there is none, it lays out `empty` like one."""
    if folder.parent.name == "agent_code" and (folder.parents[1] / "environment.py").is_file():
        return folder.parents[1]
    (empty / "logs").mkdir()
    with suppress(OSError):  # Windows allows links only in developer mode, and few agents need this one
        (empty / "agent_code").symlink_to(folder.parent, target_is_directory=True)
    return empty


def _exchange(process: Any, request: Any) -> bytes:
    process.stdin.write(pickle.dumps(request))
    process.stdin.flush()
    return process.stdout.readline()


def _stop(process: Any, temporary: Any) -> None:
    process.kill()
    process.wait()
    temporary.cleanup()


def _modules(rules: Rules) -> dict[str, dict[str, Any]]:
    scenarios = {name: {"CRATE_DENSITY": density, "COIN_COUNT": coins} for name, (density, coins) in SCENARIOS.items()}
    settings = {
        "COLS": rules.size,
        "ROWS": rules.size,
        "SCENARIOS": scenarios,
        "MAX_AGENTS": state.MAX_AGENTS,
        "MAX_STEPS": rules.max_steps,
        "BOMB_POWER": state.BOMB_POWER,
        "BOMB_TIMER": state.BOMB_TIMER,
        "EXPLOSION_TIMER": state.FIRE_STEPS,
        "TIMEOUT": THINKING_SECONDS,
        "TRAIN_TIMEOUT": float("inf"),
        "REWARD_KILL": state.KILL_POINTS,
        "REWARD_COIN": state.COIN_POINTS,
    }
    return {"settings": settings, "events": {event.name: event.name for event in state.Event}}
