"""The names of users' own observations and rewards. Options and saved files hold only these names, never the code."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from inspect import isfunction
from pathlib import Path
from typing import Any, ClassVar, Self

from gymnasium import spaces
from pydantic import field_validator

from games.errors import InputError, known, unknown
from multiagent_envs.core.batch import EnvOptions
from multiagent_envs.core.plugins import add_plugin, adopt_plugins, all_plugins, plugins_of
from multiagent_envs.core.registry import lookup

OBSERVATION, REWARD = "observation", "reward"
MAX_PLANES = 64
_IMPORT_ADVICE = "If it is your own, first import the module that registers it (--import MODULE)"


@dataclass(frozen=True, eq=False)
class OwnCode:
    """A user's function, as it was registered."""

    family: str  # that of the games' options
    kind: str
    name: str
    function: Callable[..., Any]
    is_compiled: bool
    extends: str | None = None
    planes: int = 0
    space: spaces.Box | Callable[[Any], spaces.Box] | None = None
    source_digest: str = field(default="", repr=False)  # of a compiled function's file, when it was registered

    @property
    def label(self) -> str:
        named: Any = self.function if hasattr(self.function, "__qualname__") else type(self.function)
        return f"{named.__module__}:{named.__qualname__}"

    def __str__(self) -> str:
        return f"{self.kind} {self.name!r} ({self.label})"

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class CustomisableOptions(EnvOptions):
    """The options of a game whose `observation` and `rewards` may name a user's functions."""

    family: ClassVar[str]  # games of one family have the same state, so they share the registered names
    observations: ClassVar[tuple[str, ...]]  # the built-in ones
    events: ClassVar[tuple[str, ...]]
    reward_prefixes: ClassVar[tuple[str, ...]] = ()  # each limits a reward to one role

    @property
    def own_observation(self) -> OwnCode | None:
        name = vars(self)["observation"]
        return None if name in self.observations else _registered(self.family, OBSERVATION)[name]

    @property
    def built_in_observation(self) -> str:
        """The built-in observation that the agents see, alone or with a user's additions; empty if there is none."""
        return (own.extends or "") if (own := self.own_observation) else vars(self)["observation"]

    def own_rewards(self, prefix: str = "") -> dict[OwnCode, float]:
        """Returns the user's rewards that have a weight, with that weight."""
        given, codes = vars(self)["rewards"], _registered(self.family, REWARD)
        weights = {code: given.get(prefix + name, given.get(name, 0.0)) for name, code in codes.items()}
        return {code: weight for code, weight in weights.items() if weight}

    def __getstate__(self) -> dict[Any, Any]:
        """Options that are sent to another process bring the functions that they name."""
        used = used_by(self)
        plugins = {key: plugin for key, plugin in all_plugins().items() if plugin.value in used}
        return super().__getstate__() | {"plugins": plugins}

    def __setstate__(self, state: dict[Any, Any]) -> None:
        adopt_plugins(state.get("plugins", {}))
        super().__setstate__(state)

    @classmethod
    def reward_names(cls) -> list[str]:
        names = [*cls.events, *_registered(cls.family, REWARD)]
        return [prefix + name for prefix in ("", *cls.reward_prefixes) for name in names]

    @field_validator("observation", mode="before", check_fields=False)
    @classmethod
    def _known_observation(cls, name: Any) -> str:
        return _known(OBSERVATION, name, [*cls.observations, *_registered(cls.family, OBSERVATION)])

    @classmethod
    def known_rewards(cls, weights: Any) -> Any:
        """Anything but a mapping is left for the field's own check."""
        if not isinstance(weights, Mapping):
            return weights
        return {_known("event", name, cls.reward_names()): weight for name, weight in weights.items()}


