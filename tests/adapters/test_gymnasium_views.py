"""The Gymnasium views, held against Gymnasium's own vectors and against Stable-Baselines3."""

import copy
import pickle
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics
from stable_baselines3 import PPO
from stable_baselines3.common.preprocessing import is_image_space_channels_first, preprocess_obs

import multiagent_envs as mae
from multiagent_envs.core.rows import leaves, space_tree, take
from multiagent_envs.wrappers import FrameSkip

SNAKES = {"width": 7, "height": 7}
BOMBERS = {"size": 7, "max_steps": 12}


def moves(env):
    return env.unwrapped.action_masks().argmax(axis=-1)


def assert_same_results(ours, theirs):
    np.testing.assert_equal(ours[:-1], theirs[:-1])
    assert ours[-1].keys() == theirs[-1].keys()
    for name in (name for name in ours[-1] if not name.startswith("_")):
        np.testing.assert_equal(told := ours[-1][f"_{name}"], theirs[-1][f"_{name}"])
        np.testing.assert_equal(ours[-1][name][told], theirs[-1][name][told])


@pytest.mark.parametrize(("name", "options"), [("battlesnake-v0", SNAKES), ("bomberman-v0", BOMBERS), ("leduc-v0", {})])
def test_with_a_list_of_seeds_a_vector_is_gymnasiums_vector_of_single_envs(name, options):
    ours = mae.make_vector(name, 3, seat=1, render_mode="ansi", **options)
    theirs = SyncVectorEnv([lambda: mae.make_single(name, seat=1, render_mode="ansi", **options)] * 3)
    assert_same_results(ours.reset(seed=[4, 9, 4]), theirs.reset(seed=[4, 9, 4]))
    for step in range(40):
        assert_same_results(ours.step(actions := moves(ours)), theirs.step(actions))
        if step % 7 == 0:
            mask, seed = np.arange(3) != step % 3, [None, step, None]
            assert_same_results(*(env.reset(seed=seed, options={"reset_mask": mask}) for env in (ours, theirs)))
    assert ours.render() == theirs.render()
    np.testing.assert_equal(ours.reset(seed=1), mae.make_vector(name, 3, seat=1, **options).reset(seed=1))


@pytest.mark.parametrize(("name", "clock"), [("battlesnake-v0", "turn"), ("bomberman-options-v0", "step")])
def test_a_reset_mask_restarts_only_its_games(name, clock):
    env, twin = (mae.make_vector(name, 3, seed=0) for _ in range(2))
    for each in (env, twin):
        each.reset()
        before, *_, told = each.step(moves(each))
    obs, infos = env.reset(options={"reset_mask": np.array([False, True, False])})
    assert infos[f"_{clock}"].tolist() == [False, True, False]
    assert infos[clock][1] == 0 < told[clock][1]
    np.testing.assert_equal(take(obs, [0, 2]), take(before, [0, 2]))
    for _ in range(10):
        results = [take(each.step(moves(each))[:4], [0, 2]) for each in (env, twin)]
        np.testing.assert_equal(*results)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"reset_mask": [1, 0]}}, "must be 2 booleans"),
        ({"options": {"reset_mask": [True, False]}, "seed": 1}, "list of seeds"),
        ({"seed": [1, 2, 3]}, "3 seeds for 2 games"),
    ],
)
def test_a_bad_reset_is_named_and_changes_nothing(arguments, message):
    env, twin = (mae.make_vector("battlesnake-v0", 2) for _ in range(2))
    np.testing.assert_equal(env.reset(seed=0), twin.reset(seed=0))
    with pytest.raises(mae.InputError, match=message):
        env.reset(**arguments)
    np.testing.assert_equal(env.step(moves(env)), twin.step(moves(twin)))


def test_a_vector_that_has_not_started_asks_for_a_reset():
    env = mae.make_vector("kuhn-v0", 2)
    for call in (env.action_masks, lambda: env.step([0, 0]), lambda: env.reset(options={"reset_mask": [True, False]})):
        with pytest.raises(mae.InputError, match="call reset"):
            call()


