"""Observations and masks under one choice of viewing options."""

import threading
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.battlesnake import plain
from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.flood import FLOOD
from games.battlesnake.frames import BORDER, CHANNELS, HEAD, observe_frames
from games.battlesnake.outlook import OUTLOOK, observe_outlook
from games.battlesnake.planes import FULL, MARKS, Plane, observe_planes
from games.battlesnake.state import CAUSES, MOVES, START_LENGTH, UP, States
from games.errors import InputError
from multiagent_envs.core.rows import Role
from multiagent_envs.envs.battlesnake.options import HEURISTICS, BattlesnakeOptions

_ACTION_OF_MOVE = np.argsort(MOVE_OF_ACTION, axis=1)


class _Workspace(threading.local):
    def __init__(self) -> None:
        self.marks, self.floods = np.zeros(1, MARKS), np.zeros(1, FLOOD)


_workspace = _Workspace()


class Observer:
    def __init__(self, options: BattlesnakeOptions, num_games: int) -> None:
        self.centred = options.is_centred
        self._numbered = options.observation.endswith("num")
        self._heuristics = sum({1 << HEURISTICS[item] for item in options.heuristics if isinstance(item, str)})
        self.functions = [item for item in options.heuristics if callable(item)]
        self._slots = num_games * options.num_snakes
        rows, columns = options.picture_size
        self._has_outlook = options.observation == "outlook"
        self.uses_planes = options.observation.endswith("planes") or self._has_outlook
        if self.uses_planes:
            self._picture = spaces.Box(0, FULL, (len(Plane), rows, columns), np.uint8)
        else:
            highest = rows * columns + START_LENGTH if self._numbered else HEAD
            self._picture = spaces.Box(BORDER, highest, (rows, columns, 2 * CHANNELS), np.float32)
        self.role = Role(
            "snake",
            spaces.Dict({"planes": self._picture, "outlook": spaces.Box(-1, 1, (OUTLOOK,))})
            if self._has_outlook
            else self._picture,
            spaces.Discrete(4),
            slots=options.num_snakes,
            max_agents=options.num_snakes,
            infos={"turn": np.int32, "health": np.int32, "length": np.int32, "cause": np.int32},
            labels={"cause": CAUSES},
            action_names=("ahead", "back", "left", "right") if self.centred else MOVES,
        )

    def allocate(self) -> None:
        """Kept apart from `__init__`, so that a batch can refuse its size first."""
        slots = 0 if self.uses_planes else self._slots
        self._latest_frames = np.zeros((slots, *self._picture.shape), np.int16)

    def fill(self, games: States, table: NDArray[Any], obs: Any, masks: NDArray[np.bool_]) -> None:
        if self._has_outlook:
            observe_planes(games, table, self._heuristics, True, _workspace.marks, obs["planes"], masks)
            observe_outlook(games, table, masks, _workspace.floods, obs["outlook"])
        elif self.uses_planes:
            observe_planes(games, table, self._heuristics, self.centred, _workspace.marks, obs, masks)
        else:
            observe_frames(games, table, self._heuristics, self._numbered, self._latest_frames, obs, masks)

    def apply_functions(self, games: States, table: NDArray[Any], masks: NDArray[np.bool_]) -> None:
        """Narrow the masks by the user's own heuristics."""
        for (game, seat), mask, up in zip(table[["game", "seat"]].tolist(), masks, self._up(games, table), strict=True):
            state = plain.dump(games[game])
            has_ended = state["snakes"][seat] is None or games["over"][game]
            for function in () if has_ended else self.functions:
                allowed = np.asarray(function(state, seat), bool)
                if allowed.shape != (4,):
                    raise InputError(f"heuristic {function!r} must return 4 booleans, but returned {allowed.tolist()}")
                narrowed = mask & allowed[MOVE_OF_ACTION[up]]
                if narrowed.any():
                    mask[:] = narrowed

    def to_moves(self, games: States, table: NDArray[Any], actions: NDArray[Any]) -> NDArray[Any]:
        return MOVE_OF_ACTION[self._up(games, table), actions] if self.centred else actions

    def to_actions(self, games: States, table: NDArray[Any], moves: NDArray[Any]) -> NDArray[Any]:
        return _ACTION_OF_MOVE[self._up(games, table), moves] if self.centred else moves

    def _up(self, games: States, table: NDArray[Any]) -> NDArray[Any]:
        """The move that is up in each row's picture."""
        return games["heading"][table["game"], table["seat"]] if self.centred else np.full(len(table), UP)
