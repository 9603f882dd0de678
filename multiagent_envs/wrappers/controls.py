"""Wrappers that give a dict of keys, enums and a camera a simpler action space.

A key is a `Discrete(2)`, an enum a larger `Discrete` whose first value does nothing, and a camera a `Box`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import Field, model_validator

from games.errors import InputError, unknown
from games.options import Options
from multiagent_envs.core.actions import nearest_to_zero
from multiagent_envs.core.batch import Scope, Steps
from multiagent_envs.core.rows import Arrays, Role, Rows
from multiagent_envs.players.sampling import draw_shares
from multiagent_envs.wrappers.mapping import RowWrapper

OPPOSITES = (("forward", "back"), ("left", "right"), ("sneak", "sprint"))


class ControlOptions(Options):
    always_keys: tuple[str, ...] = Field((), description="Keys that are always pressed.")
    reverse_keys: tuple[str, ...] = Field(
        (), description="Keys that are held down by default, so that choosing one releases it."
    )
    exclude_keys: tuple[str, ...] = Field((), description="Keys, enums or cameras that the agent cannot use.")
    exclude_noop: bool = Field(False, description="For `OneKeyAtATime`: leave out the action that does nothing.")
    camera_bins: int = Field(
        3, ge=3, le=1001, description="How many turns to choose from on each camera axis; odd, to include no turn."
    )
    camera_range: float = Field(10, gt=0, description="The largest turn of the camera, in either direction.")
    pitch: bool = Field(False, description="Whether a camera with two axes may also look up and down.")
    exclusive: tuple[tuple[str, ...], ...] | None = Field(
        None,
        description="Groups of keys of which one at most is pressed. "
        "By default forward and back, left and right, sneak and sprint.",
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> "ControlOptions":
        if self.camera_bins % 2 == 0:
            raise InputError(f"camera_bins is {self.camera_bins}; it must be odd, to have a bin for no turn")
        named = [*self.always_keys, *self.reverse_keys, *self.exclude_keys]
        for key in (key for key in named if named.count(key) > 1):
            raise InputError(f"{key!r} is named more than once among always_keys, reverse_keys and exclude_keys")
        return self


class _Control(NamedTuple):
    """One thing to decide. Each setting lists the (key, axis, value) that it changes, and the first changes nothing."""

    name: str
    settings: list[list[tuple[str, tuple[int, ...], Any]]]
    is_turn: bool = False

    def apply(self, choices: NDArray[Any], actions: dict[str, Any]) -> None:
        for index, setting in enumerate(self.settings):
            for key, axis, value in setting:
                actions[key][(choices == index, *axis)] = value


class _Panel:
    """The controls of one action space."""

    def __init__(self, space: Any, options: ControlOptions, merges: bool) -> None:
        if not isinstance(space, spaces.Dict) or not all(
            isinstance(part, spaces.Discrete | spaces.Box) for part in space.values()
        ):
            raise InputError(f"the actions are {space}; they must be a dict of Discrete and Box parts")
        keys = [key for key, part in space.items() if part == spaces.Discrete(2)]
        for key in set(options.exclude_keys) - set(space.keys()):
            raise unknown("key", key, space.keys())
        groups = options.exclusive or () if merges else ()
        pressed = {*options.always_keys, *options.reverse_keys}
        for key in pressed.union(*groups) - set(keys):
            raise unknown("binary key", key, keys)
        self.rest = {key: np.asarray(nearest_to_zero(part) + (key in pressed)) for key, part in space.items()}
        free = [key for key in space.keys() if key not in (*options.always_keys, *options.exclude_keys)]  # noqa: SIM118
        self.controls: list[_Control] = []
        for group in OPPOSITES if merges and options.exclusive is None else groups:
            if len(members := [key for key in group if key in free and key in keys]) > 1:
                self.controls.append(self._merged(members))
                free = [key for key in free if key not in members]
        self.controls += [control for key in free for control in self._controls_of(key, space[key], options)]
        if not self.controls:
            raise InputError("these options leave nothing to decide")

    def at_rest(self, count: int) -> dict[str, Any]:
        return {key: np.repeat(value[None], count, axis=0) for key, value in self.rest.items()}

    def _merged(self, keys: list[str]) -> _Control:
        """Makes one control of exclusive keys. Its settings press none of them or one, with the resting state first."""
        states: list[Any] = [[(key, (), int(key == pressed)) for key in keys] for pressed in (None, *keys)]
        states.sort(key=lambda state: any(self.rest[key] != value for key, _, value in state))
        return _Control("_".join(keys), states)

    def _controls_of(self, key: str, part: Any, options: ControlOptions) -> list[_Control]:
        if isinstance(part, spaces.Discrete):
            values = range(int(part.start), int(part.start) + int(part.n))
            states: list[Any] = [[(key, (), value)] for value in values if value != self.rest[key]]
            return [_Control(key, [[], *states])]
        axes = list(np.ndindex(part.shape))[part.shape == (2,) and not options.pitch :]
        if any(min(-part.low[axis], part.high[axis]) < options.camera_range for axis in axes):
            raise InputError(f"camera_range is {options.camera_range:g}, which is beyond {key}'s {part}")
        turns = np.delete(np.linspace(-1, 1, options.camera_bins) * options.camera_range, options.camera_bins // 2)
        return [
            _Control("_".join([key, *map(str, axis)]), [[], *([(key, axis, turn)] for turn in turns)], True)
            for axis in axes
        ]


class _Controls(RowWrapper):
    """`noop` has each role's action that does nothing, where there is one."""

    merges = True

    def __init__(self, env: Any, roles: Sequence[str] | None = None, **options: Any) -> None:
        self._controls = ControlOptions.parse(options)
        self._panels = dict[str, _Panel]()
        self.noop = dict[str, Any]()
        super().__init__(env, roles)

    def decode(self, role: str, actions: Arrays, rows: Rows | None = None) -> Arrays:
        """Turns an array of this wrapper's actions into the inner batch's."""
        choices = self._choices(self._panels[role].controls, actions, rows)
        decoded = self._panels[role].at_rest(len(choices[0]))
        for control, chosen in zip(self._panels[role].controls, choices, strict=True):
            control.apply(chosen, decoded)
        return decoded

    def _space_and_noop(self, controls: list[_Control]) -> tuple[Any, Any]:
        raise NotImplementedError

    def _choices(self, controls: list[_Control], actions: Arrays, rows: Any) -> Sequence[NDArray[Any]]:
        raise NotImplementedError

    def _role(self, role: Role) -> Role:
        self._panels[role.name] = panel = _Panel(role.action_space, self._controls, self.merges)
        space, noop = self._space_and_noop(panel.controls)
        self.noop |= {} if noop is None else {role.name: noop}
        return replace(role, action_space=space, action_names=())

    def _convert(self, rows: Rows) -> Rows:
        role = self.roles[rows.role.name]
        return Rows(role, rows.table, rows.obs, np.ones((len(rows), role.mask_size), bool) if role.mask_size else None)

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        deciding = self._deciding(scope.games)
        for name in actions.keys() & self._changed:
            actions[name] = self.decode(name, actions[name], Rows(self.roles[name], deciding[name]))
        return super()._step_games(actions, scope)


