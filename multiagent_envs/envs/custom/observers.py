"""Observers that join a user's function to a built-in observer, which also gives the mask."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.compiling import helper, specialised
from games.compiler.driver import Indices, Job, Threads, for_slots
from games.compiler.intrinsics import clear
from games.errors import InputError
from multiagent_envs.core.images import is_image, with_layout
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.own_code import OwnCode
from multiagent_envs.envs.custom.calling import OutOfRange, blaming, call_numpy, compiled, named_after
from multiagent_envs.envs.custom.planes import Canvas, holds_whole_board, placing, show

Function = Callable[..., Any]
NOTHING = spaces.Dict({})  # the space of an observer that gives only the mask
BRIGHTEST = 255


class Host(NamedTuple):
    """How a game shows its state to a user's function."""

    arrays: Any  # `arrays(states, slots, slots a game, by_game)` makes the argument of a NumPy function
    canvas: Canvas | None = None  # None if the observation has no planes to add to
    # `adapt` turns a compiled function into one of (game, agent, out, rest). `rest` holds the observer's arguments that
    # follow the mask, up to the end of the range `spare`. Those within that range are kept from the built-in observer.
    adapt: Callable[[Function], Function] | None = None
    spare: tuple[int, int] = (0, 0)


class _Recipe(NamedTuple):
    base: Observer
    code: OwnCode
    space: spaces.Space[Any]
    place: int  # of the array that the function fills in, among the space's boxes
    host: Host


def own_observer(base: Observer, code: OwnCode, options: Any, host: Host) -> Observer:
    """Returns the observer for a user's observation. `base` is the one that it extends, or one of `NOTHING`."""
    return _build(_Recipe(base, code, *extended_space(base, code, options, host.canvas is not None), host))


def extended_space(base: Observer, code: OwnCode, options: Any, takes_planes: bool) -> tuple[spaces.Space[Any], int]:
    """Returns the space of a user's observation, and the place of the user's array among its boxes."""
    boxes = dict(zip(base.keys or [base.name], base.boxes, strict=False))
    if code.planes:
        if not takes_planes:
            raise InputError(f"{code} has planes, but {code.extends!r} has none to add them to; give it a space")
        key, picture = next((key, box) for key, box in boxes.items() if is_image(box))
        shape = picture.shape[0] + code.planes, *picture.shape[1:]
        boxes[key] = with_layout(spaces.Box(0, BRIGHTEST, shape, np.uint8), channels_last=False)
    elif (key := code.name) in boxes:
        raise InputError(f"{code} needs another name, since {code.extends!r} has an array called {key!r}")
    else:
        boxes[key] = _own_box(code, options)
    return (boxes[key] if len(boxes) == 1 else spaces.Dict(boxes)), sorted(boxes).index(key)


def _own_box(code: OwnCode, options: Any) -> spaces.Box:
    with blaming(code):
        box = code.space(options) if callable(code.space) else code.space
    if not isinstance(box, spaces.Box) or not box.shape:
        raise InputError(f"{code} has the space {box}; give it a Box with at least one axis")
    return box


@dataclass(frozen=True, eq=False)
class OwnObserver(Observer):
    recipe: Any = None

    def __reduce__(self) -> Any:
        """Pickle cannot carry a closure, so the observer is built again."""
        return _build, (self.recipe,)

    def run(self, *arguments: Any, **named: Any) -> None:
        with blaming(self.recipe.code):
            super().run(*arguments, **named)


class _NumPyObserver(OwnObserver):
    is_compiled: ClassVar[bool] = False

    def run(
        self, states: Any, slots: Indices, shape: tuple[int, int], out: Any, by_game: Any, threads: Threads
    ) -> None:
        base, code, _, place, host = self.recipe
        own, base_box = out[place], base.boxes[place] if code.planes else None
        picture = (np.zeros((len(slots), *base_box.shape), np.uint8),) if base_box else ()
        base.run(states, slots, shape, (*out[:place], *picture, *out[place + 1 :]), by_game, threads)
        if not len(slots):
            return
        state = host.arrays(states, slots, shape[1], by_game)
        if picture:
            own[:, : -code.planes] = picture[0]
            board = _as_bytes(code, call_numpy(code, state, (len(slots), code.planes, state.height, state.width)))
            for_slots(Job(placing(host.canvas.framing)), states, slots, shape, (board, own), threads=threads)
        else:
            own[...] = _as_values_of(self.boxes[place], code, call_numpy(code, state, own.shape))


