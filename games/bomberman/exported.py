"""What an exported agent folder runs inside BombeRLe.

A folder gets a copy of this module and of those that it imports, so none of them may need more than NumPy and Numba.
"""

import json
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from games.bomberman.bomberle import game_state_of, record_of
from games.bomberman.observing import NUM_ACTIONS, ObservingFunction, choose_observer
from games.bomberman.records import blank_game
from games.bomberman.rules import tick_bombs
from games.bomberman.skills import OPTION_STEPS, SKILLS
from games.bomberman.state import ACTIONS, KILL_POINTS, ROUND_STEPS, Event, States
from games.compiler.compiling import kernel
from games.errors import InputError
from games.option_progress import NO_OPTION, OptionProgress, ban_actions, option_masks

FORMAT_VERSION = 3  # a folder of version 1 imports this module from the installed package
DESCRIPTION_FILE, WEIGHTS_FILE = "agent.json", "weights.npz"
_OWN_SLOT = np.zeros(1, int)
_as_kernel = cache(kernel)


class ExportedAgent:
    """An MLP runs in NumPy. For another network, `load_program` makes a function of board, status and mask."""

    def __init__(self, folder: Path, load_program: Callable[[Path], Any] | None = None) -> None:
        self._programs = {file.stem: load_program(file) for file in folder.glob("*.pt2")} if load_program else {}
        self._progress = OptionProgress(1, OPTION_STEPS)
        self._before: Mapping[str, Any] | None = None  # the last game_state
        self._own_bomb: tuple[int, ...] | None = None
        try:
            self._read(folder)
            self._warm_up()
        except (LookupError, TypeError, ValueError, OverflowError, EOFError, BadZipFile) as error:
            raise InputError(f"cannot load the agent in {folder} ({error}); export it again") from None

    def _read(self, folder: Path) -> None:
        description = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        if description["format_version"] not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"its format version, {description['format_version']!r}, needs a newer multiagent-envs")
        with np.load(folder / WEIGHTS_FILE) as file:
            self._weights = dict(file)
        self._size, self._squashes = description["size"], description["squash"]
        self._is_tanh, self._sees_mask = description.get("activation") == "tanh", description.get("sees_mask", False)
        self._is_hierarchy, sight = description["is_hierarchy"], description["sight"]
        self._has_window = sight["window"] is not None
        self._observer = choose_observer(self._size, **sight)
        self._skill_observers = [choose_observer(self._size, **sight | {"observation": each.name}) for each in SKILLS]

    def _warm_up(self) -> None:
        """Loads the kernels now, since that takes longer than a move may and `setup` has no time limit."""
        games = blank_game(self._size, 1, ROUND_STEPS)
        self.act(game_state_of(games[0], 0, 0))
        if self._is_hierarchy:
            _as_kernel(tick_bombs)(games[0])
        self._before = None

    def act(self, game_state: Mapping[str, Any]) -> str:
        games = record_of(game_state)
        if not self._has_window and games["size"][0] != self._size:
            raise InputError(f"this agent sees a board of {self._size}, but the field is {games['size'][0]} wide")
        if not self._is_hierarchy:
            return ACTIONS[self._choose("agent", *self._observe(games, self._observer))]
        self._advance_option(game_state)
        if self._progress.option[0] == NO_OPTION:
            infos = {"coins": games["coin_count"], "crates": games["crate_count"], "rivals": games["num_agents"] - 1}
            offered = option_masks(np.array([infos[skill.needs] > 0 for skill in SKILLS]))
            self._progress.start(_OWN_SLOT, self._choose("high", self._observe(games, self._observer)[0], offered[0]))
        option = self._progress.option[0]
        inputs, mask = self._observe(games, self._skill_observers[option])
        ban_actions(mask[None], SKILLS[option].banned)
        return ACTIONS[self._choose(SKILLS[option].name, inputs, mask)]

    def _advance_option(self, now: Mapping[str, Any]) -> None:
        """BombeRLe tells an agent its events only in training, so they are worked out from two game states."""
        before, self._before = self._before, now
        is_first = before is None or now["round"] != before["round"] or now["step"] <= before["step"]
        if before is None or is_first:
            before, self._own_bomb = now, None
        killed, collected = divmod(now["self"][1] - before["self"][1], KILL_POINTS)  # a step gives at most one coin
        gains = {"collected": collected, "killed": killed, "destroyed": self._crates_destroyed(before)}
        if before["self"][2] and not now["self"][2]:
            self._own_bomb = tuple(before["self"][3])
        successes = np.array([[gains[skill.gains] > 0] for skill in SKILLS])
        self._progress.advance(_OWN_SLOT, np.array([is_first]), now["step"] - before["step"], successes)

    def _crates_destroyed(self, before: Mapping[str, Any]) -> int:
        """Plays the last step's explosions by the rules, since an older bomb may have taken a crate first."""
        due = [tuple(place) if timer == 0 else None for place, timer in before["bombs"]]
        if self._own_bomb is None or self._own_bomb not in due:
            return 0
        games, owner = record_of(before), due.index(self._own_bomb)
        _as_kernel(tick_bombs)(games[0])
        self._own_bomb = None
        return int(games["events"][0, owner, Event.CRATE_DESTROYED])

    def _observe(self, games: States, observer: ObservingFunction) -> tuple[Any, Any]:
        """Returns the board and the status as a pair, and the action mask."""
        board, status = np.empty(observer.board_shape, np.uint8), np.empty(observer.status_size, np.float32)
        mask = np.empty(NUM_ACTIONS, bool)
        _as_kernel(observer.function)(games[0], 0, board, status, mask, *observer.arguments)
        return (board, status), mask

    def _choose(self, role: str, observation: Any, mask: Any) -> int:
        board, status = observation
        if self._programs:
            return int(self._programs[role](board, status, mask).argmax())
        parts = [board.ravel(), np.log1p(status) if self._squashes else status, *[mask] * self._sees_mask]
        values = np.concatenate(parts, dtype=np.float32)
        layers = sum(name.startswith(f"{role}.") for name in self._weights) // 2
        for index in range(layers):
            inputs = (np.tanh(values) if self._is_tanh else np.maximum(values, 0)) if index else values
            values = self._weights[f"{role}.{index}.weight"] @ inputs + self._weights[f"{role}.{index}.bias"]
        return int(np.where(mask, values, -np.inf).argmax())
