"""From requests to moves, through the same kernels and players as in training."""

import logging
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from games.battlesnake.state import MAX_SNAKES, States
from games.errors import InputError
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.battlesnake.searching import Search, SearchingPlayer
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.loading import LoadedPlayer

ENV, STAND_IN = "battlesnake-v0", "territory"
MAX_GAMES, MAX_BOARDS = 512, 8  # the least recent are forgotten, so that memory is bounded when `/end` never comes
Key = tuple[str, str]  # a game's id and a snake's
_log = logging.getLogger(__name__)


class Turn(NamedTuple):
    """A request that has passed every check."""

    key: Key
    size: tuple[int, int]
    seats: list[str]
    record: States


class _Board:
    """A batch for one size of board, in which each snake that is served has a game of its own."""

    def __init__(self, loaded: LoadedPlayer, width: int, height: int) -> None:
        starts = [divmod(cell, height) for cell in range(min(MAX_SNAKES, width * height))]
        self.batch: Any = lookup(ENV).make_batch(
            MAX_GAMES,
            0,
            width=width,
            height=height,
            num_snakes=len(starts),
            map={"starts": starts},
            observation="centred-planes",
            window=3,
        )
        self.batch.reset()
        self.places: OrderedDict[Key, tuple[int, list[str]]] = OrderedDict()
        self._free = list(range(MAX_GAMES))
        try:
            self.player = loaded.seat_at(self.batch, 0)
        except InputError as error:
            _log.warning(
                "The %s bot plays on the %d x %d board, since %s cannot: %s",
                STAND_IN,
                width,
                height,
                loaded.name,
                error,
            )
            self.player = lookup(ENV).make_bot(STAND_IN, self.batch, 0)

    def forget(self, key: Key) -> None:
        if key in self.places:
            self._free.append(self.places.pop(key)[0])

    def moves(self, turns: Sequence[Turn]) -> Sequence[int | Search]:
        role = self.batch.roles["snake"]
        table = np.zeros(len(turns), role.row_type)
        table["first"] = [self.places.get(turn.key, (0, None))[1] != turn.seats for turn in turns]
        games, seats = np.array([self._seat(turn) for turn in turns]).T
        self.batch.games.view(np.uint8).reshape(len(self.batch.games), -1)[games] = [
            turn.record.view(np.uint8) for turn in turns
        ]
        table["game"], table["agent"], table["seat"], table["slot"] = games, seats, seats, games * role.slots + seats
        table["turn"] = self.batch.games["turn"][games]
        table["first"] |= table["turn"] == 0
        table["health"], table["length"] = (self.batch.games[name][games, seats] for name in ("health", "length"))
        rows = Rows(role, table, None, None)
        rows = self.batch.observe(rows) if self.player.reads_obs else rows
        if isinstance(self.player, SearchingPlayer):
            return self.player.prepare(rows)
        return self.batch.to_moves(rows, np.asarray(self.player.act(rows))).tolist()

    def _seat(self, turn: Turn) -> tuple[int, int]:
        if turn.key not in self.places and not self._free:
            self.forget(next(iter(self.places)))
        game = self.places.pop(turn.key)[0] if turn.key in self.places else self._free.pop()
        self.places[turn.key] = game, turn.seats
        return game, turn.seats.index(turn.key[1])


class Mover:
    def __init__(self, loaded: LoadedPlayer) -> None:
        self._loaded, self.boards = loaded, OrderedDict[tuple[int, int], _Board]()

    def check(self, request: api.Request) -> Turn:
        """A snake keeps the seat that it had when its game was first seen."""
        key = (request["game"]["id"], request["you"]["id"])
        size = (request["board"]["width"], request["board"]["height"])
        snakes = api.snakes_of(request)
        known = self.boards[size].places.get(key) if size in self.boards else None
        seats = known[1] if known and snakes.keys() <= set(known[1]) else list(snakes)
        return Turn(key, size, seats, api.record_of(request, snakes, seats))

    def moves(self, turns: Sequence[Turn]) -> list[Any]:
        """For each turn its move, or a search that will give it. At most `MAX_GAMES`, each of another snake."""
        by_size, moves = defaultdict[Any, list[Any]](list), dict[Any, Any]()
        for place, turn in enumerate(turns):
            by_size[turn.size].append(place)
        for size, places in by_size.items():
            moves.update(zip(places, self.board(size).moves([turns[place] for place in places]), strict=True))
        return [moves[place] for place in range(len(turns))]

    def forget(self, key: Key) -> None:
        for board in self.boards.values():
            board.forget(key)

    def board(self, size: tuple[int, int]) -> _Board:
        self.boards[size] = self.boards.pop(size) if size in self.boards else _Board(self._loaded, *size)
        if len(self.boards) > MAX_BOARDS:
            self.boards.popitem(last=False)
        return self.boards[size]