def _as_bytes(code: OwnCode, planes: NDArray[Any]) -> NDArray[Any]:
    planes = planes * np.uint8(BRIGHTEST) if planes.dtype == bool else planes
    return np.ascontiguousarray(_as_values_of(spaces.Box(0, BRIGHTEST, (1,), np.uint8), code, planes))


def _as_values_of(box: Any, code: OwnCode, values: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        cast = values.astype(box.dtype, copy=False)
    low, high = _limits(box)
    is_wrong = (cast < low) | (cast > high)
    if box.dtype.kind != "f" and cast is not values:
        is_wrong |= cast != values
    if is_wrong.any():
        kind = "numbers" if box.dtype.kind == "f" else "whole numbers"
        low, high = (np.broadcast_to(limit, values.shape)[is_wrong][0] for limit in (box.low, box.high))
        raise InputError(f"{code} gave {values[is_wrong][0]}, where its space takes {kind} from {low} to {high}")
    return cast


def _limits(box: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Infinite bounds become the largest finite ones, so that an infinity lies outside them."""
    return np.nan_to_num(box.low), np.nan_to_num(box.high)


def _build(recipe: _Recipe) -> Observer:
    base, code, space, place, host = recipe
    parts = {each.name: getattr(base, each.name) for each in fields(Observer)}
    parts |= {"name": code.name, "space": space, "recipe": recipe}
    if not code.is_compiled:
        return _NumPyObserver(**parts)
    if code.planes:
        assert host.canvas
        function = _with_planes(base.function, code, host.canvas.framing, place, len(base.args))
        board = np.dtype((np.uint8, (code.planes, host.canvas.most_side, host.canvas.most_side)))
        parts |= {"workspace": (*base.workspace, board), "prepare": base.prepare and _without_last(base.prepare)}
    else:
        boxes = list(space.values()) if isinstance(space, spaces.Dict) else [space]
        function = _with_array(base.function, code, host.adapt or _ignoring_the_rest, place, len(boxes) + 1, host.spare)
        parts |= {"args": (*base.args, *(limit.ravel() for limit in _limits(boxes[place])))}
    parts["function"] = function
    return OwnObserver(**parts)


@cache
def _with_planes(base: Function, code: OwnCode, framing: Function, place: int, num_args: int) -> Function:
    """The last array of the workspace is the board that the user's function draws on."""
    base, draw = helper(base), compiled(code.function)
    added, after, board_at = code.planes, place + 1, -num_args - 1
    args_at = -num_args or 1 << 20  # a slice from 0 would take everything

    def observe(game: Any, agent: int, *rest: Any) -> None:
        picture, board = rest[place], rest[board_at][0]
        base(game, agent, *(rest[:place] + (picture[:-added],) + rest[after:board_at] + rest[args_at:]))  # noqa: RUF005
        frame = framing(game, agent, picture.shape[1], picture.shape[2])
        if holds_whole_board(picture, frame):  # drawing in place saves the copying
            top, left = frame.y + 1 - frame.height, -frame.x
            clear(picture[-added:])
            draw(game, agent, picture[-added:, top : top + frame.height, left : left + frame.width][:, ::-1])
        else:
            clear(board)
            draw(game, agent, board[:, : frame.height, : frame.width])
            show(board, picture, frame)

    return named_after(observe, code)


@cache
def _with_array(base: Function, code: OwnCode, adapt: Function, place: int, num_arrays: int, spare: Any) -> Function:
    """The last two arguments are the bounds of the user's array."""
    base, fill, after = helper(base), helper(adapt(compiled(code.function))), place + 1
    start, stop = (num_arrays + end for end in spare)

    def observe(game: Any, agent: int, *rest: Any) -> None:
        base(game, agent, *(rest[:place] + rest[after:start] + rest[stop:-2]))
        clear(rest[place])
        fill(game, agent, rest[place], rest[num_arrays:stop])
        require_within(rest[place], rest[-2], rest[-1])

    return named_after(observe, code)


def _ignoring_the_rest(function: Function) -> Function:
    def fill(game: Any, agent: int, out: Any, rest: Any) -> None:
        function(game, agent, out)

    return specialised(fill, function)


@cache
def _without_last(prepare: Function) -> Function:
    prepare = helper(prepare)

    def prepare_base(game: Any, *workspace: Any) -> None:
        prepare(game, *workspace[:-1])

    return specialised(prepare_base, prepare)


@helper
def require_within(values: Any, low: Any, high: Any) -> None:
    """NaN is within no bounds."""
    are_within = True
    for index in range(np.uint64(len(low))):
        are_within &= (low[index] <= values.flat[index]) & (values.flat[index] <= high[index])
    if not are_within:
        raise OutOfRange