class OneKeyAtATime(_Controls):
    """Makes the action one `Discrete`: do nothing, or use a single key, enum value or camera turn."""

    merges = False

    def _space_and_noop(self, controls: list[_Control]) -> tuple[Any, Any]:
        has_noop = not self._controls.exclude_noop
        changes = sum(len(control.settings) - 1 for control in controls)
        return spaces.Discrete(has_noop + changes), 0 if has_noop else None

    def _choices(self, controls: list[_Control], actions: Arrays, rows: Any) -> Sequence[NDArray[Any]]:
        """A choice outside a control's own settings leaves it at rest."""
        offsets = np.cumsum([0, *(len(control.settings) - 1 for control in controls[:-1])])
        return [actions + self._controls.exclude_noop - offset for offset in offsets]


class MergedKeys(_Controls):
    """A `Dict` of `Discrete`s, with exclusive keys merged into one, such as `forward_back`."""

    def _space_and_noop(self, controls: list[_Control]) -> tuple[Any, Any]:
        space = spaces.Dict({control.name: spaces.Discrete(len(control.settings)) for control in controls})
        return space, {control.name: 0 for control in controls}

    def _choices(self, controls: list[_Control], actions: Arrays, rows: Any) -> Sequence[NDArray[Any]]:
        return [actions[control.name] for control in controls]


class Branches(_Controls):
    """The same choices as one `MultiDiscrete`."""

    def _space_and_noop(self, controls: list[_Control]) -> tuple[Any, Any]:
        return spaces.MultiDiscrete([len(control.settings) for control in controls]), np.zeros(len(controls), np.int64)

    def _choices(self, controls: list[_Control], actions: Arrays, rows: Any) -> Sequence[NDArray[Any]]:
        return actions.T


class ContinuousKeys(_Controls):
    """A `Box` from -1 to 1. For a key that is its chance, from never to always; for an enum, its values in order;
    and for the camera, the turn."""

    merges = False

    def decode(self, role: str, actions: Arrays, rows: Rows | None = None) -> Arrays:
        decoded = super().decode(role, actions, rows)
        for control, values in zip(self._panels[role].controls, actions.T, strict=True):
            for key, axis, _ in control.settings[1] * control.is_turn:
                decoded[key][(slice(None), *axis)] = values * self._controls.camera_range
        return decoded

    def _space_and_noop(self, controls: list[_Control]) -> tuple[Any, Any]:
        noop = np.array([0 if control.is_turn else -1 for control in controls], np.float32)
        return spaces.Box(-1, 1, (len(controls),)), noop

    def _choices(self, controls: list[_Control], actions: Arrays, rows: Any) -> Sequence[NDArray[Any]]:
        shares = (actions.T + 1) / 2
        draws = np.full(shares.shape, 0.5) if rows is None else draw_shares(rows, self._chance, len(controls)).T
        sizes = [len(control.settings) for control in controls]
        return [
            draw < share if size == 2 else np.minimum(share * size, size - 1).astype(int)
            for size, share, draw in zip(sizes, shares, draws, strict=True)
        ]

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        self._own_streams(streams)
        return super()._reset_games(streams, scope)
