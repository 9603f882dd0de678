"""The compiled bots as players."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.battlesnake.bots import move_at_random, move_safely_at_random
from games.battlesnake.flood import FLOOD
from games.battlesnake.one_sided import ATTACK, FOOD, SPACE, move_for_one_thing
from games.battlesnake.state import GAME
from games.battlesnake.territory import move_for_territory
from games.compiler.driver import Job, Workspace
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.battlesnake.batch import Battlesnake
from multiagent_envs.envs.battlesnake.view import action_map
from multiagent_envs.envs.compiled_bot import CompiledBot


class Bot(CompiledBot):
    """It chooses a move on the board, which the batch may number in its own way."""

    def __init__(self, job: Job, batch: Battlesnake, seed: int | None) -> None:
        super().__init__(job, batch, seed)
        self.action_map = action_map(False, batch.options.is_centred)

    def act(self, rows: Rows) -> NDArray[Any]:
        return self.batch.to_actions(rows, super().act(rows))


def _trial_records() -> tuple[NDArray[Any], ...]:
    return np.zeros(1, GAME), np.zeros(1, FLOOD)


def _bot_with_trials(choose: Callable[..., int], args: tuple[int, ...], batch: Battlesnake, seed: int | None) -> Bot:
    return Bot(Job(choose, args, Workspace(_trial_records)), batch, seed)


random_bot = partial(Bot, Job(move_at_random))
safe_random_bot = partial(Bot, Job(move_safely_at_random))
territory_bot = partial(_bot_with_trials, move_for_territory, ())
eater_bot, spacer_bot, attacker_bot = (
    partial(_bot_with_trials, move_for_one_thing, (aim,)) for aim in (FOOD, SPACE, ATTACK)
)
