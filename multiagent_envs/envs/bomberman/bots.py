"""The compiled bots as players."""

from functools import partial
from typing import Any

from games.bomberman.bots import Kind, play_as
from multiagent_envs.envs.compiled_bot import CompiledBot


class Bot(CompiledBot):
    def __init__(self, kind: Kind, batch: Any, seed: int | None) -> None:
        super().__init__(partial(play_as, kind.value), batch, seed)
        self.kind = kind


random_bot, peaceful_bot, coin_collector_bot, tactician_bot = (partial(Bot, kind) for kind in Kind)
