"""The environments of RLlib's runners play different games, and a seed repeats them."""

import pytest
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

import multiagent_envs as mae


def openings(name, env_config, seed=None, checks=True):
    """The first two boards of three environments, in each of two runners."""
    mae.register_envs()
    options = {"flat": True, "width": 9, "height": 12}  # a square board has too few openings to tell games apart
    config = PPOConfig().environment(name, env_config=options | env_config, disable_env_checking=not checks)
    config.multi_agent(policies={"snake"}, policy_mapping_fn=lambda *_, **__: "snake").debugging(seed=seed)
    config.env_runners(num_envs_per_env_runner=3).rl_module(model_config={"fcnet_hiddens": [4]})
    boards = []
    for index in (1, 2):
        runner = MultiAgentEnvRunner(config, worker_index=index)
        for _ in range(2):
            episodes = runner.sample(num_timesteps=3, force_reset=True, explore=False)
            boards += [episode.get_observations(0)["snake_0"].tobytes() for episode in episodes]
    return boards


@pytest.mark.parametrize("name", ["battlesnake-v0", "multiagent_envs:battlesnake-v0"])
@pytest.mark.parametrize("checks", [True, False])
def test_a_seed_in_the_env_config_repeats_different_games(name, checks):
    five, again, six = (openings(name, {"seed": seed}, checks=checks) for seed in (5, 5, 6))
    assert five[:3] + five[6:9] == again[:3] + again[6:9]  # later boards depend on the unseeded network's moves
    assert len({*five, *six}) == 24


def test_unseeded_runners_do_not_all_carry_on_from_the_seed_of_rllibs_check():
    assert len({*openings("battlesnake-v0", {}), *openings("battlesnake-v0", {})}) == 24


def test_rllibs_own_seed_repeats_different_games():
    boards = openings("battlesnake-v0", {}, seed=1)
    assert boards == openings("battlesnake-v0", {}, seed=1) != openings("battlesnake-v0", {"seed": 2}, seed=1)
    assert len(set(boards)) == 12
