"""The batch protocol: many games of one kind, stepped together. Every other interface is a view of it."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from games.compiler.randomness import seed_streams
from games.drawing.palette import printable
from games.errors import InputError, unknown
from games.options import Options
from games.teams import team_of_seat
from multiagent_envs.core.actions import SingleActions, check_actions, check_games, nearest_to_zero
from multiagent_envs.core.global_state import GlobalState
from multiagent_envs.core.pickling import OwnsArrays
from multiagent_envs.core.rows import Arrays, Games, Role, Rows, Step, join, leaves, map_arrays, role_of, space_tree
from multiagent_envs.core.slots import NOT_STARTED
from multiagent_envs.core.views import View

MAX_BATCH_BYTES = 16 << 30
RENDER_MODES = ("ansi", "rgb_array")


class EnvOptions(Options):
    """The options of one environment."""

    # The observation options. They shape only what an agent sees, so the players of one game may differ in them.
    viewing: ClassVar[frozenset[str]] = frozenset()
    # The options that `Batch.reconfigure` may change.
    adjustable: ClassVar[frozenset[str]] = frozenset()

    def viewing_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.viewing}

    def saved(self) -> dict[str, Any]:
        """Returns all the options, as a policy file keeps them."""
        return self.model_dump(mode="json")

    def require_self_contained(self) -> None:
        """Refuses options, read from a file, that name anything outside that file."""

    def for_matches(self) -> Self:
        """Returns the options under which players are compared, which leave out what suits only training."""
        return self


class BatchSettings(Options):
    num_games: int = Field(ge=1, le=1 << 22)
    threads: int = Field(1, ge=1, le=1024)
    autoreset: bool = True
    reuse_buffers: bool = False


class Outcome(NamedTuple):
    """The result of each game's last finished episode, by [game, seat]. Team-mates share their score and rank."""

    score: NDArray[np.float64]
    rank: NDArray[np.int64]  # 1 is best; equal scores share a rank


class Scope(NamedTuple):
    """What one call of `reset` or `step` asks for."""

    games: Games
    observe: bool
    autoreset: bool


OptionsType = TypeVar("OptionsType", bound=EnvOptions)
Steps = dict[str, Step]  # by role


