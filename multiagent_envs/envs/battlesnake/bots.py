"""The compiled bots as players."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.bots import move_at_random, move_safely_at_random
from games.battlesnake.flood import FLOOD
from games.battlesnake.one_sided import ATTACK, FOOD, SPACE, move_for_one_thing
from games.battlesnake.state import GAME
from games.battlesnake.territory import move_for_territory
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.battlesnake.batch import Battlesnake
from multiagent_envs.envs.compiled_bot import CompiledBot


class Bot(CompiledBot):
    batch: Battlesnake

    def act(self, rows: Rows) -> NDArray[Any]:
        return self.batch.observer.to_actions(self.batch.games, rows.table, super().act(rows))


random_bot = partial(Bot, move_at_random)
safe_random_bot = partial(Bot, move_safely_at_random)


def territory_bot(batch: Battlesnake, seed: int | None) -> Bot:
    return Bot(partial(move_for_territory, np.zeros(1, GAME), np.zeros(1, FLOOD)), batch, seed)


def _one_sided_bot(aim: int, batch: Battlesnake, seed: int | None) -> Bot:
    return Bot(partial(move_for_one_thing, aim, np.zeros(1, GAME), np.zeros(1, FLOOD)), batch, seed)


eater_bot, spacer_bot, attacker_bot = (partial(_one_sided_bot, aim) for aim in (FOOD, SPACE, ATTACK))