def register_observation(
    env: str,
    name: str,
    function: Callable[..., Any],
    *,
    extends: str | None = None,
    planes: int = 0,
    space: spaces.Box | Callable[[Any], spaces.Box] | None = None,
    compiled: bool = False,
) -> None:
    """Registers an observation of your own, which the option `observation=name` then selects.

    Args:
        env: Battlesnake, Bomberman or a hunter game. The name then holds for all the variants of that game.
        name: Lower-case letters, digits, `_` and `-`. Registering a name again replaces it.
        function: `function(state)` returns an array with a row for each agent. If it is compiled,
            `function(game, agent, out)` fills in one agent's array, which starts as zeros.
        extends: The built-in observation to add to. Without it, agents see only the function's array.
        planes: How many planes the function draws, by [plane, y, x] of the board. They follow those of `extends`.
        space: In place of `planes`: the array's `Box`, or a function that takes the game's options and returns it.
        compiled: Whether Numba compiles the function into the game's own loop.
    """
    options_type = _options_type(env)
    extends = None if extends is None else known("built-in observation", extends, options_type.observations)
    code = _own_code(options_type, OBSERVATION, name, function, compiled, extends=extends, planes=planes, space=space)
    if type(planes) is not int or not 0 <= planes <= MAX_PLANES:
        raise InputError(f"{code} has planes={planes!r}; give a whole number from 1 to {MAX_PLANES}")
    if bool(planes) == (space is not None):
        raise InputError(f"{code} needs either `planes` or `space`, but not both")
    if planes and extends is None:
        raise InputError(f"{code} has planes, so `extends` must name the observation that they are added to")
    if not (planes or isinstance(space, spaces.Box) or callable(space)):
        raise InputError(f"{code} has the space {space}; give it a Box, or a function that returns one")
    _enter(code, options_type.observations)


def register_reward(env: str, name: str, function: Callable[..., Any], *, compiled: bool = False) -> None:
    """Registers a reward of your own. The option `rewards={name: weight}` then adds it, beside the game's events.

    After each step the function is given the state that the step left, for every agent that was in the game.

    Args:
        env: Battlesnake, Bomberman or a hunter game. The name then holds for all the variants of that game.
        name: Lower-case letters, digits, `_` and `-`. Registering a name again replaces it.
        function: `function(state)` returns a number for each agent. If it is compiled, `function(game, agent)`
            returns one agent's number.
        compiled: Whether Numba compiles the function into the game's own loop.
    """
    options_type = _options_type(env)
    code = _own_code(options_type, REWARD, name, function, compiled)
    if name.startswith(options_type.reward_prefixes):
        raise InputError(f"{code} needs another name, since {' and '.join(options_type.reward_prefixes)} pick a role")
    _enter(code, options_type.events)


def used_by(options: EnvOptions) -> list[OwnCode]:
    """Returns the users' functions that a game with these options runs."""
    if not isinstance(options, CustomisableOptions):
        return []
    rewards = [code for prefix in options.reward_prefixes or [""] for code in options.own_rewards(prefix)]
    return [code for code in dict.fromkeys([options.own_observation, *rewards]) if code]


def numpy_part(*codes: OwnCode | None) -> str | None:
    """Names the first of these that is a NumPy function, which a GPU cannot run. Returns None if there is none."""
    return next((f"the NumPy {code}" for code in codes if code and not code.is_compiled), None)


def playing_options(env: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a policy's saved options without the rewards that are unknown here. It plays the same without them."""
    options_type, rewards = lookup(env).batch_type.options_type, options.get("rewards")
    if not issubclass(options_type, CustomisableOptions) or not isinstance(rewards, Mapping):
        return dict(options)
    return {**options, "rewards": {name: rewards[name] for name in rewards if name in options_type.reward_names()}}


def _options_type(env: str) -> type[CustomisableOptions]:
    options_type = lookup(env).batch_type.options_type
    if not issubclass(options_type, CustomisableOptions):
        raise InputError(f"{env} takes no observations or rewards of your own; use `wrap` to change them")
    return options_type


def _own_code(
    options_type: type[CustomisableOptions], kind: str, name: str, function: Any, compiled: bool, **details: Any
) -> OwnCode:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise InputError(f"{name!r} cannot name your {kind}; use lower-case letters, digits, _ and -")
    function = getattr(function, "py_func", function) if compiled else function  # it may have `numba.njit` on it
    if not (isfunction(function) if compiled else callable(function)):
        raise InputError(f"{kind} {name!r} needs a function, but got {function!r}")
    source = Path(function.__code__.co_filename) if compiled else None
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:8] if source and source.is_file() else ""
    return OwnCode(options_type.family, kind, name, function, compiled, source_digest=digest, **details)


def _enter(code: OwnCode, built_in: Iterable[str]) -> None:
    if code.name in built_in:
        raise InputError(f"{code} needs another name, since the game has its own {code.name!r}")
    add_plugin(f"{code.family} {code.kind}", code.name, code)


def _registered(family: str, kind: str) -> dict[str, OwnCode]:
    """The names are sorted, so that rewards add up in the same order however the modules were imported."""
    return dict(sorted(plugins_of(f"{family} {kind}").items()))


def _known(kind: str, name: Any, choices: list[str]) -> str:
    if (wanted := str(name).strip().lower()) in choices:
        return wanted
    mistake = str(unknown(kind, name, choices))
    raise InputError(f"{mistake}{'' if mistake.endswith('?') else '.'} {_IMPORT_ADVICE}")
