from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from games.bomberman import plain
from games.bomberman.bots import play_out
from games.bomberman.config import empty_board
from games.bomberman.observing import FULL, NUM_ACTIONS, POINTS_A_UNIT
from games.bomberman.scene import Scene, snapshot_of
from games.bomberman.sight import Sight
from games.bomberman.state import ACTIONS, CAUSES, GAME, KILL_POINTS, MAX_AGENTS, MAX_SIZE, WAIT
from games.bomberman.stepping import DECISIONS, ENDINGS, RETIREMENTS, WAITING, advance, list_rows, restart
from games.compiler.compiling import Part
from multiagent_envs.core.allocating import Allocator, blank_table
from multiagent_envs.core.batch import BatchSettings
from multiagent_envs.core.rows import Role, Rows
from multiagent_envs.core.views import OwnView
from multiagent_envs.envs.bomberman.bots import Bot
from multiagent_envs.envs.bomberman.options import BombermanOptions
from multiagent_envs.envs.lockstep import LockstepBatch

ROLE = "agent"
_INFOS = dict.fromkeys(("step", "score"), np.int32) | dict.fromkeys(
    ("collected", "destroyed", "killed", "coins", "crates", "rivals", "cause"), np.int16
)


class Bomberman(LockstepBatch[BombermanOptions]):
    options_type = BombermanOptions
    _stand_ins: Any = None  # the seats as bits, and a kind of bot and its streams for each

    def __init__(self, options: BombermanOptions, settings: BatchSettings) -> None:
        self._sight, self._terms = Sight(options, options.size), options.terms()
        super().__init__(options, settings, _role(options, self._sight), GAME)
        self._reconfigure(options)

    def state(self, game: int = 0) -> dict[str, Any]:
        """A game's position, as `games.bomberman.Game.state` gives it."""
        self._require_game(game)
        return plain.dump(self.games[game])

    def view(self, **viewing: Any) -> "_View":
        self._keep_finals()
        return _View(self, self._options_with_view(viewing))

    def hand_over(self, players: Mapping[int, Any]) -> None:
        self._stand_ins, are_bots = None, all(type(each) is Bot and each.batch is self for each in players.values())
        if players and are_bots and self.options.settle == "round" and not self.settings.autoreset:
            bots = [players.get(seat, next(iter(players.values()))) for seat in range(MAX_AGENTS)]
            seats = sum(1 << seat for seat in players)
            self._stand_ins = seats, tuple(bot.kind.value for bot in bots), tuple(bot.streams for bot in bots)

    def retirements(self, role: str) -> Rows:
        return self._rows_for(RETIREMENTS, self._stepped)

    def waiting(self, role: str) -> Rows:
        return self._rows_for(WAITING, self._all_parts)

    def _rows_for(self, purpose: int, parts: list[Part]) -> Rows:
        table, count = blank_table(self._role.row_type, sum(map(len, parts)) * self.num_seats), 0
        for part in parts:
            count += list_rows(self.games, part, purpose, self._terms, self._finished, table[count:])
        return self.drawn(Rows(self._role, table[:count], None, None))

    def _reconfigure(self, options: BombermanOptions) -> None:
        self._board, self._stock = empty_board(options), options.stock

    def _advance(self, part: Part, actions: NDArray[np.int64]) -> tuple[int, int]:
        games, terms, finished, scores = self.games, self._terms, self._finished, self._scores
        decisions, endings = advance(games, part, actions, terms, self.settings.autoreset, finished, scores)
        if self._stand_ins is None:
            return decisions, endings
        seats, kinds, streams = self._stand_ins
        spared, brought = play_out(games, part, seats, kinds, streams, terms, finished, scores)
        return decisions - spared, endings + brought

    def _restart(self, part: Part, which: NDArray[np.bool_]) -> None:
        restart(self.games, part, which, self._board, *self._stock)

    def _list(self, part: Part, endings: bool, table: NDArray[Any]) -> None:
        list_rows(self.games, part, ENDINGS if endings else DECISIONS, self._terms, self._finished, table)

    def _observe(self, rows: Any) -> None:
        self._sight.fill(self.games, rows.table, rows.obs, rows.action_mask)

    def default_actions(self, rows: Rows) -> NDArray[Any]:
        return np.full(len(rows), WAIT)

    def snapshot(self, game: int) -> dict[str, Any]:
        return snapshot_of(self.games[game])

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        from games.bomberman import picture, text

        return (text.draw_text if mode == "ansi" else picture.draw_picture)(Scene.of(snapshot, names))


def _role(options: BombermanOptions, sight: Sight) -> Role:
    # One bound for every size of board, so that a policy with a window can move between them.
    most = (MAX_SIZE**2 + KILL_POINTS * MAX_AGENTS) / POINTS_A_UNIT
    board = spaces.Box(0, FULL, sight.board_shape, np.uint8)
    status = spaces.Box(0, most, (sight.status_size,))
    seen, seats = spaces.Dict({"board": board, "status": status}), options.num_agents
    return Role(
        ROLE,
        seen,
        spaces.Discrete(NUM_ACTIONS),
        seats,
        seats,
        _INFOS,
        {"cause": CAUSES},
        action_names=[*map(str.lower, ACTIONS)],
    )


class _View(OwnView):
    reads_obs = False

    def __init__(self, batch: Bomberman, options: BombermanOptions) -> None:
        self._batch, self._sight = batch, Sight(options, options.size)
        super().__init__({ROLE: _role(options, self._sight)})
        self._allocate = Allocator(self.roles[ROLE]).rows

    def observe(self, rows: Rows) -> Rows:
        seen: Any = self._allocate(len(rows))
        seen.table = self._batch.own_table(rows)
        self._sight.fill(self._batch.games, self._batch.locate(seen.table), seen.obs, seen.action_mask)
        return seen

    def masks(self, rows: Rows) -> NDArray[np.bool_]:
        batch, masks = self._batch, np.empty((len(rows), NUM_ACTIONS), bool)
        self._sight.fill_masks(batch.games, batch.locate(batch.own_table(rows)), masks)
        return masks
