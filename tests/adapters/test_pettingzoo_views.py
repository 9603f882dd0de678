"""Whole episodes of the PettingZoo views under SuperSuit, Stable-Baselines3, TorchRL and PettingZoo's conversions."""

import numpy as np
import pytest
import supersuit
import torch
from pettingzoo.utils.conversions import aec_to_parallel
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor
from torchrl.envs import PettingZooWrapper

import multiagent_envs as mae

SNAKES = {"width": 7, "height": 7}
BOMBERS = {"size": 7, "max_steps": 30, "rewards": {"got_killed": -1}}
WORLD = {"width": 8, "height": 8, "num_hunters": 3, "num_prey": 12, "prey_birth_chance": 0.2, "max_steps": 12}
GAMES = [("battlesnake-v0", SNAKES), ("bomberman-v0", BOMBERS)]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def episode(env, seed=0):
    results, rng = [env.reset(seed=seed)], np.random.default_rng(seed)
    while env.agents:
        results.append(env.step({agent: rng.integers(env.action_space(agent).n) for agent in env.agents}))
    return [[dict(values) for values in result] for result in results]


@pytest.mark.parametrize(("name", "options"), [*GAMES, ("ecosystem-v0", WORLD)])
def test_aec_to_parallel_gives_the_parallel_view(name, options):
    converted, env = aec_to_parallel(mae.make_aec(name, **options)), mae.make_parallel(name, **options)
    for seed in range(3):
        np.testing.assert_equal(episode(converted, seed), episode(env, seed))


def test_only_the_dead_and_the_end_are_forgiven():
    env = mae.make_parallel("battlesnake-v0", **SNAKES)
    with pytest.raises(mae.InputError, match="call reset"):
        env.step({})
    everyone = dict.fromkeys(env.reset(seed=0)[0], 0)
    with pytest.raises(mae.InputError, match="'snake_9' was not asked"):
        env.step(everyone | {"snake_9": 0})
    heads = set()
    while env.agents:
        heads.add(len(env.step(everyone)[0]))
    assert len(heads) > 1
    assert env.step({}) == ({}, {}, {}, {}, {})
    with pytest.raises(mae.InputError, match="call reset"):
        env.step(everyone)


def test_a_waiting_agents_observation_is_not_the_one_that_the_caller_changed():
    env, twin = (mae.make_parallel("bomberman-v0", num_agents=2, max_steps=8) for _ in range(2))
    results, expected = env.reset(seed=0), twin.reset(seed=0)
    for _ in range(8):
        for agent, seen in results[0].items():
            seen.pop("observation")["board"][:] = 7
            results[-1][agent].clear()
        results, expected = (each.step({"agent_0": 4, "agent_1": 5}) for each in (env, twin))
        np.testing.assert_equal(results, expected)


@pytest.mark.parametrize(("name", "options"), GAMES)
def test_supersuits_frame_skip_plays_episodes_that_a_seed_repeats(name, options):
    env = supersuit.frame_skip_v0(mae.make_parallel(name, **options), (1, 3))
    for seed in range(4):
        np.testing.assert_equal(episode(env, seed), episode(env, seed))
        assert env.unwrapped.batch.finished.all()


@pytest.mark.parametrize(("name", "options"), GAMES)
def test_sb3_trains_on_whole_episodes_through_supersuit(name, options):
    env = supersuit.black_death_v3(mae.make_parallel(name, flat=True, **options))
    vector = supersuit.pettingzoo_env_to_vec_env_v1(env)
    monitor = VecMonitor(supersuit.concat_vec_envs_v1(vector, 2, base_class="stable_baselines3"))
    PPO("MlpPolicy", monitor, n_steps=64, n_epochs=1, device="cpu").learn(512)
    assert monitor.episode_count >= 16


@pytest.mark.parametrize(("name", "options"), [*GAMES, ("leduc-v0", {})])
def test_torchrl_plays_episodes_to_their_end(name, options):
    inner = (mae.make_aec if name == "leduc-v0" else mae.make_parallel)(name, **options)
    env = PettingZooWrapper(inner, use_mask=True, categorical_actions=True, done_on_any=False, seed=0)
    torch.manual_seed(0)
    best_rewards = []
    for _ in range(3):
        rollout = env.rollout(500)
        assert inner.batch.finished.all()
        assert rollout["next", "done"].flatten().tolist() == [False] * (len(rollout) - 1) + [True]
        best_rewards += [rollout["next", group, "reward"][-1].max() for group in env.group_map]
    assert name == "bomberman-v0" or max(best_rewards) > 0  # somebody wins