class Batch(OwnsArrays, Generic[OptionsType]):
    """Many games of one kind, which are reset and stepped together.

    A game implements `_reset`, `_step` and `snapshot`; the checks and the bookkeeping are here.

    `_step` sets `_finished[game]` for every game, and `_scores[game, seat]` for those that end. A batch that can move
    only some of its games, or skip observations, implements `_reset_games` and `_step_games` instead.
    """

    options_type: type[OptionsType]
    base: ClassVar[str | None] = None  # the name of the environment that this one wraps
    seats_are_roles = False  # true if each role has a seat of its own, so that seats neither rotate nor compete
    teams: Sequence[Sequence[int]] = ()  # the seats of each team, such as [[0, 1], [2, 3]]
    takes_turns = False  # true if the living do not all act on every step
    supports_partial_step = False  # true if `reset` and `step` take `games`
    took_time = True  # false after a step that only chose options, and left the games as they were

    def __init__(
        self, options: OptionsType, settings: BatchSettings, roles: Sequence[Role], num_seats: int, game_bytes: int = 0
    ) -> None:
        self.options, self.settings = options, settings
        self._require_room(game_bytes)
        self.num_games, self.num_seats = settings.num_games, num_seats
        self.roles = {role.name: role for role in roles}
        team_of_seat(self.teams, num_seats)  # refuses wrong teams
        self._finished = np.zeros(self.num_games, bool)
        self._scores = np.zeros((self.num_games, num_seats))
        # An unseeded batch draws its streams only at the reset, so that copies made before then play different games.
        self._needs_seeding, self._streams = True, cast(NDArray[np.uint64] | None, None)
        self._progress, self._has_started, self._is_unfinished = 0, False, False  # the first counts changes to games
        self._decided: dict[str, Rows] = {}  # copies of the latest decisions' tables
        self._single_actions = SingleActions()

    def seed(self, seed: int | None) -> None:
        """Gives each game a new random stream from the next `reset`."""
        self._needs_seeding, self._streams = True, None if seed is None else seed_streams(seed, self.num_games)

    def reset(self, seed: int | None = None, games: Any = None, observe: bool = True) -> Steps:
        """Starts a new episode in every game. Without a seed, the random streams carry on.

        With `games`, a boolean for each, only those start anew and get rows. Their agents get no endings.
        """
        scope = Scope(self._chosen(games), observe, False)
        if scope.games is not None:
            if seed is not None:
                raise InputError("a seed is for all games at once; give either seed or games")
            self._require_whole_step()
            return self._carry_out(self._reset_games, None, scope)
        if seed is not None:
            self.seed(seed)
        if self._needs_seeding and self._streams is None:
            self._streams = seed_streams(None, self.num_games)
        self._finished[:], self._scores[:] = False, 0
        steps = self._carry_out(self._reset_games, self._streams, scope)
        self._needs_seeding, self._streams, self._has_started = False, None, True
        return steps

    def step(
        self,
        actions: Mapping[str, Any] | None = None,
        games: Any = None,
        observe: bool = True,
        autoreset: bool | None = None,
    ) -> Steps:
        """Takes an action for each row of the last `decisions`. A role with no rows may be left out.

        With `games`, a boolean for each, the rest stand still: they take no actions and get no rows. Without `observe`,
        decisions may lack observations and masks. `autoreset` overrides the batch's setting for this step.
        """
        self._require_whole_step()
        games = None if games is None else self._chosen(games)
        scope = Scope(games, observe, self.settings.autoreset if autoreset is None else autoreset)
        return self._carry_out(self._step_games, self._check(actions, games), scope)

    def observe(self, rows: Rows) -> Rows:
        """Fills in the observations and masks that rows lack. Observe a row once, before its game moves again."""
        return rows

    def set_action(self, agent: str, action: Any, game: int = 0) -> None:
        """Sets the action of one deciding agent, such as `snake_2`. `step` uses these for roles that it lacks."""
        name = role_of(str(agent))
        if name not in self.roles:
            raise unknown("role", name or agent, self.roles)
        self._require_whole_step()
        self._single_actions.set(self.roles[name], self._deciding(None).get(name), agent, game, action)

    def waiting(self, role: str) -> Rows | None:
        """Returns rows for the agents that are neither deciding nor ended, with what they have earned so far."""
        return None

    @property
    def finished(self) -> NDArray[np.bool_]:
        """Which games ended on the last step."""
        return self._finished.copy()

    @property
    def team_of_seat(self) -> NDArray[np.intp]:
        """The number of each seat's team. Without teams, each seat is a team of its own."""
        return team_of_seat(self.teams, self.num_seats)

    @property
    def num_teams(self) -> int:
        """The number of teams, or of seats in a game without teams."""
        return len(self.teams) or self.num_seats

    @property
    def team_scores(self) -> NDArray[np.float64]:
        """The scores of the last finished episodes, by [game, team]. A team's is the mean of its seats'."""
        if not self.teams:
            return self._scores.copy()
        return np.stack([self._scores[:, list(team)].mean(axis=1) for team in self.teams], axis=1)

    @property
    def outcome(self) -> Outcome:
        """The scores and ranks of each game's last finished episode, by [game, seat]."""
        scores, teams = self.team_scores, self.team_of_seat
        return Outcome(scores[:, teams], 1 + (scores[:, None, :] > scores[:, teams, None]).sum(axis=2))

    def name_state(self, obs: Arrays) -> str:
        """Describes one agent's observation in a line."""
        return reprlib.repr([part.tolist() for part in leaves(obs)])

    def census(self, game: int = 0) -> dict[str, int]:
        """Returns the head counts to plot over an episode, in a game where they change."""
        return {}

    def totals(self) -> NDArray[Any]:
        """Returns counts by [game, seat, k] over each game's last finished episode, for `summarise` to read."""
        return np.zeros((self.num_games, self.num_seats, 0))

    def summarise(self, totals: NDArray[Any], games: int) -> dict[str, float]:
        """Returns a player's statistics, given the sum of its `totals` over some games."""
        return {}

    def render(
        self, mode: str = "ansi", game: int = 0, names: Sequence[str] | None = None, seat: int | None = None
    ) -> Any:
        """Draws one game as text (`ansi`) or pixels (`rgb_array`), leaving out what is hidden from `seat`."""
        if mode not in RENDER_MODES:
            raise unknown("render mode", mode, RENDER_MODES)
        self._require_game(game)
        if names is not None and len(names) != self.num_seats:
            raise InputError(f"got {len(names)} names for {self.num_seats} seats")
        if seat not in (None, *range(self.num_seats)):
            raise InputError(f"seat is {seat!r}; seats are 0 to {self.num_seats - 1}")
        return self._draw(game, mode, names and [*map(printable, names)], seat)

    def snapshot(self, game: int) -> dict[str, Any]:
        """Returns all that is drawn of one game, as JSON data. It may have `scores` and `causes` of death, by seat."""
        if type(self)._draw is Batch._draw:
            raise InputError(f"{type(self).__name__} cannot be drawn; give it a `snapshot`")
        return {"text": self._draw(game, "ansi", None, None)}

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        """Draws a snapshot as text or pixels. By default it shows the snapshot's `text`."""
        from games.drawing.canvas import typeset

        return str(snapshot["text"]) if mode == "ansi" else typeset(str(snapshot["text"]))

    @classmethod
    def describe_snapshot(
        cls, snapshot: Mapping[str, Any], names: Sequence[str] | None, seat: int | None = None
    ) -> Any:
        """Returns a snapshot as a `Picture` of shapes that pages draw as vectors, without what is hidden from `seat`.

        By default there is none, and pages show what `draw_snapshot` draws.
        """
        return None

    def default_actions(self, rows: Rows) -> Arrays:
        """Returns what agents do when their player is late: the first allowed action, or the one nearest to 0."""
        if rows.action_mask is not None:
            return rows.action_mask.argmax(axis=1)
        return map_arrays(
            lambda part: np.full((len(rows), *part.shape), nearest_to_zero(part)), space_tree(rows.role.action_space)
        )

    def copy(self) -> Self:
        """Returns an independent batch that carries on alike, chance included."""
        return deepcopy(self)

    __copy__ = copy

    def reconfigure(self, **changes: Any) -> None:
        """Changes options from each game's next episode. Spaces stay as they are."""
        options = self.options_type.parse(self.options.given() | changes)
        if fixed := sorted(set(changes) - self.options.adjustable):
            allowed = ", ".join(sorted(self.options.adjustable)) or "no option"
            raise InputError(f"{fixed[0]} cannot change once a batch is made; {allowed} can")
        self._reconfigure(options)
        self.options = options

    def view(self, **viewing: Any) -> View:
        """Returns these games as seen under other observation options. Those left out take their defaults."""
        wanted, own = self._options_with_view(viewing).viewing_values(), self.options.viewing_values()
        if different := [f"{name}={value!r}" for name, value in sorted(wanted.items()) if value != own[name]]:
            raise InputError(f"all the players of this game see it alike; make it with {', '.join(different)}")
        return View(self.roles)

    def _reset(self, streams: NDArray[np.uint64] | None) -> Steps:
        """`streams` holds one seed for each game, or is None when the games keep their generators."""
        raise NotImplementedError(f"{type(self).__name__} needs a method _reset(streams)")

    def _step(self, actions: dict[str, Arrays]) -> Steps:
        """`actions` has passed every check, and has each role that has decisions."""
        raise NotImplementedError(f"{type(self).__name__} needs a method _step(actions)")

    def _reset_games(self, streams: NDArray[np.uint64] | None, scope: Scope) -> Steps:
        return self._reset(streams)

    def _step_games(self, actions: dict[str, Arrays], scope: Scope) -> Steps:
        usual = self.settings
        if scope.autoreset != usual.autoreset:
            self.settings = usual.model_copy(update={"autoreset": scope.autoreset})
        try:
            return self._step(actions)
        finally:
            self.settings = usual

    def _draw(self, game: int, mode: str, names: Sequence[str] | None, seat: int | None) -> Any:
        return self.draw_snapshot(self.snapshot(game), mode, names)

    def _global_state(self) -> GlobalState | None:
        return None

    def _reconfigure(self, options: OptionsType) -> None:
        """Prepares for new options, or refuses them."""

    def _carry_out(self, work: Callable[[Any, Scope], Steps], argument: Any, scope: Scope) -> Steps:
        """Runs a step or a reset. If that is cut short, the batch refuses to go on until all its games are reset."""
        progress, was_unfinished, self._is_unfinished = self._changes(), self._is_unfinished, True
        try:
            steps = work(argument, scope)
        except InputError:
            self._is_unfinished = was_unfinished or self._changes() != progress
            raise
        self._remember(steps, scope.games)
        self._single_actions.clear()
        self._progress, self._is_unfinished = self._progress + 1, False
        return steps

    def _changes(self) -> int:
        """Returns a count that grows whenever the games change."""
        return self._progress

    def _remember(self, steps: Steps, games: Games) -> None:
        for name, (decisions, _) in steps.items():
            copied = Rows(decisions.role, decisions.table.repeat(1))  # `copy` is slow for records
            self._decided[name] = replace_games(self._decided.get(name), copied, games)

    def _deciding(self, games: Games) -> dict[str, NDArray[Any]]:
        """Returns the table of these games' decisions, for each role that has any. The caller must not change it."""
        tables = {name: of_games(rows, games).table for name, rows in self._decided.items()}
        return {name: table for name, table in tables.items() if len(table)}

    def _check(self, actions: Any, games: Games) -> dict[str, Arrays]:
        deciding, actions = self._deciding(games), {} if actions is None else actions
        if not deciding and games is None:
            raise InputError("every game is over; call reset()")
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict by role ({', '.join(deciding)}), but got {reprlib.repr(actions)}")
        if actions.keys() != deciding.keys():
            actions = self._single_actions.complete(actions, self.roles, deciding)
        return {role: check_actions(self.roles[role], table, actions[role]) for role, table in deciding.items()}

    def _chosen(self, games: Any) -> Games:
        if games is None or np.count_nonzero(chosen := check_games(games, self.num_games)) == self.num_games:
            return None
        if not self.supports_partial_step:
            raise InputError(f"{type(self).__name__} can only move all its games at once")
        return chosen

    def _require_whole_step(self) -> None:
        if self._is_unfinished:
            raise InputError("the last step or reset was interrupted, and its rows are lost; call reset()")
        if not self._has_started:
            raise InputError(NOT_STARTED)

    def _require_game(self, game: int) -> None:
        if not self._has_started:
            raise InputError("there is no game to show yet; call reset() first")
        if not 0 <= game < self.num_games:
            raise InputError(f"game is {game}; games are 0 to {self.num_games - 1}")

    def _require_room(self, game_bytes: int) -> None:
        needed = self.settings.num_games * game_bytes
        if needed > MAX_BATCH_BYTES:
            raise InputError(
                f"{self.settings.num_games} games would need {needed / 2**30:.0f} GiB; the limit is "
                f"{MAX_BATCH_BYTES >> 30} GiB, or {MAX_BATCH_BYTES // game_bytes} games with these options"
            )

    def _options_with_view(self, viewing: Mapping[str, Any]) -> OptionsType:
        for name in viewing.keys() - self.options.viewing:
            raise unknown("viewing option", name, sorted(self.options.viewing))
        rules = {name: value for name, value in self.options.given().items() if name not in self.options.viewing}
        return self.options_type.parse(rules | dict(viewing))


def of_games(rows: Rows, games: Games) -> Rows:
    return rows if games is None else rows[games.take(rows.game)]


def replace_games(rows: Rows | None, new: Rows, games: Games) -> Rows:
    """Returns `rows`, with `new` in place of those of these games."""
    return new if rows is None or games is None else join([of_games(rows, ~games), new])
