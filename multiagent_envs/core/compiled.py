"""Batches of compiled games: the one layer that gathers the core's acting and ended slots into rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from games.compiler.driver import Indices, Job
from games.errors import InputError
from games.ledger import ACTING, ENDED, WAITING, Rules, place_actions
from multiagent_envs.core.actions import as_choices, blank_actions, check_games
from multiagent_envs.core.batch import Batch, BatchSettings, OptionsType, Scope, Steps
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.rows import FOREIGN_ROWS, Arrays, Games, Role, Rows, Step
from multiagent_envs.core.slots import Core, GameStates, SeatedCore
from multiagent_envs.core.views import View


class ObserverView(View):
    """Shows a core's games through an observer for each role. It reads only the tables of the rows that it is given."""

    reads_obs = False
    host_only: str | None = None  # names a part of this view that is not compiled, and so cannot run on a GPU
    # If it numbers actions in its own way: a field of the state, and the batch's action by [field[seat], action].
    action_map: tuple[str, NDArray[Any]] | None = None

    def __init__(self, core: Core, observers: Mapping[str, Observer]) -> None:
        super().__init__(
            {name: replace(core.roles[name], observation_space=observers[name].space) for name in observers}
        )
        self.core, self.observers = core, observers
        self._memories = {
            name: np.zeros((core.num_games, core.roles[name].slots), observer.memory)
            for name, observer in observers.items()
            if observer.memory is not None
        }
        self.has_memory = bool(self._memories)

    def observe(self, rows: Rows) -> Rows:
        """The rows must be the latest of their games, which must not have been reset since."""
        name = rows.role.name if rows.role.name in self.roles else next(iter(self.roles))
        return self.observe_slots(name, slots_of(self.core, name, rows), rows.table)

    def observe_slots(self, role: str, slots: Indices, table: Any, ended: bool = False, out: Any = None) -> Rows:
        observer, memory = self.observers[role], self._memories.get(role)
        if memory is not None:
            memory[np.divmod(slots[table["first"]], memory.shape[1])] = 0
        arrays = self.core.observe(observer, role, slots, out, memory, ended)
        return self.as_rows(role, table, arrays)

    def as_rows(self, role: str, table: NDArray[Any], arrays: tuple[NDArray[Any], ...]) -> Rows:
        """`arrays` are as the role's observer allocates them."""
        own, keys = self.roles[role], self.observers[role].keys
        return Rows(own, table, dict(zip(keys, arrays)) if keys else arrays[0], arrays[-1] if own.mask_size else None)  # noqa: B905


def slots_of(core: Core, role: str, rows: Rows) -> Indices:
    """Returns the slots of rows that a caller hands back, checked so that a kernel may take indices from them."""
    own, slots = core.roles.get(role), np.empty(len(rows), np.intp)
    is_like_own = core.is_open and own is not None and rows.table.dtype == own.row_type
    if not is_like_own or not _read_slots(np.ascontiguousarray(rows.table), *core.scores.shape, own.slots, slots):  # type: ignore[union-attr]
        raise InputError(FOREIGN_ROWS)
    return slots


@kernel
def _read_slots(table: Any, games: int, seats: int, slots_a_game: int, slots: Any) -> bool:
    are_valid = True
    for index, row in enumerate(table):
        slots[index], place = row.slot, row.slot - row.game * slots_a_game
        are_valid &= (0 <= row.game < games) & (0 <= row.seat < seats) & (0 <= place < slots_a_game)
    return are_valid