def test_gymnasiums_vector_wrappers_count_the_episodes():
    env = DictInfoToList(RecordEpisodeStatistics(gymnasium.make_vec("multiagent_envs/leduc-v0", 4)))
    env.reset(seed=0)
    for _ in range(20):
        _, rewards, terminated, _, infos = env.step(moves(env))
        assert [info["episode"]["r"] for info in infos if "episode" in info] == rewards[terminated].tolist()
    assert env.env.episode_count > 10


@pytest.mark.parametrize("make", [mae.make_single, lambda name, **mode: mae.make_vector(name, 1, **mode)])
def test_human_mode_prints_on_each_reset_and_step(make, capsys):
    env = make("battlesnake-v0", render_mode="human")
    env.reset(seed=0)
    first = capsys.readouterr().out
    env.step(moves(env))
    assert "" != first != capsys.readouterr().out != ""


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make("multiagent_envs/battlesnake-v0", opponents=["baseline", "territory", "random"]),
        lambda: mae.make_single(FrameSkip(mae.make_batch("battlesnake-v0", 1), 1), "random"),
        lambda: mae.make_vector("bomberman-options-v0", 2, "coin_collector", **BOMBERS),
    ],
)
def test_a_copy_made_in_an_episode_carries_on_alike(make, duplicate):
    env = make()
    env.reset(seed=2)
    env.step(moves(env))
    twin = duplicate(env)
    for _ in range(3):
        np.testing.assert_equal(env.step(moves(env)), twin.step(moves(twin)))
    np.testing.assert_equal(env.reset(seed=3), twin.reset(seed=3))


def test_results_are_the_callers():
    env, twin = (mae.make_vector("battlesnake-v0", 2) for _ in range(2))
    results, expected = env.reset(seed=0), twin.reset(seed=0)
    for _ in range(20):
        np.testing.assert_equal(results, expected)
        for array in leaves(results):
            array[:] = 1
        results, expected = env.step(moves(env)), twin.step(moves(twin))


@pytest.mark.parametrize(("width", "height"), [(7, 7), (7, 9), (11, 11)])
def test_sb3s_network_gets_the_planes_as_they_are(width, height):
    env = mae.make_single("battlesnake-v0", width=width, height=height)
    model = PPO("MlpPolicy", env, device="cpu")
    assert model.observation_space.shape == (8, height, width)
    obs, _ = env.reset(seed=0)
    model.env.seed(0)
    np.testing.assert_equal(model.env.reset()[0], obs)
    seen = preprocess_obs(model.policy.obs_to_tensor(obs)[0], model.observation_space)
    np.testing.assert_allclose(seen[0], obs / 255, rtol=1e-6)


def test_sb3_tells_planes_from_windows_that_are_channels_last():
    planes = mae.make_single("bomberman-v0", window=5).observation_space["board"]
    assert is_image_space_channels_first(pickle.loads(pickle.dumps(planes)))
    assert is_image_space_channels_first(
        mae.make_parallel("battlesnake-v0", **SNAKES).observation_space("snake_0")["observation"]
    )
    windows = space_tree(mae.make_single("ecosystem-v0").observation_space)
    assert not any(is_image_space_channels_first(s) for s in leaves(windows) if len(s.shape) == 3)


@pytest.mark.parametrize(("name", "seat", "options"), [("bomberman-v0", 1, {"max_steps": 40}), ("leduc-v0", 1, {})])
def test_a_bot_that_plays_on_alone_gives_the_same_games(name, seat, options):
    def through_python(batch, seed):
        return SimpleNamespace(act=mae.make_player("random", batch, seed).act)

    alone, stepped = (
        mae.make_vector(name, 5, opponents=bot, seat=seat, **options) for bot in ("random", through_python)
    )
    (_, infos), _, endings, rng = alone.reset(seed=1), stepped.reset(seed=1), 0, np.random.default_rng(0)
    for _ in range(60):
        actions = (rng.random(infos["action_mask"].shape) + infos["action_mask"]).argmax(1)
        results = alone.step(actions)
        np.testing.assert_equal(results, stepped.step(actions))
        infos, endings = results[4], endings + results[2].sum()
    assert endings > 5
