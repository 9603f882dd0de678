"""An agent folder as a player."""

import math
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from games.bomberman.bomberle import THINKING_SECONDS, game_state_of
from games.bomberman.config import Rules
from games.bomberman.state import ACTIONS, WAIT
from games.errors import InputError
from multiagent_envs.arena.bomberle.process import AgentProcess, Fault
from multiagent_envs.arena.fault_log import FaultLog
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.loading import LoadedPlayer
from multiagent_envs.players.protocol import Player


def find_agent_folder(name: str) -> LoadedPlayer | None:
    path = Path(os.path.abspath(os.path.expanduser(name)))  # not resolved, since a link gives the agent its name
    folder = path.parent if path.name == "callbacks.py" else path
    if not (folder / "callbacks.py").is_file():
        return None
    return LoadedPlayer(name, _Folder(folder, name).seat_at, plays_games_in_turn=True)


class _Folder:
    """An agent folder and its process. These outlive a batch, so that `setup` runs once in an evaluation."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name, self.fault_log = path, name, FaultLog(f"{name} waits for a step")
        self._process: AgentProcess | None = None
        self.rounds: Counter[Any] = Counter()

    def seat_at(self, batch: Any, seed: int | None) -> "_Seated":
        self._rules: Rules = batch.options
        self._seed = int(np.random.default_rng(seed).integers(1 << 32))
        try:
            self.process().set_up((0, 0))
        except Fault as fault:
            raise InputError(f"cannot start the agent in {self._name}: {fault.args[1]}") from None
        return _Seated(self, batch)

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.is_running

    def process(self) -> AgentProcess:
        if self._process is None or not self.is_running:
            self._process = AgentProcess(self._path, self._rules, self._seed)
        return self._process


class _Seated(Player):
    reads_obs = False

    def __init__(self, folder: _Folder, batch: Any) -> None:
        self._folder, self._batch = folder, batch
        self._keys: dict[tuple[int, int], tuple[int, int]] = {}
        self._seconds: dict[tuple[int, int], float] = {}  # the time that each game and seat has for its next move
        self.faults: Counter[tuple[int, int, str]] = Counter()

    def act(self, rows: Rows) -> list[int]:
        table, held = self._batch.own_table(rows), Counter[int]()
        for game, seat, first in table[["game", "seat", "first"]].tolist():
            if first or (game, seat) not in self._keys:
                # The folder's nth seat in a game keeps its agent from round to round, even if the seats rotate.
                key = self._keys[game, seat] = game, held[game]
                self._folder.rounds[key] += 1
                self._seconds[game, seat] = THINKING_SECONDS
            held[game] += 1
        return [self._action_or_wait(game, seat) for game, seat in table[["game", "seat"]].tolist()]

    def _action_or_wait(self, game: int, seat: int) -> int:
        try:
            return self._ask(game, seat)
        except Fault as fault:
            self.faults[game, seat, fault.args[0]] += 1
            self._folder.fault_log.tell(*fault.args)
            return WAIT

    def _ask(self, game: int, seat: int) -> int:
        """Keeps time as BombeRLe does: a late move is lost, and its excess comes off the time for the next moves."""
        key, allowed = self._keys[game, seat], self._seconds[game, seat]
        if allowed <= 0:
            self._seconds[game, seat] += THINKING_SECONDS
            raise Fault(
                "benched", "it failed earlier in this round" if allowed == -math.inf else "it owes thinking time"
            )
        game_state = game_state_of(self._batch.games[game], seat, self._folder.rounds[key])
        try:
            action, seconds = self._folder.process().act(key, game_state)
        except Fault:
            self._seconds[game, seat] = -math.inf
            raise
        self._seconds[game, seat] = THINKING_SECONDS - max(seconds - allowed, 0)
        if seconds > allowed:
            raise Fault("too slow", f"it took {seconds:.2f} s, and had {allowed:.2f} s")
        if action not in ACTIONS:
            raise Fault("bad action", f"it returned {action!r}")
        return ACTIONS.index(action)
