"""An agent folder as a player."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from games.bomberman.bomberle import game_state_of
from games.bomberman.config import Rules
from games.bomberman.state import ACTIONS, WAIT
from games.errors import InputError
from multiagent_envs.arena.bomberle.process import AgentProcess, Fault
from multiagent_envs.arena.fault_log import FaultLog
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.loading import Entrant
from multiagent_envs.players.protocol import Player

RESTARTS_A_ROUND = 3  # then it waits the round out: each costs seconds


def find_agent_folder(name: str) -> Entrant | None:
    path = Path(name).expanduser()
    folder = path.parent if path.name == "callbacks.py" else path
    if not (folder / "callbacks.py").is_file():
        return None
    return Entrant(name, _Folder(folder.resolve(), name).seat_at, plays_games_in_turn=True)


class _Folder:
    """It outlives a batch, so that `setup` runs once for all the rounds of an evaluation."""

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
        self._restarts: Counter[int] = Counter()
        self.faults: Counter[tuple[int, int, str]] = Counter()

    def act(self, rows: Rows) -> list[int]:
        table, held = self._batch.own_table(rows), Counter[int]()
        for game, seat, first in table[["game", "seat", "first"]].tolist():
            if first or (game, seat) not in self._keys:
                # Its first agent in a game is the same one in every round, whichever seat that is.
                key = self._keys[game, seat] = game, held[game]
                self._folder.rounds[key] += 1
                self._restarts[game] = 0
            held[game] += 1
        return [self._ask(game, seat) for game, seat in table[["game", "seat"]].tolist()]

    def _ask(self, game: int, seat: int) -> int:
        key, folder = self._keys[game, seat], self._folder
        try:
            self._restarts[game] += not folder.is_running
            if self._restarts[game] > RESTARTS_A_ROUND:
                raise Fault("benched", f"it was restarted {RESTARTS_A_ROUND} times in one round")
            game_state = game_state_of(self._batch.games[game], seat, folder.rounds[key])
            return ACTIONS.index(folder.process().act(key, game_state))
        except Fault as fault:
            self.faults[game, seat, fault.args[0]] += 1
            folder.fault_log.tell(*fault.args)
            return WAIT
