"""Options over any game: a `high` agent picks one, and a fresh low agent plays it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError, unknown
from multiagent_envs.allocating import row_bytes
from multiagent_envs.batch import Batch, BatchSettings, EnvOptions, Step
from multiagent_envs.merging import join, replace_games
from multiagent_envs.player import Player
from multiagent_envs.registry import lookup
from multiagent_envs.rows import Arrays, Rows, merge, split
from multiagent_envs.views import OwnView, View
from multiagent_envs.wrappers import accounts
from multiagent_envs.wrappers.hierarchy_players import Adopted, HierarchyPlayer, HierarchyView
from multiagent_envs.wrappers.option import HIGH, NO_OPTION, Cast, Option, Progress
from multiagent_envs.wrappers.wrapper import Wrapper


class _BaseOptions:
    def __get__(self, _: Any, hierarchy: Any) -> type[EnvOptions]:
        return lookup(hierarchy.base).batch_type.options_type


class Hierarchy(Wrapper):
    """A subclass names its `base` and lists its `choices`. It takes the base's options.

    Choosing takes no game time. While any agent of the batch has to choose, a step asks the high agents alone.
    """

    base: ClassVar[str]
    choices: ClassVar[Sequence[Option]]
    role: ClassVar[str | None] = None  # the one to divide, if the base has several; the rest pass through
    option_steps: ClassVar[int] = 20
    success_reward: ClassVar[float] = 1.0
    failure_reward: ClassVar[float] = -1.0  # on death, or after `option_steps`
    step_reward: ClassVar[float] = -0.01
    # Viewing options for the rows that the choices' rules read. Rules that need only infos can save the drawing.
    rules_view: ClassVar[Mapping[str, Any]] = {}

    options_type: Any = _BaseOptions()
    _low: Rows  # the base game's latest decisions, as those of the low agents

    def __init__(self, options: EnvOptions, settings: BatchSettings) -> None:
        names = [HIGH, *(choice.name for choice in self.choices)]
        if len(set(names)) < len(names) or not self.choices:
            raise InputError(
                f"{type(self).__name__} needs at least one option, and names other than {HIGH!r} and each other's"
            )
        inner_options = {**options.given(), **self.rules_view, **settings.model_dump(), "reuse_buffers": False}
        inner = lookup(self.base).make_batch(**inner_options)
        self._role, self._names = self._divided_role(inner), [choice.name for choice in self.choices]
        self._others = [name for name in inner.roles if name != self._role]
        self.cast = self.make_cast(inner, options.viewing_values(), OwnView(inner.roles))
        super().__init__(inner, list(self.cast.roles.values()), options)
        self._require_room(2 * self.roles[HIGH].slots * row_bytes(self.roles[HIGH]) if self.rules_view else 0)
        self._progress = self.make_progress(inner)
        self._accounts = np.zeros(len(self._progress.option), accounts.ACCOUNT)
        self._started = np.zeros((len(self.choices), self.num_games), int)  # low agents, in this episode
        self._no_rows: dict[str, Rows] = {}
        self._is_asked = np.zeros(self.num_games, bool)  # whether its low agents have their rows
        self._playing: NDArray[np.bool_] | None = None  # the games in which this step takes time, if not all
        self.can_hold = inner.can_hold

    @classmethod
    def make_cast(cls, base: Batch[Any], viewing: Mapping[str, Any], shown: View) -> Cast:
        return Cast(cls.choices, cls._divided_role(base), base, viewing, shown, {**viewing, **cls.rules_view})

    @classmethod
    def make_progress(cls, base: Batch[Any]) -> Progress:
        return Progress(cls, base.num_games * base.roles[cls._divided_role(base)].slots)

    @classmethod
    def in_base_game(
        cls, base: Batch[Any], viewing: Mapping[str, Any], player: Player, seed: int | None
    ) -> HierarchyPlayer:
        """A player of this hierarchy's roles, as one player of the base game."""
        shown = base.view(**{**viewing, **cls.rules_view})
        cast = cls.make_cast(base, viewing, shown)
        return HierarchyPlayer(cls.choices, cls._divided_role(base), cast, shown, cls.make_progress(base), player)

    def adopt(self, player: Player) -> Player:
        """A player of the base game, as one of this batch."""
        return Adopted(self, player)

    def view(self, **viewing: Any) -> View:
        wanted = self._options_with_view(viewing).viewing_values()
        if wanted == self.options.viewing_values():
            return OwnView(self.roles)
        shown = self.inner.view(**{**wanted, **self.rules_view})
        return HierarchyView(self, self.make_cast(self.inner, wanted, shown), shown)

    def _base_role(self, name: str) -> str:
        return name if name in self._others else self._role

    @classmethod
    def _divided_role(cls, base: Batch[Any]) -> str:
        if cls.role is None and len(base.roles) > 1:
            raise InputError(f"{cls.base} has the roles {', '.join(base.roles)}; set `role` to the one to divide")
        if cls.role is not None and cls.role not in base.roles:
            raise unknown("role", cls.role, base.roles)
        return cls.role or next(iter(base.roles))

    def _reset(self, streams: NDArray[np.uint64] | None) -> dict[str, Step]:
        games = slice(None) if self._chosen is None else self._chosen
        self._started[:, games] = self._accounts.reshape(self.num_games, -1)[games] = 0
        self._progress.option.reshape(self.num_games, -1)[games] = NO_OPTION
        self._playing = self._chosen
        return super()._reset(streams)

    def _stand_by(self, games: NDArray[np.bool_]) -> bool:
        return not self._is_asked[games].all()

    def _step(self, actions: dict[str, Arrays]) -> dict[str, Step]:
        if HIGH in actions:
            self._start_options(actions.pop(HIGH))
        if not actions:
            self._finished[:], self.took_time = False, False
            return self._as_steps(self._ask_low(self._chosen), {})
        playing = self._is_asked if self._chosen is None else self._is_asked & self._chosen
        self._playing = None if playing.all() else playing.copy()
        return self._digest(self._step_inner(self._base_actions(actions), self._playing))

    def _base_actions(self, actions: Mapping[str, Arrays]) -> dict[str, Arrays]:
        base, parts, shares = {}, [], []
        for name, rows, places in self._low_places(self._playing):
            asked = Rows(self.roles[name], rows.table.take(places), None, None)
            chosen = self.cast.to_batch_actions(asked, actions[name])
            if name in self._others:
                base[name] = chosen
            else:
                parts.append(chosen)
                shares.append(places)
        if parts and self._playing is not None:
            ranks = self._playing.take(self._low.game).cumsum() - 1
            shares = [ranks.take(places) for places in shares]
        return base | ({self._role: merge(parts, shares)} if parts else {})

    def _digest(self, steps: dict[str, Step]) -> dict[str, Step]:
        decisions, leavers = steps[self._role]
        if not self._no_rows:
            self._no_rows = {name: self._no_rows_of(name, steps) for name in self.roles}
        endings = {name: self.cast.observe(name, steps[name].endings) for name in self._others}
        # In this order: a slot that an ending frees may be taken by a decision of the next episode.
        ended = [self._review(rows, True)[1] for rows in (leavers, self.inner.retirements(self._role)) if rows]
        if len(leavers):
            accounts.pay_high(self._accounts, leavers.table)
            endings[HIGH] = self._high_rows(leavers, np.arange(len(leavers)))
        low, finished_options = self._review(decisions, False)
        endings |= self._end_low([*ended, finished_options])
        self._started[:, self._finished] = 0
        accounts.pay_high(self._accounts, decisions.table)
        self._keep(low, {name: step.decisions for name, step in steps.items()})
        return self._as_steps(self._ask(), endings)

    def _keep(self, low: Rows, pending: dict[str, Rows]) -> None:
        """The games that stood still keep the rows that they had."""
        if self._playing is not None:
            low = replace_games(self._low, self._playing, low)
            pending = {name: replace_games(self._pending[name], self._playing, rows) for name, rows in pending.items()}
        self._low, self._pending, self._options = low, pending, self._progress.option.take(low.slot)
        self._is_asked[slice(None) if self._playing is None else self._playing] = False

    def _ask(self) -> dict[str, Rows]:
        choosers = self._choosers()
        if not len(choosers):
            return self._ask_low(self._chosen)
        asked = {HIGH: self._high_rows(self._pending[self._role], choosers)}
        if self._chosen is None:
            return asked
        ready = self._chosen.copy()  # some are being held anyway, so these need not wait for the choosers
        ready[self._low.game[choosers]] = False
        return asked | self._ask_low(ready)

    def _choosers(self) -> NDArray[np.intp]:
        return _places_in(self._low, self._chosen, self._options == NO_OPTION)

    def _no_rows_of(self, name: str, steps: dict[str, Step]) -> Rows:
        rows, none = steps[self._base_role(name)].decisions, np.zeros(0, np.intp)
        return self._high_rows(rows, none) if name == HIGH else self.cast.observe(name, rows[none])

    def _high_rows(self, base: Rows, places: NDArray[np.intp]) -> Rows:
        picked = base[places]
        offered, rows = self._progress.offered(picked), self.cast.observe(HIGH, picked)
        accounts.settle_high(self._accounts, rows.table)
        rows.action_mask = offered
        return rows

    def _review(self, base: Rows, leaving: bool) -> tuple[Rows, tuple[Rows, NDArray[Any]]]:
        """The base rows as the low agents'; then those of them whose option is over, with their options."""
        options, succeeded, ran_out = self._progress.review(base)
        died = base.table["cause"] != 0 if leaving and "cause" in base.role.labels else np.zeros(len(base), bool)
        bonus = np.zeros(len(base))
        for index, choice in enumerate(self.choices):
            if choice.bonus:
                np.copyto(bonus, choice.bonus(base), where=options == index)
        low = self.cast.bare(Rows(base.role, base.table.take(np.arange(len(base))), base.obs, base.action_mask))
        rewards = float(self.success_reward), float(self.failure_reward), float(self.step_reward)
        accounts.pay_low(self._accounts, low.table, succeeded, ran_out, died, bonus, rewards)
        places = ((succeeded | ran_out | leaving) & (options != NO_OPTION)).nonzero()[0]
        over = low[places]
        self._progress.option[over.slot] = NO_OPTION
        return low, (over, options[places])

    def _end_low(self, ended: list[tuple[Rows, NDArray[Any]]]) -> dict[str, Rows]:
        rows, options = join([rows for rows, _ in ended]), np.concatenate([options for _, options in ended])
        options = options[np.concatenate([rows.game for rows, _ in ended]).argsort(kind="stable")]
        return {name: self.cast.observe(name, part) for name, part, _ in split(rows, self._names, options)}

    def _start_options(self, options: NDArray[Any]) -> None:
        choosers = self._choosers()
        self._options[choosers] = options
        self._progress.start(self._low.slot[choosers], options)
        accounts.introduce_low(self._accounts, self._started, self._low.table, choosers, options)

    def _ask_low(self, games: NDArray[np.bool_] | None) -> dict[str, Rows]:
        self._is_asked[slice(None) if games is None else games] = True
        return {name: self.cast.observe(name, rows[places]) for name, rows, places in self._low_places(games)}

    def _low_places(self, games: NDArray[np.bool_] | None) -> list[tuple[str, Rows, NDArray[np.intp]]]:
        """For each role but the high one that has any in these games: some rows, and the places of its own."""
        shares = [(name, self._low, self._options == index) for index, name in enumerate(self._names)]
        shares += [(name, self._pending[name], np.ones(len(self._pending[name]), bool)) for name in self._others]
        places = [(name, rows, _places_in(rows, games, are_own)) for name, rows, are_own in shares]
        return [share for share in places if len(share[2])]

    def _as_steps(self, decisions: Mapping[str, Rows], endings: Mapping[str, Rows]) -> dict[str, Step]:
        return {name: Step(decisions.get(name, none), endings.get(name, none)) for name, none in self._no_rows.items()}


def _places_in(rows: Rows, games: NDArray[np.bool_] | None, flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    return (flags if games is None else flags & games.take(rows.game)).nonzero()[0]
