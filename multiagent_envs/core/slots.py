"""The core beneath a batch: compiled games, addressed by [game, slot]. No array's size depends on play.

A turn is `step`, observing the agents that ended, `reset` of the finished games, and observing those who act. Each is
a call of its own. `games` is always a boolean for each game, or None for all of them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.driver import Indices, Job, SlotError, Threads, for_games
from games.errors import InputError
from games.ledger import GONE, Rules, copy_rows, find_slots, with_ledger
from multiagent_envs.core.actions import check_games, check_slot_actions
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.rows import Games, Role
from multiagent_envs.core.waiting import while_waiting

MIN_GAMES_A_THREAD = 512  # for a small board game
NOT_STARTED = "no game has started; call reset()"


class GameStates(NamedTuple):
    """Copies of some games' whole states, chance included. Pass it to `set_state` as it is."""

    layout: Any  # the shapes of the arrays, and the options that fix a game's size
    arrays: list[NDArray[Any]]


class Core(ABC):
    """Holds the games. `finished[game]` tells which games ended on the last step, and `scores[game, seat]` how."""

    states: NDArray[Any]  # a record for each game, with the field `rng`
    # If set, it is called in place of `_step`, with the core first. It runs what rewards of the user's own need.
    step_hook: Callable[[Any, Mapping[str, NDArray[Any]], Indices], None] | None = None

    def __init__(
        self, roles: Sequence[Role], num_games: int, num_seats: int, threads: int, weight: float, crowding: int
    ) -> None:
        """`weight` is the work in one game's step, where a small board game's is 1. It has about `crowding` agents."""
        self.roles, self.num_games = {role.name: role for role in roles}, num_games
        self.finished, self.scores = np.zeros(num_games, bool), np.zeros((num_games, num_seats))
        self.is_open = False  # until the first reset
        self.fixed_options: dict[str, Any] = {}  # a saved state fits only a core that has the same
        self.all_games, least_games = np.arange(num_games), MIN_GAMES_A_THREAD / weight
        self._game_threads = Threads(threads, math.ceil(least_games))
        self._slot_threads = Threads(threads, math.ceil(least_games * crowding))

    def reset(self, games: Games = None, streams: NDArray[np.uint64] | None = None) -> None:
        """Starts a new episode in these games. `streams` seeds every game; without it, their random streams go on."""
        if streams is not None:
            self.states["rng"] = streams
        self._reset(self.all_games if games is None else self._indices(games))
        self.is_open = True

    def reset_finished(self) -> None:
        """A quicker `reset(finished)`."""
        if len(games := self.finished.nonzero()[0]):
            self._reset(games)

    def step(self, actions: Mapping[str, NDArray[Any]], games: Games = None, are_checked: bool = False) -> None:
        """Plays `actions[role][game, slot]` for those who act. The other entries must be valid actions too."""
        if not are_checked:
            actions = {name: check_slot_actions(role, self.num_games, actions) for name, role in self.roles.items()}
        indices = self._indices(games)
        if games is not None:
            self.finished.fill(False)
        if self.step_hook is None:
            self._step(actions, indices)
        else:
            self.step_hook(self, actions, indices)

    def observe(
        self, observer: Observer, role: str, slots: Indices, out: Any = None, memory: Any = None, ended: bool = False
    ) -> tuple[NDArray[Any], ...]:
        """Observes these slots into `out`, or into new arrays. `out` is as `observer.allocate` gives it.

        `ended` picks the agents that ended on the last step, as in a crowd a newborn may already have such a slot.
        """
        own = self.roles[role]
        mask_size, shape = own.mask_size, (self.num_games, own.slots)
        if out is None:
            out = observer.allocate(len(slots), mask_size)
        elif _layout(out) != _layout(observer.allocate(0, mask_size)) or {*map(len, out)} != {len(slots)}:
            raise InputError(f"out must be the arrays that observer {observer.name!r} allocates for {len(slots)} slots")
        elif not observer.overwrites:
            for array in out:
                array.fill(0)
        if mask_size and not observer.overwrites:
            out[-1].fill(True)
        if not self.is_open:
            raise InputError(NOT_STARTED)
        by_game = self._observed_with(role, ended) if memory is None else (*self._observed_with(role, ended), memory)
        try:
            observer.run(self.states, slots, shape, out, by_game, self._slot_threads)
        except SlotError:
            raise InputError(f"slots are 0 to {shape[0] * shape[1] - 1}") from None
        return out

    def get_state(self, games: Games = None) -> GameStates:
        indices = self._indices(games)
        return GameStates(self._state_layout(), [array.take(indices, 0) for array in self._arrays()])

    def set_state(self, states: GameStates, games: Games = None) -> None:
        """Puts these games into states from `get_state`: one for each, or one for them all."""
        indices = self._indices(games)
        if not isinstance(states, GameStates) or states.layout != self._state_layout():
            raise InputError("the states must come from get_state of a batch with the same game and options")
        if len(states.arrays[0]) not in (1, len(indices)):
            raise InputError(f"got {len(states.arrays[0])} states for {len(indices)} games")
        for array, saved in zip(self._arrays(), states.arrays, strict=True):
            array[indices] = saved

    @abstractmethod
    def gather(self, role: str, status: int, games: Games = None) -> tuple[Indices, NDArray[Any]]:
        """Returns the flat slots of the agents that are ACTING, WAITING or ENDED, by game, and copies of their rows."""

    @abstractmethod
    def _reset(self, games: Indices) -> None: ...

    @abstractmethod
    def _step(self, actions: Mapping[str, NDArray[Any]], games: Indices) -> None: ...

    @abstractmethod
    def _arrays(self) -> list[NDArray[Any]]:
        """Returns all the state, by game."""

    def _observed_with(self, role: str, ended: bool) -> tuple[Any, ...]:
        """Returns any arrays, by game, through which this core's observers find an agent."""
        return ()

    def _state_layout(self) -> Any:
        return _layout(self._arrays()), self.fixed_options

    def _indices(self, games: Games) -> Indices:
        if not self.is_open:
            raise InputError(NOT_STARTED)
        return self.all_games if games is None else check_games(games, self.num_games).nonzero()[0]


