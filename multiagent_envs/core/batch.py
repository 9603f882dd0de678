"""The batch protocol: many games of one kind, stepped together. Every other interface is a view of it."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from games.compiler.randomness import seed_streams
from games.drawing.palette import printable
from games.errors import InputError, unknown
from games.options import Options
from multiagent_envs.core.actions import SingleActions, check_actions, nearest_to_zero
from multiagent_envs.core.rows import Arrays, Role, Rows, leaves, map_arrays, role_of, space_tree, take
from multiagent_envs.core.shelf import Games, Shelves
from multiagent_envs.core.views import OwnView, View

MAX_BATCH_BYTES = 16 << 30
RENDER_MODES = ("ansi", "rgb_array")


class EnvOptions(Options):
    """The options of one environment."""

    # Those that shape only what an agent sees, so that players in one game may differ in them.
    viewing: ClassVar[frozenset[str]] = frozenset()
    # Those that `Batch.reconfigure` may change.
    adjustable: ClassVar[frozenset[str]] = frozenset()

    def viewing_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.viewing}

    def saved(self) -> dict[str, Any]:
        """All the options, as a policy file keeps them."""
        return self.model_dump(mode="json")

    def require_self_contained(self) -> None:
        """Refuse options from a file that would reach outside it."""


class BatchSettings(Options):
    num_games: int = Field(ge=1, le=1 << 22)
    threads: int = Field(1, ge=1, le=1024)
    autoreset: bool = True
    reuse_buffers: bool = False


class Step(NamedTuple):
    """Read `endings` first: after a restart, a game's `decisions` belong to its next episode."""

    decisions: Rows
    endings: Rows


class Outcome(NamedTuple):
    """[game, seat], for each game's last finished episode."""

    score: NDArray[np.float64]
    rank: NDArray[np.int64]  # 1 is best; equal scores share a rank


class Crowd(NamedTuple):
    """The promise that all the living have a row on each step, oldest first. It makes dicts of many agents quicker."""

    own_info: str  # the only one that a role's decisions do not share; it is fixed for life, and has no labels
    usual_info: Any  # the value that many have for it
    usual_rewards: Mapping[str, float]  # by role: what most decisions were paid
    has_bonuses: bool = True  # false if all were, but for an agent's first


OptionsType = TypeVar("OptionsType", bound=EnvOptions)


