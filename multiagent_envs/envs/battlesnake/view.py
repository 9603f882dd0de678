"""Battlesnake's observers, and the view that turns actions to suit them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.battlesnake import plain
from games.battlesnake.camera import MOVE_OF_ACTION
from games.battlesnake.features import FEATURES, NOTES, observe_features, prepare_features
from games.battlesnake.flood import FLOOD
from games.battlesnake.frames import BORDER, CHANNELS, HEAD, observe_frames
from games.battlesnake.observing import observe_with_outlook, prepare_with_outlook
from games.battlesnake.outlook import OUTLOOK
from games.battlesnake.planes import FULL, MARKS, Plane, list_marks, observe_planes
from games.battlesnake.state import MOVES, START_LENGTH, UP, fetch_ahead
from games.compiler.driver import Indices
from games.errors import InputError
from multiagent_envs.core.compiled import ObserverView, slots_of
from multiagent_envs.core.images import with_layout
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.own_code import numpy_part
from multiagent_envs.core.rows import Rows
from multiagent_envs.core.slots import Core
from multiagent_envs.envs.battlesnake.custom import host_for, mask_observer
from multiagent_envs.envs.battlesnake.options import HEURISTICS, BattlesnakeOptions
from multiagent_envs.envs.custom.observers import own_observer

ROLE = "snake"
_ACTION_OF_MOVE = np.argsort(MOVE_OF_ACTION, axis=1)
ActionMap = tuple[str, NDArray[Any]] | None  # a field of the state, and a table by [its value for the seat, action]


def observer_for(options: BattlesnakeOptions) -> Observer:
    heuristics = sum({1 << HEURISTICS[item] for item in options.heuristics if isinstance(item, str)})
    base = _built_in_observer(options, heuristics) if options.built_in_observation else mask_observer(heuristics)
    code = options.own_observation
    return own_observer(base, code, options, host_for(base, options.is_centred)) if code else base


def _built_in_observer(options: BattlesnakeOptions, heuristics: int) -> Observer:
    name, (rows, columns) = options.built_in_observation, options.picture_size
    planes = with_layout(spaces.Box(0, FULL, (len(Plane), rows, columns), np.uint8), channels_last=False)
    make = partial(Observer, name, prefetch=fetch_ahead, overwrites=True)
    if name == "outlook":
        space = spaces.Dict({"outlook": spaces.Box(-1, 1, (OUTLOOK,)), "planes": planes})
        return make(space, observe_with_outlook, (heuristics,), workspace=(MARKS, FLOOD), prepare=prepare_with_outlook)
    if name == "features":
        vector = spaces.Box(-1, 1, (FEATURES,))
        return make(vector, observe_features, (heuristics,), workspace=(NOTES, FLOOD), prepare=prepare_features)
    if name.endswith("planes"):
        return make(planes, observe_planes, (heuristics, options.is_centred), workspace=(MARKS,), prepare=list_marks)
    is_numbered, shape = name.endswith("num"), (rows, columns, 2 * CHANNELS)
    frames = spaces.Box(BORDER, rows * columns + START_LENGTH if is_numbered else HEAD, shape, np.float32)
    frames = with_layout(frames, channels_last=True)
    return make(frames, observe_frames, (heuristics, is_numbered), memory=np.dtype((np.int16, shape)))


def action_map(are_centred: bool, to_centred: bool) -> ActionMap:
    """Returns how moves on the board and the actions of a centred observation, which turn with the head, convert."""
    return None if are_centred == to_centred else ("heading", _ACTION_OF_MOVE if to_centred else MOVE_OF_ACTION)


def action_names(options: BattlesnakeOptions) -> tuple[str, ...]:
    return ("ahead", "back", "left", "right") if options.is_centred else MOVES


class SnakeView(ObserverView):
    """`options` are the viewer's. `shared` are the batch's, whose mask functions advise a viewer that has none."""

    def __init__(self, core: Core, observer: Observer, options: BattlesnakeOptions, shared: BattlesnakeOptions) -> None:
        super().__init__(core, {ROLE: observer})
        self.roles = {ROLE: replace(self.roles[ROLE], action_names=action_names(options))}
        self._options, self._is_batch_centred = options, shared.is_centred
        self._functions = [*filter(callable, options.heuristics)] or [*filter(callable, shared.heuristics)]
        self.action_map = action_map(options.is_centred, shared.is_centred)  # what `to_batch_actions` does
        self.host_only = numpy_part(options.own_observation)
        for function in self._functions[:1]:
            self.host_only = f"the Python heuristic {getattr(function, '__name__', function)!r}"

    def observe(self, rows: Rows) -> Rows:
        if not self._options.is_centred:
            self._require_fitting_boards(slots_of(self.core, ROLE, rows) // self.roles[ROLE].slots)
        return super().observe(rows)

    def observe_slots(self, role: str, slots: Indices, table: Any, ended: bool = False, out: Any = None) -> Rows:
        rows = super().observe_slots(role, slots, table, ended, out)
        if self._functions and not ended:
            self._apply_functions(rows)
        return rows

    def to_batch_actions(self, rows: Rows, actions: NDArray[Any]) -> NDArray[Any]:
        return self.convert(rows, actions, self._options.is_centred, self._is_batch_centred)

    def from_batch_actions(self, rows: Rows, actions: NDArray[Any]) -> NDArray[Any]:
        return self.convert(rows, actions, self._is_batch_centred, self._options.is_centred)

    def convert(self, rows: Rows, actions: NDArray[Any], are_centred: bool, to_centred: bool) -> NDArray[Any]:
        """Converts between moves on the board and the actions of a centred observation, which turn with the head."""
        if (mapping := action_map(are_centred, to_centred)) is None:
            return actions
        field, table = mapping
        return table[self.core.states[field][rows.game, rows.seat], actions]

    def _require_fitting_boards(self, games: Indices) -> None:
        """The batch's boards may have changed size since this view was made."""
        options = self._options
        for side in ("width", "height"):
            sizes = self.core.states[side][games]
            for size in sizes[sizes > options.max_size if options.is_padded else sizes != getattr(options, side)][:1]:
                raise InputError(
                    f"a player's observation {options.observation!r}, of size {options.picture_size}, does not fit a "
                    f"board of {side} {size}; only a player with a centred or padded one can follow a change of board"
                )

    def _apply_functions(self, rows: Any) -> None:
        """Narrows the masks by the user's own heuristics."""
        games = self.core.states
        for (game, seat), mask in zip(rows.table[["game", "seat"]].tolist(), rows.action_mask, strict=True):
            state, up = plain.dump(games[game]), games["heading"][game, seat] if self._options.is_centred else UP
            has_ended = state["snakes"][seat] is None or games["over"][game]
            for function in () if has_ended else self._functions:
                allowed = np.asarray(function(state, seat), bool)
                if allowed.shape != (4,):
                    raise InputError(f"heuristic {function!r} must return 4 booleans, but returned {allowed.tolist()}")
                if (narrowed := mask & allowed[MOVE_OF_ACTION[up]]).any():
                    mask[:] = narrowed
