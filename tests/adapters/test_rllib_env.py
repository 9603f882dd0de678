"""`mae.make`: the dict view."""

import pickle

import gymnasium
import numpy as np
import pytest
from playing import VARIANTS
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

import multiagent_envs as mae


def act(env, obs, ended=()):
    return {agent: env.get_action_space(agent).sample() for agent in obs if agent not in ended}


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_episodes_keep_rllibs_rules(name, options, flat):
    env = mae.make(name, flat=flat, **options)
    assert isinstance(env, MultiAgentEnv)
    check_multiagent_environments(env)
    for seed in range(6):
        obs, _ = env.reset(seed=seed)
        for index, space in enumerate(env.action_spaces.values()):
            space.seed(seed + index)
        living, ended, terminated, truncated = set(obs), set(), {"__all__": False}, {"__all__": False}
        while not (terminated["__all__"] or truncated["__all__"]):
            obs, rewards, terminated, truncated, infos = env.step(act(env, obs, ended))
            assert obs.keys() == rewards.keys() == infos.keys() == terminated.keys() - {"__all__"}
            assert all(env.get_observation_space(agent).contains(value) for agent, value in obs.items())
            assert not ended & obs.keys()
            assert not any(truncated[agent] for agent in obs)
            living |= obs.keys()
            assert set(env.agents) == living
            ended |= {agent for agent in obs if terminated[agent]}
            living -= ended
        assert terminated["__all__"] == (not living) != truncated["__all__"]
        assert living <= obs.keys()
        with pytest.raises(mae.InputError, match="reset"):
            env.step(act(env, obs))


def test_it_shows_what_the_batch_shows():
    env = mae.make("battlesnake-v0")
    flat = mae.make("battlesnake-v0", flat=True)
    batch = mae.make_batch("battlesnake-v0", 1)
    (obs, infos) = env.reset(seed=4)
    (vectors, _) = flat.reset(seed=4)
    rows = batch.reset(seed=4)["snake"].decisions
    np.testing.assert_array_equal(obs["snake_2"]["state"], rows.obs[2])
    np.testing.assert_allclose(vectors["snake_2"], [*rows.obs[2].ravel() / 255, *rows.action_mask[2]], rtol=1e-6)
    assert infos["snake_2"] == {"turn": 0, "health": 100, "length": 3, "cause": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"snake_2": 7}, "snake_2 chose 7"),
        ({"snake_2": np.array([1, 2])}, r"snake_2 chose \[1, 2\]"),
        ({"snake_9": 0}, "'snake_9' was not asked to act"),
        ({"snake_1": ...}, "snake_1 must act"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(change, message):
    env = mae.make("battlesnake-v0")
    good = dict.fromkeys(env.reset(seed=0)[0], 0)
    before = env.state()
    with pytest.raises(mae.InputError, match=message):
        env.step({agent: action for agent, action in (good | change).items() if action is not ...})
    assert env.state() == before
    assert env.step(good)[4]["snake_0"]["turn"] == 1


def test_it_renders_pickles_and_changes_size():
    env = gymnasium.make("multiagent_envs:battlesnake-v0", render_mode="rgb_array", observation="padded-planes")
    env.set_effective_map_size(7)
    env.reset(seed=0)
    assert env.render().shape == (480, 720, 3)
    text = pickle.loads(pickle.dumps(mae.make("battlesnake-v0", seed=0, width=7, height=7)))
    text.reset()
    assert text.render() == env.render("ansi")
    assert len(text.render().splitlines()) == 1 + 7 + 4


@pytest.mark.parametrize("name", ["hunter-prey-v0", "ecosystem-v0"])
def test_a_crowds_observations_are_the_callers_and_a_copy_of_its_game_carries_on_alike(name):
    def play(env, obs, ended):
        results = []
        for _ in range(12):
            obs, _, ended, _, _ = result = env.step({agent: 1 for agent in obs if not ended.get(agent)})
            results.append((result, pickle.loads(pickle.dumps(result))))
        return map(list, zip(*results, strict=True))

    env = mae.make(name, seed=0, prey_max_age=8, prey_birth_chance=0.3, ends_without="both")
    kept, as_made = play(env, env.reset()[0], {})
    np.testing.assert_equal(kept, as_made)
    twin, (obs, _, ended, _, _) = pickle.loads(pickle.dumps(env)), kept[-1]
    np.testing.assert_equal([*play(twin, obs, ended)], [*play(env, obs, ended)])
