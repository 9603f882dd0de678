"""The compiled bots as players."""

from functools import partial

import numpy as np

from games.bomberman.bots import play_at_random, play_for_coins, play_peacefully
from games.bomberman.state import GAME
from games.bomberman.tactician import play_tactically
from multiagent_envs.envs.bomberman.batch import Bomberman
from multiagent_envs.envs.compiled_bot import CompiledBot

random_bot = partial(CompiledBot, play_at_random)
peaceful_bot = partial(CompiledBot, play_peacefully)
coin_collector_bot = partial(CompiledBot, play_for_coins)


def tactician_bot(batch: Bomberman, seed: int | None) -> CompiledBot:
    return CompiledBot(partial(play_tactically, np.zeros(1, GAME)), batch, seed)
