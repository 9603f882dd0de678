"""Options over any game: a `high` agent picks one, and a fresh low agent plays it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError, unknown
from multiagent_envs.core.allocating import row_bytes
from multiagent_envs.core.batch import Batch, BatchSettings, EnvOptions, Step
from multiagent_envs.core.merging import join
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Arrays, Rows, merge
from multiagent_envs.core.shelf import Games, Shelf
from multiagent_envs.core.views import OwnView, View
from multiagent_envs.players.protocol import Player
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
        self._started = np.zeros((self.num_games, len(self.choices)), int)  # low agents, in this episode
        self._offers = np.zeros((len(self._accounts), len(self.choices)), bool)  # by slot, for rows not yet drawn
        self._base: dict[str, Shelf] = {}  # the base game's decisions
        self._no_rows: dict[str, Rows] = {}
        self._is_asked = np.zeros(self.num_games, bool)  # whether its low agents have their rows
        self.supports_partial_step = inner.supports_partial_step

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

    def base_rows(self, rows: Rows) -> Rows:
        return self._base[self._base_role(rows.role.name)].rows[rows.slot.astype(np.intp)]

    def stop_drawing(self) -> None:
        self.is_drawing = self.settings.autoreset or not self.cast.draws_its_own

    def drawn(self, rows: Rows) -> Rows:
        if rows.obs is not None:
            return rows
        seen = self.cast.observe(rows.role.name, rows)
        return self._with_offers(seen) if rows.role.name == HIGH else seen

    def masked(self, rows: Rows) -> Rows:
        if rows.role.name == HIGH:
            return self._with_offers(rows)
        return Rows(rows.role, rows.table, None, self.cast.masks(rows.role.name, rows))

    def hand_over(self, players: Mapping[int, Any]) -> None:
        """Adopted players play alike under any option, so the base game may play for them."""
        are_adopted = all(type(each) is Adopted and each.wrapper is self for each in players.values())
        self.inner.hand_over({seat: each.player for seat, each in players.items()} if are_adopted else {})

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
        games = self._chosen_games()
        self._started[games] = self._accounts.reshape(self.num_games, -1)[games] = 0
        self._progress.option.reshape(self.num_games, -1)[games] = NO_OPTION
        steps = super()._reset(streams)
        if not self._no_rows:
            self._no_rows = {name: self._no_rows_of(name, steps) for name in self.roles}
            self._base = {name: Shelf(self.num_games, step.decisions) for name, step in steps.items()}
        return self._take_in(steps, None, games, games)

    def _stand_by(self, games: NDArray[np.bool_]) -> bool:
        return not self._is_asked[games].all()

    def _step(self, actions: dict[str, Arrays]) -> dict[str, Step]:
        games = self._chosen_games()
        if HIGH in actions:
            self._start_options(actions.pop(HIGH), self._choosers(games))
        if not actions:
            self._finished[:], self.took_time = False, False
            return self._as_steps(self._ask_low(games), {})
        moving = self._is_asked if self._chosen is None else self._is_asked & self._chosen
        playing = moving.nonzero()[0]
        steps = self._step_inner(self._base_actions(actions, playing), moving)
        return self._take_in(steps, self.inner.retirements(self._role), playing, games)

    def _choosers(self, games: Games) -> NDArray[np.intp]:
        """The slots that have no option."""
        slots = self._base[self._role].slots(games)
        return slots[self._progress.option.take(slots) == NO_OPTION]

    def _start_options(self, options: NDArray[Any], slots: NDArray[np.intp]) -> None:
        self._progress.start(slots, options)
        accounts.introduce_low(self._accounts, self._started, self._base[self._role].rows.table, slots, options)

    def _base_actions(self, actions: Mapping[str, Arrays], games: Games) -> dict[str, Arrays]:
        def convert(name: str, slots: NDArray[np.intp]) -> Arrays:
            table = self._base[self._base_role(name)].rows.table.take(slots)
            return self.cast.to_batch_actions(Rows(self.roles[name], table, None, None), actions[name])

        converted = {name: convert(name, self._base[name].slots(games)) for name in self._others if name in actions}
        slots = self._base[self._role].slots(games)
        if shares := self._shares(self._progress.option.take(slots)):
            parts = [convert(name, slots.take(places)) for name, places in shares.items()]
            converted[self._role] = merge(parts, list(shares.values()))
        return converted

    def _take_in(self, steps: dict[str, Step], retired: Rows | None, played: Games, games: Games) -> dict[str, Step]:
        """From the base game's rows, for the games that were `played`, to this batch's, for all of `games`."""
        decisions, leavers = steps[self._role]
        endings = {name: self._observe(name, steps[name].endings) for name in self._others}
        # In this order: a slot that an ending frees may be taken by a decision of the next episode.
        ended = [self._review(rows, True) for rows in (leavers, retired) if rows]
        if len(leavers):
            accounts.pay_high(self._accounts, leavers.table)
            endings[HIGH] = self._high_rows(leavers[np.arange(len(leavers))])
        self._started[self._finished.nonzero()[0]] = 0
        endings |= self._end_low([*ended, self._review(decisions, False)])
        accounts.pay_high(self._accounts, decisions.table)
        for name, step in steps.items():
            self._base[name].put(step.decisions, played)
        self._is_asked[played] = False
        return self._as_steps(self._ask(games), endings)

    def _review(self, base: Rows, is_leaving: bool) -> tuple[Rows, NDArray[Any]]:
        """Pay the low agents. Returns the rows of those whose option is over, and their options."""
        review, count = self._progress.review(base), len(base)
        died = base.table["cause"] != 0 if is_leaving and "cause" in base.role.labels else np.zeros(count, bool)
        bonuses, places = np.zeros((len(self.choices), count)), np.empty(count, np.intp)
        for index, choice in enumerate(self.choices):
            if choice.bonus:
                bonuses[index] = choice.bonus(base)
        rewards = float(self.success_reward), float(self.failure_reward), float(self.step_reward)
        count = accounts.pay_low(self._accounts, base.table, review, died, is_leaving, bonuses, rewards, places)
        places = places[:count]
        over = self._bare(base)[places]
        accounts.end_low(self._accounts, self._progress.option, over.table, places, review)
        return over, review[0].take(places)

    def _end_low(self, ended: list[tuple[Rows, NDArray[Any]]]) -> dict[str, Rows]:
        if not (ended := [(rows, options) for rows, options in ended if len(options)]):
            return {}
        rows, options = join([rows for rows, _ in ended]), np.concatenate([options for _, options in ended])
        if len(ended) > 1:
            options = options[np.concatenate([rows.game for rows, _ in ended]).argsort(kind="stable")]
        return {name: self._observe(name, rows[places]) for name, places in self._shares(options).items()}

    def _ask(self, games: Games) -> dict[str, Rows]:
        if not len(choosers := self._choosers(games)):
            return self._ask_low(games)
        high = self._high_rows(self._base[self._role].rows[choosers])
        if self._chosen is None:
            return {HIGH: high}
        ready = self._chosen.copy()  # some are being held anyway, so these need not wait for the choosers
        ready[high.game] = False
        return {HIGH: high} | self._ask_low(ready.nonzero()[0])

    def _ask_low(self, games: Games) -> dict[str, Rows]:
        self._is_asked[games] = True
        base, slots, asked = self._bare(self._base[self._role].rows), self._base[self._role].slots(games), {}
        for name, places in self._shares(self._progress.option.take(slots)).items():
            accounts.ask_low(self._accounts, (rows := base[slots.take(places)]).table)
            asked[name] = self._observe(name, rows)
        for name in self._others:
            if len(slots := self._base[name].slots(games)):
                asked[name] = self._observe(name, self._base[name].rows[slots])
        return asked

    def _shares(self, options: NDArray[Any]) -> dict[str, NDArray[np.intp]]:
        """The places of each option that has any."""
        return {name: at for index, name in enumerate(self._names) if len(at := (options == index).nonzero()[0])}

    def _high_rows(self, base: Rows) -> Rows:
        """`base` becomes them."""
        offers = self._progress.offered(base)
        accounts.settle_high(self._accounts, base.table)
        rows = self._observe(HIGH, base)
        if self.is_drawing:
            rows.action_mask = offers
        else:
            self._offers[rows.slot] = offers
        return rows

    def _with_offers(self, rows: Rows) -> Rows:
        return Rows(rows.role, rows.table, rows.obs, self._offers.take(rows.slot, 0))

    def _observe(self, name: str, base: Rows) -> Rows:
        return self.cast.observe(name, base) if self.is_drawing else Rows(self.roles[name], base.table, None, None)

    def _bare(self, base: Rows) -> Rows:
        return Rows(base.role, base.table, None, None) if self.cast.draws_its_own else base

    def _no_rows_of(self, name: str, steps: dict[str, Step]) -> Rows:
        none = steps[self._base_role(name)].decisions[np.zeros(0, np.intp)]
        return self._with_offers(self.cast.observe(name, none)) if name == HIGH else self.cast.observe(name, none)

    def _as_steps(self, decisions: Mapping[str, Rows], endings: Mapping[str, Rows]) -> dict[str, Step]:
        return {name: Step(decisions.get(name, none), endings.get(name, none)) for name, none in self._no_rows.items()}
