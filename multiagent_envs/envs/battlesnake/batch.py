from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.battlesnake import plain
from games.battlesnake.config import opening_board
from games.battlesnake.scene import Scene, snapshot_of
from games.battlesnake.state import GAME
from games.battlesnake.stepping import advance, list_rows, restart
from games.compiler.compiling import Part
from games.errors import InputError
from multiagent_envs.core.allocating import Allocator
from multiagent_envs.core.batch import BatchSettings, Step
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.battlesnake.observer import Observer
from multiagent_envs.envs.battlesnake.options import EVENTS, BattlesnakeOptions
from multiagent_envs.envs.lockstep import LockstepBatch


class Battlesnake(LockstepBatch[BattlesnakeOptions]):
    options_type = BattlesnakeOptions

    def __init__(self, options: BattlesnakeOptions, settings: BatchSettings) -> None:
        self._board = opening_board(options)
        self.observer = Observer(options, settings.num_games)
        super().__init__(options, settings, self.observer.role, GAME)
        self.observer.allocate()
        self._reward_values = np.array([options.rewards.get(event, 0.0) for event in EVENTS])

    def state(self, game: int = 0) -> dict[str, Any]:
        """A game's position, as `games.battlesnake.Game.from_state` takes it."""
        self._require_game(game)
        return plain.dump(self.games[game])

    def set_effective_map_size(self, size: int) -> None:
        """Play on a board of `size` x `size` from each game's next episode."""
        self._require_flexible_observation()
        self.reconfigure(width=size, height=size)

    def view(self, **viewing: Any) -> "_View":
        observer = Observer(self._options_with_view(viewing), self.num_games)
        observer.allocate()
        # Saved options hold no code, so the functions given to this batch advise every player.
        observer.functions = observer.functions or self.observer.functions
        self._keep_finals()
        return _View(self, observer)

    def _reconfigure(self, options: BattlesnakeOptions) -> None:
        if (options.width, options.height) != (self.options.width, self.options.height):
            self._require_flexible_observation()
        if options.num_snakes != self.options.num_snakes:
            raise InputError(f"ruleset {options.ruleset!r} would change num_snakes; set that when making the batch")
        self._board = opening_board(options)

    def _require_flexible_observation(self) -> None:
        if not (self.options.is_centred or self.options.is_padded):
            raise InputError(
                f"observation {self.options.observation!r} has the board's own size, so the board cannot change; "
                "use a centred or padded one: centred-planes, padded-planes, max-bordered-51s or max-bordered-num"
            )

    def _advance(self, part: Part, actions: NDArray[np.int64]) -> tuple[int, int]:
        centred, limit, autoreset = self.observer.centred, self.options.max_turns, self.settings.autoreset
        return advance(self.games, part, actions, centred, limit, autoreset, self._finished, self._scores)

    def _restart(self, part: Part, which: NDArray[np.bool_]) -> None:
        restart(self.games, part, which, self._board)

    def _list(self, part: Part, endings: bool, table: NDArray[Any]) -> None:
        list_rows(self.games, part, endings, self._reward_values, table)

    def _observe(self, rows: Any) -> None:
        self.observer.fill(self.games, rows.table, rows.obs, rows.action_mask)

    def drawn(self, rows: Rows) -> Rows:
        seen: Any = super().drawn(rows)
        if self.observer.functions and seen is not rows:
            self.observer.apply_functions(self.games, seen.table, seen.action_mask)
        return seen

    def _await(self, steps: dict[str, Step]) -> dict[str, Step]:
        # First, so that the batch is in order even if a user's function raises.
        super()._await(steps)
        if self.observer.functions and self.is_drawing:
            rows: Any = steps["snake"].decisions
            self.observer.apply_functions(self.games, rows.table, rows.action_mask)
        return steps

    def default_actions(self, rows: Rows) -> NDArray[Any]:
        """Straight on."""
        return self.observer.to_actions(
            self.games, rows.table, self.games["heading"][rows.game, rows.seat].astype(np.int64)
        )

    def snapshot(self, game: int) -> dict[str, Any]:
        return snapshot_of(self.games[game])

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        from games.battlesnake import picture, text

        return (text.draw_text if mode == "ansi" else picture.draw_picture)(Scene.of(snapshot, names))


class _View:
    reads_obs = False

    def __init__(self, batch: Battlesnake, observer: Observer) -> None:
        self._batch, self._observer, self.has_memory = batch, observer, not observer.uses_planes
        self.roles, self._allocate = {"snake": observer.role}, Allocator(observer.role).rows

    def observe(self, rows: Rows) -> Rows:
        observer, games, table = self._observer, self._batch.games, self._batch.own_table(rows)
        seen: Any = self._allocate(len(table))
        seen.table, located = table, self._batch.locate(table)
        observer.fill(games, located, seen.obs, seen.action_mask)
        if observer.functions:
            observer.apply_functions(games, located, seen.action_mask)
        return seen

    def to_batch_actions(self, rows: Rows, actions: NDArray[Any]) -> NDArray[Any]:
        games = self._batch.games
        return self._batch.observer.to_actions(games, rows.table, self._observer.to_moves(games, rows.table, actions))

    def from_batch_actions(self, rows: Rows, actions: NDArray[Any]) -> NDArray[Any]:
        games = self._batch.games
        return self._observer.to_actions(games, rows.table, self._batch.observer.to_moves(games, rows.table, actions))
