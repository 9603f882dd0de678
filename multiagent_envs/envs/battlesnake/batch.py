"""The Battlesnake batch."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.battlesnake import plain
from games.battlesnake.config import opening_board
from games.battlesnake.global_state import state_size, write_state
from games.battlesnake.picture import describe
from games.battlesnake.planes import FULL
from games.battlesnake.scene import Scene, snapshot_of
from games.battlesnake.state import CAUSES
from games.battlesnake.stepping import RULES
from games.battlesnake.text import draw_text
from games.compiler.driver import Job
from games.errors import InputError
from multiagent_envs.core.batch import BatchSettings
from multiagent_envs.core.compiled import CompiledBatch
from multiagent_envs.core.global_state import GlobalState
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.own_code import numpy_part, used_by
from multiagent_envs.core.rows import Rows
from multiagent_envs.core.slots import Core
from multiagent_envs.envs.battlesnake.custom import SnakeArrays
from multiagent_envs.envs.battlesnake.options import EVENTS, BattlesnakeOptions
from multiagent_envs.envs.battlesnake.view import ROLE, SnakeView, action_names, observer_for
from multiagent_envs.envs.custom.rewards import add_rewards
from multiagent_envs.envs.scenes import DrawsScenes, Look

_INFOS = dict.fromkeys(("turn", "health", "length", "cause"), np.int32)


class Battlesnake(DrawsScenes, CompiledBatch[BattlesnakeOptions]):
    options_type = BattlesnakeOptions
    _view: SnakeView
    _look = Look(Scene.of, draw_text, describe)

    def __init__(self, options: BattlesnakeOptions, settings: BatchSettings) -> None:
        args = options.is_centred, options.max_turns, np.array([options.rewards.get(event, 0.0) for event in EVENTS])
        role: Any = {"role": ROLE, "infos": _INFOS, "labels": {"cause": CAUSES}, "action_names": action_names(options)}
        board, observer, moves = opening_board(options), observer_for(options), spaces.Discrete[np.int64](4)
        super().__init__(options, settings, RULES, board[:1], observer, moves, options.num_snakes, args=args, **role)
        self.core.template, self.teams = board, options.teams  # with `mix`, there is a board for each entry
        add_rewards(self.core, options.own_rewards(), SnakeArrays)
        self._first_size = int(board["width"].max()), int(board["height"].max())
        if not options.is_centred:  # a saved state's board must fit the picture
            self.core.fixed_options |= {"picture": options.picture_size, "is_padded": options.is_padded}

    def state(self, game: int = 0) -> dict[str, Any]:
        """Returns a game's position, as `games.battlesnake.Game.from_state` takes it."""
        self._require_game(game)
        return plain.dump(self.games[game])

    def set_effective_map_size(self, size: int) -> None:
        """Plays on a board of `size` x `size` from each game's next episode."""
        self._require_flexible_observation()
        self.reconfigure(width=size, height=size)

    def view(self, **viewing: Any) -> SnakeView:
        options = self._options_with_view(viewing)
        return self._view_through(self.core, observer_for(options), options)

    def to_actions(self, rows: Rows, moves: NDArray[Any]) -> NDArray[Any]:
        """Turns moves on the board into this batch's actions."""
        return self._view.convert(rows, moves, False, self.options.is_centred)

    def to_moves(self, rows: Rows, actions: NDArray[Any]) -> NDArray[Any]:
        return self._view.convert(rows, actions, self.options.is_centred, False)

    def default_actions(self, rows: Rows) -> NDArray[Any]:
        """A late snake goes straight on."""
        return self.to_actions(rows, self.games["heading"][rows.game, rows.seat].astype(np.int64))

    def _view_through(self, core: Core, observer: Observer, options: BattlesnakeOptions) -> SnakeView:
        return SnakeView(core, observer, options, self.options)

    def _host_only(self) -> str | None:
        return self._view.host_only or numpy_part(*used_by(self.options))

    def _global_state(self) -> GlobalState:
        size = width, height = self._first_size
        if self.core.template["width"].max() > width or self.core.template["height"].max() > height:
            raise InputError(f"the global state has room for {width} x {height}, so the board cannot outgrow that")
        space = spaces.Box(0, FULL, (state_size(*size, self.num_seats),), np.uint8)
        return GlobalState.compiled(self.core, space, Job(write_state, size))

    def _reconfigure(self, options: BattlesnakeOptions) -> None:
        if (options.width, options.height) != (self.options.width, self.options.height):
            self._require_flexible_observation()
        if options.num_snakes != self.options.num_snakes:
            raise InputError("this ruleset or map would change num_snakes; set that when making the batch")
        self.core.template = opening_board(options)

    def _require_flexible_observation(self) -> None:
        if not (self.options.is_centred or self.options.is_padded):
            raise InputError(
                f"observation {self.options.observation!r} has the board's own size, so the board cannot change; "
                "use a centred or padded one: centred-planes, padded-planes, max-bordered-51s or max-bordered-num"
            )

    def snapshot(self, game: int) -> dict[str, Any]:
        return snapshot_of(self.games[game])
