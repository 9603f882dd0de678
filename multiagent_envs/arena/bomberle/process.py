"""An agent folder in a process of its own, where it can neither stop the match nor outlast it."""

import json
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from games.bomberman import state
from games.bomberman.bomberle import THINKING_SECONDS
from games.bomberman.config import SCENARIOS, Rules

SETUP_SECONDS = 120


class Fault(Exception):
    """Its arguments are the kind of fault, and the particulars."""


class AgentProcess:
    def __init__(self, folder: Path, rules: Rules, seed: int) -> None:
        # -P keeps this package's own files off the agent's import path, and -B its folder free of bytecode.
        command = [sys.executable, "-P", "-B", str(Path(__file__).with_name("host.py")), str(folder)]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process: Any = subprocess.Popen(command, start_new_session=True, **pipes)
        self._reader = ThreadPoolExecutor(1)
        self.stop = weakref.finalize(self, _stop, self._process)
        self._patience: dict[Any, float] = {}
        self._call(SETUP_SECONDS, "load", _modules(rules), seed)

    @property
    def is_running(self) -> bool:
        return self.stop.alive

    def set_up(self, key: Any) -> None:
        if key not in self._patience:
            self._call(SETUP_SECONDS, "setup", key)
            self._patience[key] = 20 * THINKING_SECONDS  # a first move may load or compile something

    def act(self, key: Any, game_state: dict[str, Any]) -> str:
        """An answer that is merely late is waited for, so that the agent keeps its memory."""
        self.set_up(key)
        patience, self._patience[key] = self._patience[key], 4 * THINKING_SECONDS
        answer = self._call(patience, "act", key, game_state)
        if answer["seconds"] > THINKING_SECONDS:
            raise Fault("too slow", f"it took {answer['seconds']:.2f} s")
        if answer["value"] not in state.ACTIONS:
            raise Fault("bad action", f"it returned {answer['value']!r}")
        return answer["value"]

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


def _exchange(process: Any, request: Any) -> bytes:
    process.stdin.write(pickle.dumps(request))
    process.stdin.flush()
    return process.stdout.readline()


def _stop(process: Any) -> None:
    process.kill()
    process.wait()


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
