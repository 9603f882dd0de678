"""PettingZoo, Gymnasium, and the trainers that stand on them."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo
from pettingzoo.classic.rps import rps
from pettingzoo.classic.tictactoe import tictactoe
from playing import contents, play

import multiagent_envs as mae
from multiagent_envs.core.rows import take
from multiagent_envs.learning.policy import Policy
from multiagent_envs.wrappers import FrameStack
from multiagent_envs.wrappers.mapping import RowWrapper

WORLD = {"width": 8, "height": 8, "num_hunters": 3, "num_prey": 12, "prey_birth_chance": 0.2, "max_steps": 12}
NAMES = {name: {} for name in ("battlesnake-v0", "bomberman-v0", "oshi-zumo-v0", "loss-game-v0")}
NAMES |= dict.fromkeys(("hunter-prey-v0", "hunters-v0", "ecosystem-v0"), WORLD)
POKER, OPTIONS = {"kuhn-v0": {}, "leduc-v0": {}}, {"bomberman-options-v0": {"size": 7, "max_steps": 30}}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("name", "options"), NAMES.items())
def test_pettingzoos_own_tests_pass_in_parallel(name, options, capsys):
    zoo.parallel_api_test(mae.make_parallel(name, **options), num_cycles=200)
    zoo.parallel_seed_test(lambda: mae.make_parallel(name, **options), num_cycles=50)
    assert "Passed" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "options"), (NAMES | POKER).items())
def test_pettingzoos_own_tests_pass_in_turns(name, options, capsys):
    zoo.api_test(mae.make_aec(name, **options), num_cycles=60)
    zoo.seed_test(lambda: mae.make_aec(name, **options), num_cycles=50)
    zoo.render_test(lambda **mode: mae.make_aec(name, **options, **mode))
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "options"), (NAMES | POKER | OPTIONS).items())
def test_gymnasiums_own_check_passes(name, options):
    env = gymnasium.make(f"multiagent_envs/{name}", **options).unwrapped
    check_env(env)
    assert env.spec.id == f"multiagent_envs/{name}"


def first_allowed(mask):
    return int(np.argmax(mask))


class FirstAllowed:
    def __init__(self, batch, seed):
        pass

    def act(self, rows):
        return rows.action_mask.argmax(axis=1)


def batch_returns(name, options, episodes):
    """Those of game 0, by episode and agent, when everyone plays its first allowed action."""
    batch, returns = mae.make_batch(name, 1, 3, autoreset=False, **options), []
    for _ in range(episodes):
        steps, paid = batch.reset(), {}
        while any(len(step.decisions) for step in steps.values()):
            steps = batch.step({role: step.decisions.action_mask.argmax(axis=1) for role, step in steps.items()})
            for rows in (rows for step in steps.values() for rows in step):
                for agent, reward in zip(map(rows.role.agent_id, rows.agent), rows.reward, strict=True):
                    paid[agent] = paid.get(agent, 0) + reward
        returns.append(paid)
    return returns


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("battlesnake-v0", {"rewards": "simple"}),
        ("bomberman-v0", {"size": 7, "scenario": "coin-heaven", "max_steps": 30}),
        ("hunter-prey-v0", WORLD),
        ("leduc-v0", {}),
    ],
)
def test_pettingzoo_pays_what_the_batch_pays_and_lifts_back(name, options):
    expected, env = batch_returns(name, options, 3), mae.make_aec(name, seed=3, **options)
    for paid in expected:
        env.reset()
        got = dict.fromkeys(paid, 0)
        for agent in env.agent_iter():
            obs, reward, terminated, truncated, _ = env.last()
            got[agent] += reward
            env.step(None if terminated or truncated else first_allowed(obs["action_mask"]))
        assert got == pytest.approx(paid)
    for view in (mae.make, mae.make_aec, *[mae.make_parallel] * (name != "leduc-v0")):
        if name != "hunter-prey-v0" or view is mae.make:
            assert (
                mae.check_env(
                    lambda *args, view=view, **settings: mae.lift(lambda: view(name, **options), *args, **settings)
                )
                is None
            )


def test_a_waiting_agent_repeats_its_observation_in_parallel():
    env = mae.make_parallel("bomberman-v0", num_agents=2, max_steps=8, rewards={"got_killed": -1})
    results = [env.reset(seed=0)] + [env.step({"agent_0": 4, "agent_1": 5}) for _ in range(8)]
    np.testing.assert_equal(results[7][0]["agent_0"], results[4][0]["agent_0"])
    assert [(result[1]["agent_0"], result[2]["agent_0"]) for result in results[5:]] == [(0, False)] * 3 + [(-1, True)]


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [(mae.make_parallel, "leduc-v0", "use make_aec"), (mae.make_aec, "bomberman-options-v0", "no view of options")],
)
def test_a_view_that_does_not_fit_is_refused(make, name, message):
    with pytest.raises(mae.InputError, match=message):
        make(name)


@pytest.mark.parametrize(
    ("name", "options", "seat"),
    [
        ("battlesnake-v0", {"rewards": "simple"}, 2),
        ("bomberman-v0", {"size": 7, "scenario": "coin-heaven", "max_steps": 30}, 1),
        ("bomberman-options-v0", {"size": 7, "scenario": "coin-heaven", "max_steps": 12}, 1),
        ("leduc-v0", {}, 1),
        ("hunter-prey-v0", WORLD, 1),
    ],
)
def test_each_game_of_a_vector_plays_as_a_single_env_and_as_the_batch(name, options, seat):
    single = mae.make_single(name, opponents=FirstAllowed, seat=seat, **options)
    vector = gymnasium.make_vec(f"multiagent_envs/{name}", 5, opponents=FirstAllowed, seat=seat, **options)
    assert vector.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
    results, expected, returns = vector.reset(seed=3), single.reset(seed=3), [0]
    for _ in range(400):
        assert vector.observation_space.contains(results[0])
        np.testing.assert_equal(take(results[0], 0), expected[0])
        is_over = len(expected) == 5 and (expected[2] or expected[3])
        results = vector.step(vector.action_masks().argmax(axis=1))
        expected = (
            (single.reset()[0], 0, False, False, {}) if is_over else single.step(first_allowed(single.action_masks()))
        )
        assert [column[0] for column in results[1:4]] == list(expected[1:4])
        returns[-1] += expected[1]
        returns += [0] * is_over
    agent = "prey_0" if name == "hunter-prey-v0" else f"{single._solo.role.name}_{seat}"
    assert returns[0] == pytest.approx(batch_returns(name, options, 1)[0][agent])
    assert len(returns) > 3


def away_from_the_left_wall(state, seat):
    return [True, True, state["snakes"][seat]["body"][0][0] > 1, True]


@pytest.mark.parametrize(
    ("name", "options", "opponents"),
    [
        (
            "bomberman-v0",
            {"max_steps": 40, "rewards": {"waited": 2}},
            ["coin_collector", "tactician", "peaceful"],
        ),
        ("bomberman-v0", {"size": 7, "num_agents": 3, "window": 5, "mask": "escapable"}, "coin_collector"),
        ("bomberman-v0", {"size": 7, "settle": "death"}, "peaceful"),
        ("bomberman-v0", {"size": 7, "max_steps": 30}, [FirstAllowed, "peaceful"]),
        ("bomberman-options-v0", {"size": 7, "max_steps": 40}, ["coin_collector", "tactician", "peaceful"]),
        ("bomberman-options-v0", {"size": 7, "window": 3, "mask": "escapable", "max_steps": 25}, "random"),
        ("bomberman-options-v0", {"size": 7, "settle": "death", "max_steps": 25}, [FirstAllowed, "peaceful"]),
        ("battlesnake-v0", {"observation": "bordered-num", "width": 7, "height": 7}, [FirstAllowed, "eater"]),
        ("battlesnake-v0", {"observation": "outlook", "heuristics": [away_from_the_left_wall]}, FirstAllowed),
    ],
)
def test_a_vector_plays_alike_through_a_wrapper(name, options, opponents):
    plain = RowWrapper(mae.make_batch(name, 6, **options))
    quick, slow = mae.make_vector(name, 6, opponents, 1, **options), mae.make_vector(plain, 6, opponents, 1)
    np.testing.assert_equal(quick.reset(seed=1), slow.reset(seed=1))
    rng, episodes = np.random.default_rng(0), 0
    for _ in range(120):
        actions = (rng.random((6, quick.single_action_space.n)) + 0.9 * quick.action_masks()).argmax(axis=1)
        np.testing.assert_equal(results := quick.step(actions), slow.step(actions))
        episodes += results[2].sum()
    assert episodes > 6


@pytest.mark.parametrize("role", ["high", "destroy"])
def test_a_vector_of_options_plays_alike_through_a_wrapper(role):
    options = {"size": 7, "num_agents": 2, "max_steps": 25}
    wrapped = RowWrapper(mae.make_batch("bomberman-options-v0", 2, **options))
    one, other = mae.make_vector(wrapped, role=role), mae.make_vector("bomberman-options-v0", 2, role=role, **options)
    np.testing.assert_equal(one.reset(seed=0), other.reset(seed=0))
    for _ in range(150):
        actions = one.action_masks().argmax(axis=1)
        np.testing.assert_equal(one.step(actions), other.step(actions))


def test_a_wrapper_around_a_single_env_keeps_its_opponents():
    batch = FrameStack(mae.make_single("battlesnake-v0", "territory"), 2)
    assert [step.decisions.obs.shape for step in batch.reset().values()] == [(1, 16, 11, 11)]


def test_a_vector_of_options_plays_the_high_agent():
    vector = mae.make_vector("bomberman-options-v0", 3, opponents="coin_collector", size=7, max_steps=25)
    vector.reset(seed=0)
    assert sum(vector.step(vector.action_masks().argmax(axis=1))[2].sum() for _ in range(30)) > 3
    with pytest.raises(mae.InputError, match="actions are 0 to 2"):
        vector.step([0, 1, 3])


def test_a_lifted_game_is_seeded_and_can_be_copied():
    def batch():
        return mae.lift(rps.parallel_env, 2, 0)

    assert [*map(contents, play(batch(), 20))] == [*map(contents, play(batch(), 20))]


@pytest.mark.usefixtures("ray_started")
def test_our_trainer_learns_pettingzoos_tic_tac_toe():
    mae.register_foreign("tictactoe-v0", tictactoe.raw_env)
    settings = {
        "num_games": 32,
        "batch_size": 1024,
        "minibatch_size": 128,
        "epochs": 2,
        "hidden": 64,
        "lr": 5e-3,
        "opponents": "random",
    }
    algorithm = mae.batched_config("tictactoe-v0", **settings).debugging(seed=0).build_algo()
    for _ in range(20):
        algorithm.train()
    before, after = (
        mae.evaluate("tictactoe-v0", [player, "random"], 300).players[0].win_rate
        for player in ("random", Policy.from_algorithm(algorithm))
    )
    algorithm.stop()
    assert before < 0.52 < 0.72 < after
