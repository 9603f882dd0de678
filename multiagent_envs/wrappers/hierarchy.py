"""Options over any game: a `high` agent picks one, and a fresh low agent plays it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError
from games.option_progress import NO_OPTION
from multiagent_envs.core.batch import Batch, BatchSettings, EnvOptions, Scope, Steps, of_games, replace_games
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Arrays, Games, Rows, Step, join, merge
from multiagent_envs.core.views import View
from multiagent_envs.players.protocol import Player
from multiagent_envs.wrappers.hierarchy_players import Adopted, HierarchyPlayer, HierarchyView
from multiagent_envs.wrappers.option import HIGH, LowRewards, Option, OptionRoles
from multiagent_envs.wrappers.option_accounts import ACCOUNT, pay_high, pay_low, settle_high, start_low, write_low
from multiagent_envs.wrappers.wrapper import Wrapper


class _BaseOptions:
    def __get__(self, _: Any, hierarchy: Any) -> type[EnvOptions]:
        return lookup(hierarchy.base).batch_type.options_type


class Hierarchy(Wrapper):
    """A batch in which each agent of a game becomes a `high` agent that picks options, and low agents that play them.

    A subclass names its `base` game and lists its `choices`, which are `Option`s. It takes the base game's options.

    Choosing takes no game time. While any agent of the batch has to choose, a step asks the high agents alone.
    """

    base: ClassVar[str]
    choices: ClassVar[Sequence[Option]]
    role: ClassVar[str | None] = None  # the one to divide, if the base has several; the rest pass through
    option_steps: ClassVar[int] = 20
    success_reward: ClassVar[float] = 1.0
    failure_reward: ClassVar[float] = -1.0  # on death, or after `option_steps`
    step_reward: ClassVar[float] = -0.01
    game_reward: ClassVar[float] = 0.0  # the weight of the base game's reward in a low agent's
    rules_view: ClassVar[Mapping[str, Any]] = {}  # observation options for the rows that the choices' rules read
    rules_read_obs: ClassVar[bool] = True  # if false, those rows may lack observations and masks

    options_type: Any = _BaseOptions()

    def __init__(self, options: EnvOptions, settings: BatchSettings) -> None:
        names = [HIGH, *(choice.name for choice in self.choices)]
        if len(set(names)) < len(names) or not self.choices:
            raise InputError(
                f"{type(self).__name__} needs at least one option, and names other than {HIGH!r} and each other's"
            )
        base = lookup(self.base)
        shared = {
            key: value for key, value in options.given().items() if key in base.batch_type.options_type.model_fields
        }
        inner = base.make_batch(**{**shared, **self.rules_view, **settings.model_dump(), "reuse_buffers": False})
        self.option_roles = OptionRoles(type(self), inner, options.viewing_values(), View(inner.roles))
        super().__init__(inner, list(self.option_roles.roles.values()), options)
        self._require_room(2 * self.roles[HIGH].slots * self.roles[HIGH].row_bytes if self.rules_view else 0)
        self.supports_partial_step, self._divided = inner.supports_partial_step, self.option_roles.divided
        self._option = self.option_roles.progress.option  # by slot
        self._accounts = np.zeros(len(self._option), ACCOUNT)
        self._started = np.zeros((self.num_games, len(self.choices)), np.int64)
        self._is_asked = np.zeros(self.num_games, bool)  # whether a game's low agents have been given their rows
        self._no_rows: dict[str, Rows] = {}
        self._terms = np.array([self._low_rewards(choice.name) for choice in self.choices], float)

    def _low_rewards(self, option: str) -> LowRewards:
        failure = self.failure_reward
        return LowRewards(self.success_reward, failure, failure, self.step_reward, self.game_reward)

    @classmethod
    def in_base_game(cls, base: Batch[Any], viewing: Mapping[str, Any], player: Player, seed: int | None) -> Player:
        """Seats a player of this hierarchy's roles as one player of the base game."""
        return HierarchyPlayer(OptionRoles(cls, base, viewing), player)

    def adopt(self, player: Player) -> Player:
        """Seats a player of the base game at this batch."""
        return Adopted(self, player)

    def view(self, **viewing: Any) -> View:
        wanted = self._options_with_view(viewing).viewing_values()
        if wanted == self.options.viewing_values():
            return View(self.roles)
        return HierarchyView(self, OptionRoles(type(self), self.inner, wanted))

    def _base_role(self, name: str) -> str:
        return self.option_roles.base_role(name)

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        steps = self._reset_inner(streams, scope.games, self.rules_read_obs)
        self._no_rows = self._no_rows or {
            name: self.option_roles.observe(name, steps[self._base_role(name)].decisions[:0]) for name in self.roles
        }
        chosen = slice(None) if scope.games is None else scope.games
        self._started[chosen] = self._accounts.reshape(self.num_games, -1)[chosen] = 0
        self._option[steps[self._divided].decisions.slot] = NO_OPTION
        self._keep({name: step.decisions for name, step in steps.items()}, scope.games)
        return self._as_steps(self._ask(scope.games), {})

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        if HIGH in actions:
            choosers, options = self._deciding(scope.games)[HIGH], actions.pop(HIGH)
            self.option_roles.progress.start(choosers["slot"], options)
            start_low(self._accounts, choosers, options, self._started)
        if not actions:
            self._finished[:], self.took_time = False, False
            return self._as_steps(self._ask_low(scope.games), {})
        moving = self._is_asked.copy() if scope.games is None else self._is_asked & scope.games
        games = None if moving.all() else moving
        # Views show a game as it stands, so its endings must be observed before it starts anew.
        restarts_here = scope.autoreset and self.supports_partial_step
        inner_scope = Scope(games, self.rules_read_obs, scope.autoreset and not restarts_here)
        steps = self._step_inner(self._base_actions(actions, games), inner_scope)
        endings, decisions = self._end_agents(steps), {name: step.decisions for name, step in steps.items()}
        if restarts_here and self._finished.any():
            for name, (opening, _) in self.inner.reset(games=self._finished, observe=self.rules_read_obs).items():
                decisions[name] = join([decisions[name], opening])
        self._keep(decisions, games)
        return self._as_steps(self._ask(scope.games), endings)

    def _base_actions(self, actions: Mapping[str, Arrays], games: Games) -> dict[str, Arrays]:
        roles, tables = self.option_roles, self._deciding(games)
        converted = {
            name: roles.to_batch_actions(name, Rows(self.roles[name], tables[name]), chosen)
            for name, chosen in actions.items()
        }
        if shares := roles.by_option(self._option.take(of_games(self._pending[self._divided], games).slot)):
            converted[self._divided] = merge([converted.pop(name) for name in shares], list(shares.values()))
        return converted

    def _end_agents(self, steps: Steps) -> dict[str, Rows]:
        """Pays the agents for a step of the base game, and returns the endings by role."""
        roles, (decisions, leavers), dead = self.option_roles, steps[self._divided], self._dead_but_waiting()
        endings = {name: roles.observe(name, steps[name].endings) for name in roles.others}
        if decisions.obs is None:  # so that the rows can be joined
            leavers, dead = Rows(leavers.role, leavers.table), dead and Rows(dead.role, dead.table)
        # The leavers come first: a slot that an ending frees may be taken by a decision.
        parts = [self._end_options(rows, True) for rows in (leavers, dead) if rows]
        if leavers:
            pay_high(self._accounts, leavers.table)
            endings[HIGH] = self._high_rows(leavers.copy())
        ended = join([*parts, self._end_options(decisions, False)])
        self._started[self._finished.nonzero()[0]] = 0
        for name, places in roles.by_option(self._accounts["option"][ended.slot]).items():
            endings[name] = roles.observe(name, ended[places])
        return endings

    def _dead_but_waiting(self) -> Rows | None:
        """Returns the agents that died on this step, in a game that gives them their endings later."""
        waiting = self.inner.waiting(self._divided) if "cause" in self.roles[HIGH].labels else None
        return waiting and waiting[(waiting.table["cause"] != 0) & (self._option.take(waiting.slot) != NO_OPTION)]

    def _end_options(self, base: Rows, are_leaving: bool) -> Rows:
        """Pays the low agents behind these base rows. Returns the rows of those whose option is over."""
        roles, slots = self.option_roles, base.slot.astype(np.intp)
        options, succeeded, timed_out = roles.advance(base, slots)
        (success, timeout, death, step, game), is_decided = self._terms.T.take(options, 1), succeeded | timed_out
        rewards = np.where(succeeded, success, np.where(timed_out, timeout, step))
        if are_leaving:
            self._option[slots] = NO_OPTION
            if "cause" in base.role.labels:
                rewards = np.where(base.table["cause"] != 0, death, rewards)
        pay_low(self._accounts, base.table, rewards + game * base.reward, roles.evaluate("bonus", base, 0.0))
        is_over = options != NO_OPTION if are_leaving else is_decided
        ended = self._low_rows(base[is_over])
        ended.table["truncated"] &= ~is_decided[is_over]
        return ended

    def _keep(self, decisions: Mapping[str, Rows], games: Games) -> None:
        """Holds the base game's decisions until the low agents are asked."""
        pay_high(self._accounts, decisions[self._divided].table)
        self._pending = {name: replace_games(self._pending.get(name), rows, games) for name, rows in decisions.items()}
        self._is_asked[slice(None) if games is None else games] = False

    def _ask(self, games: Games) -> dict[str, Rows]:
        base = of_games(self._pending[self._divided], games)
        if not len(choosers := base[self._option.take(base.slot) == NO_OPTION]):
            return self._ask_low(games)
        if games is None:
            return {HIGH: self._high_rows(choosers)}
        ready = games.copy()  # some games are being held anyway, so these need not wait for the choosers
        ready[choosers.game] = False
        return {HIGH: self._high_rows(choosers)} | self._ask_low(ready)

    def _ask_low(self, games: Games) -> dict[str, Rows]:
        self._is_asked[slice(None) if games is None else games] = True
        roles, base = self.option_roles, {name: of_games(rows, games) for name, rows in self._pending.items()}
        shares = roles.by_option(self._option.take(base[self._divided].slot))
        asked = {name: self._low_rows(base[self._divided][places]) for name, places in shares.items()}
        asked |= {name: base[name].copy() for name in roles.others}
        return {name: roles.observe(name, rows) for name, rows in asked.items()}

    def _high_rows(self, base: Rows) -> Rows:
        """Turns a copy of some base rows into the high agents' rows."""
        rows = self.option_roles.observe(HIGH, base)
        settle_high(self._accounts, rows.table)
        return rows

    def _low_rows(self, base: Rows) -> Rows:
        write_low(self._accounts, base.table)
        return base

    def _as_steps(self, decisions: Mapping[str, Rows], endings: Mapping[str, Rows]) -> Steps:
        return {name: Step(decisions.get(name, none), endings.get(name, none)) for name, none in self._no_rows.items()}