class CoreBatch(Batch[OptionsType]):
    """A subclass calls `_attach` with its core, and the view through which its rows are observed."""

    supports_partial_step = True

    def _attach(self, view: ObserverView) -> None:
        self.core, self._view = view.core, view
        self.core.fixed_options = self.options.model_dump(exclude={*self.options.viewing, *self.options.adjustable})
        self._finished, self._scores = self.core.finished, self.core.scores
        self._actions = {name: blank_actions(role, self.num_games) for name, role in self.roles.items()}
        self._acting: dict[str, Indices] = {}  # the slots of all the decisions, if the last call listed them
        self._no_rows = {
            name: view.as_rows(name, np.zeros(0, role.row_type), view.observers[name].allocate(0, role.mask_size))
            for name, role in self.roles.items()
        }
        self._buffers: dict[tuple[str, int], Any] = {}

    def observe(self, rows: Rows) -> Rows:
        return self._view.observe(rows) if rows.obs is None else rows

    def waiting(self, role: str) -> Rows:
        slots, table = self.core.gather(role, WAITING)
        has_acted = (~table["first"]).nonzero()[0]
        return self._view.observe_slots(role, slots[has_acted], table.take(has_acted))

    def get_state(self, games: Any = None) -> GameStates:
        """Returns copies of these games' states, for `set_state` of this batch or of one with the same options."""
        self._require_whole_step()
        return self.core.get_state(games)

    def set_state(self, states: GameStates, games: Any = None) -> Steps:
        """Puts these games into saved states, one for each or one for all, and returns their decisions."""
        self._require_whole_step()
        scope = Scope(None if games is None else check_games(games, self.num_games), True, False)
        return self._carry_out(self._restore, states, scope)

    def _restore(self, states: GameStates, scope: Scope) -> Steps:
        self.core.set_state(states, scope.games)
        return self._without_endings(scope)

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        self.core.reset(scope.games, streams)
        return self._without_endings(scope)

    def _without_endings(self, scope: Scope) -> Steps:
        self._finished.fill(False)
        self._acting = {}
        return {
            name: Step(self._rows(name, ACTING, scope.games, scope.observe, False), none)
            for name, none in self._no_rows.items()
        }

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        core, games = self.core, scope.games
        for name, chosen in actions.items():
            slots = self._acting[name] if games is None and self._acting else core.gather(name, ACTING, games)[0]
            place_actions(self._actions[name], slots, chosen)
        self._progress += 1
        core.step(self._actions, games, True)
        return self._after_step(scope)

    def _after_step(self, scope: Scope) -> Steps:
        core, (games, observe, autoreset), reuses = self.core, scope, self.settings.reuse_buffers
        steps: dict[str, Any] = {}
        for name in self.roles:
            steps[name] = self._rows(name, ENDED, games, True, reuses)
        if autoreset:
            core.reset_finished()
        self._acting = {}
        for name, endings in steps.items():
            steps[name] = Step(self._rows(name, ACTING, games, observe, reuses), endings)
        return steps

    def _rows(self, role: str, status: int, games: Games, observe: bool, reuses: bool) -> Rows:
        (slots, table), out = self.core.gather(role, status, games), None
        if status == ACTING and games is None:
            self._acting[role] = slots
        if not observe:
            return Rows(self.roles[role], table)
        if not len(slots):
            return self._no_rows[role]
        if reuses:
            if (role, status) not in self._buffers:
                most = self.num_games * self.roles[role].slots
                self._buffers[role, status] = self._view.observers[role].allocate(most, self.roles[role].mask_size)
            out = tuple(array[: len(slots)] for array in self._buffers[role, status])
        return self._view.observe_slots(role, slots, table, status == ENDED, out)

    def _deciding(self, games: Games) -> dict[str, NDArray[Any]]:
        tables = {name: self.core.gather(name, ACTING, games)[1] for name in self.roles}
        return {name: table for name, table in tables.items() if len(table)}

    def _remember(self, steps: Steps, games: Games) -> None:
        """There is nothing to remember, since the core knows who decides."""

    def _check(self, actions: Any, games: Games) -> dict[str, Arrays]:
        """Valid discrete actions for all the games need only be counted, so the decisions are not gathered again."""
        checked = {}
        if games is None and type(actions) is dict:
            for name, slots in self._acting.items():
                if (choices := as_choices(self.roles[name], len(slots), actions.get(name))) is not None:
                    checked[name] = choices
                elif len(slots):
                    return super()._check(actions, games)
        return checked if checked and len(checked) == len(actions) else super()._check(actions, games)


class CompiledBatch(CoreBatch[OptionsType]):
    """A compiled game with one agent in each seat, made of its rules and an observer.

    `template` is an array of one record, which needs the field `rng`, a uint64. `args` go to the rules' `step`, and
    `details` are further fields of the role.
    """

    core: SeatedCore
    _weight: float = 1  # how much work a step of one game is, beside that of a small board game

    def __init__(
        self,
        options: OptionsType,
        settings: BatchSettings,
        rules: Rules,
        template: NDArray[Any],
        observer: Observer,
        actions: spaces.Space[Any],
        seats: int,
        role: str = "player",
        args: tuple[Any, ...] = (),
        **details: Any,
    ) -> None:
        if template.shape != (1,) or "rng" not in (template.dtype.names or ()) or template["rng"].dtype != np.uint64:
            raise InputError("the template must be an array of one record, with a field `rng` of type uint64")
        own = Role(role, observer.space, actions, seats, seats, **details)
        # Decisions and endings may both be full, and an observer may remember as much again.
        super().__init__(options, settings, [own], seats, template.itemsize + 3 * seats * own.row_bytes)
        core = SeatedCore(rules, template, args, own, self.num_games, settings.threads, self._weight)
        self._attach(self._view_through(core, observer, options))

    @property
    def games(self) -> NDArray[Any]:
        """Each game's record."""
        return self.core.states

    def own_table(self, rows: Rows) -> NDArray[Any]:
        """Returns the table of rows that a caller hands back, after checking that they are this batch's."""
        slots_of(self.core, next(iter(self.roles)), rows)
        return rows.table

    def _step_while_waiting(self, seat: int, bot: Job, streams: Any, actions: NDArray[Any], games: Games) -> Steps:
        """As the core's `step_while_waiting`. It returns the rows of each game's last step, and restarts no game."""

        def work(_: None, scope: Scope) -> Steps:
            self.core.step_while_waiting(seat, bot, streams, actions.reshape(self.core.status.shape), games)
            return self._after_step(scope)

        return self._carry_out(work, None, Scope(games, False, False))

    def _host_only(self) -> str | None:
        """Names a part of this game that is not compiled, and so cannot run on a GPU."""
        return self._view.host_only

    def _view_through(self, core: Core, observer: Observer, options: OptionsType) -> ObserverView:
        return ObserverView(core, dict.fromkeys(core.roles, observer))
