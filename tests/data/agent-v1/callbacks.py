"""A trained Bomberman player. It needs multiagent-envs' `games`, NumPy, Numba and pydantic."""

from pathlib import Path

from games.bomberman.exported import ExportedAgent


def setup(self):
    self.agent = ExportedAgent(Path(__file__).parent)


def act(self, game_state):
    return self.agent.act(game_state)
