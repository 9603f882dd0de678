"""The compiled bots as players."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.bots import move_at_random, move_safely_at_random
from games.battlesnake.flood import FLOOD
from games.battlesnake.state import GAME
from games.battlesnake.territory import move_for_territory
from games.randomness import STREAM, seed_streams
from multiagent_envs.envs.battlesnake.batch import Battlesnake
from multiagent_envs.rows import Rows


class Bot:
    def __init__(self, choose: Callable[..., None], batch: Battlesnake, seed: int | None) -> None:
        self._choose, self._batch = choose, batch
        # Inverted, or a bot given its batch's seed would draw the same numbers as the games.
        self._streams = (~seed_streams(seed, batch.num_games)).view(STREAM)

    def act(self, rows: Rows) -> NDArray[Any]:
        games, table = self._batch.games, self._batch.own_table(rows)
        moves = np.zeros(len(table), np.int64)
        self._choose(games, table, self._streams, moves)
        return self._batch.observer.to_actions(games, table, moves)


random_bot = partial(Bot, move_at_random)
safe_random_bot = partial(Bot, move_safely_at_random)


def territory_bot(batch: Battlesnake, seed: int | None) -> Bot:
    return Bot(partial(move_for_territory, np.zeros(1, GAME), np.zeros(1, FLOOD)), batch, seed)
