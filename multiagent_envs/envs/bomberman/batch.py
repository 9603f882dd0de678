"""The Bomberman batch, and its compiled bots as players."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.bomberman import plain
from games.bomberman.bots import Kind, choose
from games.bomberman.config import empty_board
from games.bomberman.global_state import state_size, write_state
from games.bomberman.observing import POINTS_A_UNIT, ObservingFunction, choose_observer
from games.bomberman.picture import describe
from games.bomberman.planes import FULL
from games.bomberman.scene import Scene, snapshot_of
from games.bomberman.state import ACTIONS, CAUSES, KILL_POINTS, MAX_AGENTS, MAX_SIZE, WAIT, fetch_ahead
from games.bomberman.stepping import RULES
from games.bomberman.text import draw_text
from games.compiler.driver import Job
from multiagent_envs.core.batch import BatchSettings
from multiagent_envs.core.compiled import CompiledBatch, ObserverView
from multiagent_envs.core.global_state import GlobalState
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.own_code import numpy_part, used_by
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.bomberman.custom import BombermanArrays, host_for, mask_observer
from multiagent_envs.envs.bomberman.options import BombermanOptions
from multiagent_envs.envs.compiled_bot import CompiledBot
from multiagent_envs.envs.custom.observers import own_observer
from multiagent_envs.envs.custom.rewards import add_rewards
from multiagent_envs.envs.scenes import DrawsScenes, Look

_COUNTS = ("collected", "destroyed", "killed", "coins", "crates", "rivals", "cause")
_ROLE: Any = {
    "role": "agent",
    "infos": dict.fromkeys(("step", "score"), np.int32) | dict.fromkeys(_COUNTS, np.int16),
    "labels": {"cause": CAUSES},
    "action_names": [*map(str.lower, ACTIONS)],
}

random_bot, peaceful_bot, coin_collector_bot, tactician_bot = (
    partial(CompiledBot, Job(choose, (kind.value,))) for kind in Kind
)


class Bomberman(DrawsScenes, CompiledBatch[BombermanOptions]):
    options_type = BombermanOptions
    _look = Look(Scene.of, draw_text, describe)

    def __init__(self, options: BombermanOptions, settings: BatchSettings) -> None:
        board, observer, actions = _template(options), _observer(options), spaces.Discrete[np.int64](len(ACTIONS))
        args = (options.terms(),)
        super().__init__(options, settings, RULES, board, observer, actions, options.num_agents, args=args, **_ROLE)
        self.teams = options.teams
        add_rewards(self.core, options.own_rewards(), BombermanArrays)

    def state(self, game: int = 0) -> dict[str, Any]:
        """Returns a game's position, as `games.bomberman.Game.state` gives it."""
        self._require_game(game)
        return plain.dump(self.games[game])

    def view(self, **viewing: Any) -> ObserverView:
        options = self._options_with_view(viewing)
        view = self._view_through(self.core, _observer(options), options)
        view.host_only = numpy_part(options.own_observation)
        return view

    def _host_only(self) -> str | None:
        return numpy_part(*used_by(self.options))

    def _global_state(self) -> GlobalState:
        space = spaces.Box(0, FULL, (state_size(self.options.size, self.num_seats),), np.uint8)
        return GlobalState.compiled(self.core, space, Job(write_state))

    def _reconfigure(self, options: BombermanOptions) -> None:
        self.core.template = _template(options)

    def default_actions(self, rows: Rows) -> NDArray[Any]:
        return np.full(len(rows), WAIT)

    def snapshot(self, game: int) -> dict[str, Any]:
        return snapshot_of(self.games[game])


def _template(options: BombermanOptions) -> NDArray[Any]:
    board = empty_board(options)
    board["settles_late"] = options.settle == "round"
    return board


def _observer(options: BombermanOptions) -> Observer:
    name, code = options.built_in_observation, options.own_observation
    sight = choose_observer(options.size, name or "none", options.window, options.mask)
    base = _built_in_observer(name, sight) if name else mask_observer(sight)
    return own_observer(base, code, options, host_for(options.size, options.window is not None)) if code else base


def _built_in_observer(name: str, sight: ObservingFunction) -> Observer:
    # One bound for every size of board, so that a policy with a window can move between them.
    most = (MAX_SIZE**2 + KILL_POINTS * MAX_AGENTS) / POINTS_A_UNIT
    board, status = spaces.Box(0, FULL, sight.board_shape, np.uint8), spaces.Box(0, most, (sight.status_size,))
    space = spaces.Dict({"board": board, "status": status})
    return Observer(name, space, sight.function, sight.arguments, prefetch=fetch_ahead, overwrites=True)
