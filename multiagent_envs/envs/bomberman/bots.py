"""The compiled bots as players."""

from functools import partial

from games.bomberman.bots import play_at_random, play_for_coins, play_peacefully
from games.bomberman.tactician import play_tactically
from multiagent_envs.envs.compiled_bot import CompiledBot

random_bot = partial(CompiledBot, play_at_random)
peaceful_bot = partial(CompiledBot, play_peacefully)
coin_collector_bot = partial(CompiledBot, play_for_coins)
tactician_bot = partial(CompiledBot, play_tactically)