def _layout(arrays: Sequence[NDArray[Any]]) -> list[Any]:
    return [(array.dtype, array.shape[1:]) for array in arrays]


class SeatedCore(Core):
    """The core for a game that has one record of state, one role, and one agent in each seat.

    `status[game, slot]` and `table[game, slot]` hold each agent's status and row. Episodes open on `template`.
    """

    def __init__(
        self,
        rules: Rules,
        template: Any,
        args: tuple[Any, ...],
        role: Role,
        num_games: int,
        threads: int,
        weight: float,
    ) -> None:
        super().__init__([role], num_games, role.slots, threads, weight, role.slots)
        self.rules, self.template, self.args, self._role = rules, template, args, role.name
        shape = num_games, role.slots
        self.states, self._rewards = np.zeros(num_games, template.dtype), np.zeros(shape)
        self.status, self.table = np.full(shape, GONE, np.int8), np.zeros(shape, role.row_type)
        self.table["game"], self.table["seat"] = np.indices(shape)
        self.table["agent"], self.table["slot"] = self.table["seat"], np.arange(self.table.size).reshape(shape)
        self._found = np.zeros(self.table.size, np.intp)
        self._no_rows = np.zeros(0, np.intp), np.zeros(0, role.row_type)

    def gather(self, role: str, status: int, games: Games = None) -> tuple[Indices, NDArray[Any]]:
        if not (count := find_slots(self.status, status, self._indices(games), self._found)):
            return self._no_rows
        slots, rows = self._found[:count].copy(), np.empty(count, self.table.dtype)
        copy_rows(self.table, slots, rows)
        return slots, rows

    def _reset(self, games: Indices) -> None:
        job, _ = with_ledger(self.rules)
        for_games(job, self.states, games, (self.table, self.status), (self.template,), self._game_threads)

    def _step(self, actions: Mapping[str, NDArray[Any]], games: Indices) -> None:
        _, job = with_ledger(self.rules)
        for_games(job, self.states, games, self._stepped(actions[self._role]), (self.args,), self._game_threads)

    def step_while_waiting(self, seat: int, bot: Job, streams: Any, actions: NDArray[Any], games: Games) -> None:
        """Plays checked actions by [game, slot], and then has a bot play on in each game until `seat` has a row."""
        job = Job(while_waiting(with_ledger(self.rules)[1].function, bot.function), ((seat, self.args, bot.args),))
        self.finished.fill(False)
        for_games(job, self.states, self._indices(games), (*self._stepped(actions), streams), (), self._game_threads)

    def _stepped(self, actions: NDArray[Any]) -> tuple[Any, ...]:
        return actions, self._rewards, self.table, self.status, self.scores, self.finished[:, None]

    def _arrays(self) -> list[NDArray[Any]]:
        return state_arrays(self.states, self.status, self.table)


def state_arrays(states: NDArray[Any], status: NDArray[Any], table: NDArray[Any]) -> list[NDArray[Any]]:
    """A row's game and slot are left out, since they belong to the place and not to the state."""
    return [states, status, *(table[name] for name in table.dtype.names or () if name not in ("game", "slot"))]