class Batch(ABC, Generic[OptionsType]):
    """A game implements `_reset`, `_step` and `snapshot`; the checks and the bookkeeping are here.

    `_step` sets `_finished[game]` for every game, and `_scores[game, seat]` for those that end.
    """

    options_type: type[OptionsType]
    base: ClassVar[str | None] = None  # the environment that this one wraps
    seats_are_roles = False  # true if each role has a seat of its own, so that seats neither rotate nor compete
    takes_turns = False  # true if the living do not all act on every step
    crowd: Crowd | None = None
    supports_partial_step = False  # true if `_reset` and `_step` heed `_chosen`, so that some games can stand still
    is_drawing = True  # false if its rows have neither observations nor masks
    took_time = True  # false after a step that only made choices, and left the games as they were
    _chosen: NDArray[np.bool_] | None = None  # during `_reset` or `_step`: the only games to move and to give rows for
    _is_shelved = False  # true if `_shelves` has the decisions, and `_deciding` only some of them

    def __init__(
        self, options: OptionsType, settings: BatchSettings, roles: Sequence[Role], num_seats: int, game_bytes: int = 0
    ) -> None:
        self.options, self.settings = options, settings
        self._require_room(game_bytes)
        self.num_games, self.num_seats = settings.num_games, num_seats
        self.roles = {role.name: role for role in roles}
        self._finished = np.zeros(self.num_games, bool)
        self._scores = np.zeros((self.num_games, num_seats))
        self._streams: NDArray[np.uint64] | None = seed_streams(None, self.num_games)
        self._deciding: dict[str, NDArray[Any]] | None = None
        self._shelves = Shelves(self.num_games, roles)
        self._single_actions = SingleActions()

    def seed(self, seed: int | None) -> None:
        """Give each game a new random stream from the next `reset`."""
        self._streams = seed_streams(seed, self.num_games)

    def reset(self, seed: int | None = None, games: Any = None) -> dict[str, Step]:
        """Start a new episode in every game. Without a seed, the random streams carry on.

        With `games`, a boolean for each, only those start anew and get rows. Their agents get no endings.
        """
        if (chosen := self._some(games)) is not None:
            if seed is not None:
                raise InputError("a seed is for all games at once; give either seed or games")
            return self._on_some(chosen, lambda: self._reset(None), takes_actions=False)
        if seed is not None:
            self.seed(seed)
        streams, self._streams = self._streams, None
        self._finished[:], self._scores[:], self._is_shelved = False, 0, False
        return self._await(self._reset(streams))

    def step(self, actions: Mapping[str, Any] | None = None, games: Any = None) -> dict[str, Step]:
        """Take an action for each row of the last `decisions`. A role with no rows may be left out.

        With `games`, a boolean for each, the rest stand still: they take no actions and get no rows.
        """
        if games is not None or self._is_shelved:
            return self._on_some(self._some(games), lambda: self._step(self._check(actions)))
        return self._await(self._step(self._check(actions)))

    def step_by_slot(self, actions: Mapping[str, Arrays], games: Any = None) -> dict[str, Step]:
        """`step`, given for each role an action for each slot. Those of the deciding agents are played."""

        def work() -> dict[str, Step]:
            deciding = (self._deciding or {}).items()
            return self._step(self._check({role: take(actions[role], table["slot"]) for role, table in deciding}))

        return self._on_some(self._some(games), work)

    def step_on_loan(self, actions: Mapping[str, Any]) -> dict[str, Step]:
        """`step`, for a caller that copies what it keeps: the next step may overwrite these rows."""
        return self.step(actions)

    def set_action(self, agent: str, action: Any, game: int = 0) -> None:
        """Set the action of one deciding agent, such as `snake_2`. `step` takes a role's from here, if left out."""
        name = role_of(str(agent))
        if name not in self.roles:
            raise unknown("role", name or agent, self.roles)
        if self._deciding is None:
            raise InputError("no game has started; call reset()")
        self._unshelve()
        self._single_actions.set(self.roles[name], self._deciding.get(name), agent, game, action)

    def waiting(self, role: str) -> Rows | None:
        """Rows for the agents that are neither deciding nor ended, with what they have earned so far."""
        return None

    @property
    def finished(self) -> NDArray[np.bool_]:
        """Which games ended on the last step."""
        return self._finished.copy()

    @property
    def outcome(self) -> Outcome:
        scores = self._scores
        return Outcome(scores.copy(), 1 + (scores[:, None, :] > scores[:, :, None]).sum(axis=2))

    def retirements(self, role: str) -> Rows | None:
        """Rows for the agents that acted for the last time on this step, and get their endings later."""
        return None

    def name_state(self, obs: Arrays) -> str:
        """One agent's observation, in a line."""
        return reprlib.repr([part.tolist() for part in leaves(obs)])

    def stop_restarting(self) -> None:
        """As `autoreset=False`, for a batch that is already made."""
        self.settings = self.settings.model_copy(update={"autoreset": False})

    def stop_reusing_buffers(self) -> None:
        """As `reuse_buffers=False`, for a wrapper that keeps rows from one step to the next."""
        self.settings = self.settings.model_copy(update={"reuse_buffers": False})

    def stop_drawing(self) -> None:
        """For a caller that needs few observations, and gets those from `drawn`. A batch need not heed it."""

    def drawn(self, rows: Rows) -> Rows:
        """Some of their games' latest rows, with observations and masks. Each may be drawn only once."""
        return rows

    def masked(self, rows: Rows) -> Rows:
        """As `drawn`, for a caller that needs only the masks."""
        return self.drawn(rows)

    def hand_over(self, players: Mapping[int, Any]) -> None:
        """Once only these seats live, a step may play a game to its end with these players, as the caller would."""

    def census(self, game: int = 0) -> dict[str, int]:
        """Head counts to plot over an episode, in a game where they change."""
        return {}

    def totals(self) -> NDArray[Any]:
        """[game, seat, k]: counts over each game's last finished episode, in whatever order `summarise` reads."""
        return np.zeros((self.num_games, self.num_seats, 0))

    def summarise(self, totals: NDArray[Any], games: int) -> dict[str, float]:
        """A player's statistics, from the sum of its `totals` over some games."""
        return {}

    def render(self, mode: str = "ansi", game: int = 0, names: Sequence[str] | None = None) -> Any:
        """One game as text (`ansi`) or as pixels (`rgb_array`). `names` label the seats."""
        if mode not in RENDER_MODES:
            raise unknown("render mode", mode, RENDER_MODES)
        self._require_game(game)
        if names is not None and len(names) != self.num_seats:
            raise InputError(f"got {len(names)} names for {self.num_seats} seats")
        return self._draw(game, mode, names and [*map(printable, names)])

    def render_for(self, seat: int, names: Sequence[str]) -> NDArray[np.uint8]:
        """Game 0 as pixels, without what is hidden from this seat."""
        return self.render("rgb_array", 0, names)

    def snapshot(self, game: int) -> dict[str, Any]:
        """All that is drawn of one game, as JSON data. It may have `scores` and `causes` of death, by seat."""
        if type(self)._draw is Batch._draw:
            raise InputError(f"{type(self).__name__} cannot be drawn; give it a `snapshot`")
        return {"text": self._draw(game, "ansi", None)}

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        """As text or pixels. By default, a snapshot is its `text`."""
        from games.drawing.canvas import typeset

        return str(snapshot["text"]) if mode == "ansi" else typeset(str(snapshot["text"]))

    def default_actions(self, rows: Rows) -> Arrays:
        """What an agent does when its player is late: the first allowed action, or the one nearest to 0."""
        if rows.action_mask is not None:
            return rows.action_mask.argmax(axis=1)
        return map_arrays(
            lambda part: np.full((len(rows), *part.shape), nearest_to_zero(part)), space_tree(rows.role.action_space)
        )

    def copy(self) -> Self:
        """An independent batch that carries on alike, chance included."""
        return deepcopy(self)

    __copy__ = copy

    def reconfigure(self, **changes: Any) -> None:
        """Change options from each game's next episode. Spaces stay as they are."""
        options = self.options_type.parse(self.options.given() | changes)
        if fixed := sorted(set(changes) - self.options.adjustable):
            allowed = ", ".join(sorted(self.options.adjustable)) or "no option"
            raise InputError(f"{fixed[0]} cannot change once a batch is made; {allowed} can")
        self._reconfigure(options)
        self.options = options

    def view(self, **viewing: Any) -> View:
        """These games as seen under other viewing options, those left out being the defaults."""
        wanted = self._options_with_view(viewing)
        if wanted.viewing_values() != self.options.viewing_values():
            raise InputError(f"{type(self).__name__} cannot show one player other observations than the rest")
        return OwnView(self.roles)

    @abstractmethod
    def _reset(self, streams: NDArray[np.uint64] | None) -> dict[str, Step]:
        """`streams` has a new starting value for each game's random stream, or is None to carry on."""

    @abstractmethod
    def _step(self, actions: dict[str, Arrays]) -> dict[str, Step]:
        """`actions` has passed every check, and has each role that has decisions."""

    def _draw(self, game: int, mode: str, names: Sequence[str] | None) -> Any:
        return self.draw_snapshot(self.snapshot(game), mode, names)

    def _reconfigure(self, options: OptionsType) -> None:
        """Prepare for new options, or refuse them."""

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

    def _require_game(self, game: int) -> None:
        if self._deciding is None:
            raise InputError("there is no game to show yet; call reset() first")
        if not 0 <= game < self.num_games:
            raise InputError(f"game is {game}; games are 0 to {self.num_games - 1}")

    def _chosen_games(self) -> Games:
        return np.arange(self.num_games) if self._chosen is None else self._chosen.nonzero()[0]

    def _some(self, games: Any) -> NDArray[np.bool_] | None:
        """None if it is all of them."""
        if games is None:
            return None
        chosen = np.array(games)  # a copy, since it may be one of this batch's own arrays
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_games,):
            raise InputError(f"games must be {self.num_games} booleans, but got {reprlib.repr(games)}")
        if chosen.all():
            return None
        if self._deciding is None or not self.supports_partial_step:
            raise InputError(
                "no game has started; call reset()"
                if self.supports_partial_step
                else f"{type(self).__name__} can only move all its games at once"
            )
        return chosen

    def _on_some(
        self, chosen: NDArray[np.bool_] | None, work: Callable[[], dict[str, Step]], takes_actions: bool = True
    ) -> dict[str, Step]:
        if chosen is None:
            self._unshelve()
            return self._await(work())
        games = chosen.nonzero()[0]
        if not self._is_shelved:
            self._shelves.fill(self._deciding or {})
        self._deciding, self._is_shelved = self._shelves.tables(games) if takes_actions else {}, True
        self._chosen = chosen
        try:
            steps = work()
        finally:
            self._chosen = None
        for name, (decisions, _) in steps.items():
            self._shelves.by_role[name].put(decisions, games)
        return self._await(steps)

    def _unshelve(self) -> None:
        if self._is_shelved:
            self._deciding, self._is_shelved = self._shelves.tables(np.arange(self.num_games)), False

    def _await(self, steps: dict[str, Step]) -> dict[str, Step]:
        self._deciding = deciding = {}
        for role, (decisions, _) in steps.items():
            if len(decisions.table):
                deciding[role] = decisions.table
        if self._single_actions:
            self._single_actions.clear()
        return steps

    def _check(self, actions: Any) -> dict[str, Arrays]:
        deciding = self._deciding
        if not deciding:
            raise InputError(f"{'no game has started' if deciding is None else 'every game is over'}; call reset()")
        actions = {} if actions is None else actions
        if type(actions) is not dict and not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict by role ({', '.join(deciding)}), but got {reprlib.repr(actions)}")
        if actions.keys() != deciding.keys():
            actions = self._single_actions.complete(actions, self.roles, deciding)
        checked = {}
        for role, table in deciding.items():
            checked[role] = check_actions(self.roles[role], table, actions[role])
        return checked
