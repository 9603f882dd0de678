"""What an exported agent folder runs inside BombeRLe."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from games.bomberman.bomberle import game_state_of, record_of
from games.bomberman.game import Game
from games.bomberman.observing import NUM_ACTIONS
from games.bomberman.rules import tick_bombs
from games.bomberman.sight import Sight, SightOptions
from games.bomberman.skills import OPTION_STEPS, SKILLS, Skill
from games.bomberman.state import ACTIONS, KILL_POINTS, Event, States
from games.compiler.compiling import kernel
from games.errors import InputError

FORMAT_VERSION = 1
DESCRIPTION_FILE, WEIGHTS_FILE = "agent.json", "weights.npz"
_OWN_ROW = np.zeros(1, [("game", np.int32), ("seat", np.int32)])


class ExportedAgent:
    def __init__(self, folder: Path) -> None:
        description = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        if description["format_version"] != FORMAT_VERSION:
            raise InputError(f"{folder} has format version {description['format_version']}; upgrade this package")
        with np.load(folder / WEIGHTS_FILE) as file:
            self._weights = dict(file)
        self._size, self._sight, self._is_hierarchy = (description[key] for key in ("size", "sight", "is_hierarchy"))
        changes: dict[Skill | None, Any] = {None: {}}
        changes |= {skill: {"observation": skill.name} for skill in SKILLS}
        self._sights = {key: Sight(SightOptions.parse(self._sight | each), self._size) for key, each in changes.items()}
        self._squashes = description["squash"]
        self._before: Mapping[str, Any] | None = None
        self._skill, self._age, self._own_bomb = SKILLS[0], 0, None
        self._warm_up()

    def act(self, game_state: Mapping[str, Any]) -> str:
        games = record_of(game_state)
        if self._sight["window"] is None and games["size"][0] != self._size:
            raise InputError(f"this agent sees a board of {self._size}, but the field is {games['size'][0]} wide")
        if not self._is_hierarchy:
            return ACTIONS[self._choose("agent", *self._see(games, None))]
        if self._must_choose(game_state):
            infos = {
                "coins": games["coin_count"][0],
                "crates": games["crate_count"][0],
                "rivals": games["num_agents"][0] - 1,
            }
            offered = np.array([infos[skill.needs] > 0 for skill in SKILLS])
            self._skill = SKILLS[self._choose("high", self._see(games, None)[0], offered | ~offered.any())]
            self._age = 0
        self._before = game_state
        return self._play(self._skill, games)

    def _warm_up(self) -> None:
        """`setup` has no time limit, and loading kernels takes longer than a move may."""
        opening = Game(0, size=self._size)._games
        self.act(game_state_of(opening[0], 0, 0))
        _tick(opening)
        self._before = None

    def _play(self, skill: Skill, games: States) -> str:
        inputs, mask = self._see(games, skill)
        allowed = mask & ~np.isin(np.arange(NUM_ACTIONS), skill.banned)
        return ACTIONS[self._choose(skill.name, inputs, allowed if allowed.any() else mask)]

    def _must_choose(self, now: Mapping[str, Any]) -> bool:
        before = self._before
        if before is None or now["round"] != before["round"] or now["step"] <= before["step"]:
            self._own_bomb = None
            return True
        self._age += now["step"] - before["step"]
        # BombeRLe tells events only in training. A step has at most one coin, so the points give it and the kills.
        killed, collected = divmod(now["self"][1] - before["self"][1], KILL_POINTS)
        gains = {"collected": collected, "killed": killed, "destroyed": self._crates_destroyed(before)}
        if before["self"][2] and not now["self"][2]:
            self._own_bomb = before["self"][3]
        return gains[self._skill.gains] > 0 or self._age >= OPTION_STEPS

    def _crates_destroyed(self, before: Mapping[str, Any]) -> int:
        """By the rules, since an older bomb may take a crate first."""
        due = [tuple(place) if timer == 0 else None for place, timer in before["bombs"]]
        if self._own_bomb is None or tuple(self._own_bomb) not in due:
            return 0
        games, owner = record_of(before), due.index(tuple(self._own_bomb))
        _tick(games)
        self._own_bomb = None
        return int(games["events"][0, owner, Event.CRATE_DESTROYED])

    def _see(self, games: States, skill: Skill | None) -> tuple[Any, Any]:
        sight = self._sights[skill]
        obs: dict[str, Any] = {
            "board": np.empty((1, *sight.board_shape), np.uint8),
            "status": np.empty((1, sight.status_size), np.float32),
        }
        masks = np.empty((1, NUM_ACTIONS), bool)
        sight.fill(games, _OWN_ROW, obs, masks)
        status = np.log1p(obs["status"][0]) if self._squashes else obs["status"][0]
        return np.concatenate([obs["board"].ravel(), status], dtype=np.float32), masks[0]

    def _choose(self, role: str, values: Any, mask: Any) -> int:
        layers = sum(name.startswith(f"{role}.") for name in self._weights) // 2
        for index in range(layers):
            inputs = np.maximum(values, 0) if index else values
            values = self._weights[f"{role}.{index}.weight"] @ inputs + self._weights[f"{role}.{index}.bias"]
        return int(np.where(mask, values, -np.inf).argmax())


@kernel
def _tick(games: States) -> None:
    tick_bombs(games[0])
