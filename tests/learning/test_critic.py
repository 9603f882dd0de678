import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv

import multiagent_envs as mae

pytestmark = pytest.mark.usefixtures("ray_started")


class Harvest(ParallelEnv):
    """Two team-mates each name the cell that they see lit. Their shared pay depends far more on unseen weather."""

    possible_agents = ["farmer_0", "farmer_1"]
    state_space = spaces.Box(-1, 1, (1,))

    def __init__(self, storms=True):
        self.storms = storms

    def observation_space(self, agent):
        return spaces.Box(0, 1, (8,))

    def action_space(self, agent):
        return spaces.Discrete(8)

    def state(self):
        return np.float32([self.weather])

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.agents, self.weather = self.possible_agents, self.rng.choice([-1, 1])
        self.lit = dict(zip(self.agents, self.rng.integers(8, size=2), strict=True))
        return {agent: np.eye(8, dtype=np.float32)[cell] for agent, cell in self.lit.items()}, {}

    def step(self, actions):
        pay = sum(actions[agent] == cell for agent, cell in self.lit.items()) / 20 + self.weather * self.storms
        self.agents = []
        return {}, dict.fromkeys(self.lit, pay), dict.fromkeys(self.lit, True), {}, {}


def test_a_global_critic_learns_a_team_game_that_a_local_one_cannot(tmp_path):
    mae.register_foreign("harvest-v0", Harvest)
    small = {"hidden": 32, "lr": 0.01, "num_games": 128, "batch_size": 256, "minibatch_size": 128, "entropy": 0}
    right = {}
    for critic in ("local", "global"):
        mae.train("harvest-v0", tmp_path / critic, critic=critic, steps=16_000, evaluation_games=2, seed=0, **small)
        report = mae.evaluate("harvest-v0", [tmp_path / critic], 400, config={"storms": False})
        right[critic] = 10 * report.players[0].mean_score
    assert right["global"] > 0.95
    assert right["local"] < 0.7


@pytest.mark.parametrize("network", ["mlp", "lstm"])
def test_it_trains_with_opponents_and_a_league_and_resumes(network, tmp_path):
    small = {"hidden": 16, "num_games": 32, "batch_size": 1024, "evaluation_games": 2, "max_turns": 9}
    league = {"opponents": {"self": 1, "league": 1, "safe_random": 1}, "snapshot_every": 2}
    mae.train("battlesnake-v0", tmp_path, critic="global", network=network, steps=4000, **small, **league)
    before = mae.load_policy(tmp_path).networks["snake"][0].action.weight
    mae.train("battlesnake-v0", tmp_path, resume=True, steps=8000)
    assert not mae.load_policy(tmp_path).networks["snake"][0].action.weight.equal(before)
