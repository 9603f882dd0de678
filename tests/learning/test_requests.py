"""A setting of a run either takes effect or is refused before anything starts."""

import importlib
import json
import sys

import pytest
import ray
from playing import untrained
from ray import tune
from ray.rllib.algorithms.ppo import PPO

import multiagent_envs as mae
from multiagent_envs.cli import main
from multiagent_envs.envs.zero_sum import Kuhn
from multiagent_envs.learning.runs import loop
from multiagent_envs.learning.runs.plan import Plan
from restricted import solve

NAME = "battlesnake-v0"
SMALL = {"num_games": 8, "batch_size": 256, "hidden": 4, "evaluation_games": 2, "seed": 1}
BOARD = {"width": 7, "height": 7}


@pytest.fixture
def plans(monkeypatch):
    """The runs that would have started."""
    started = []
    monkeypatch.setattr(loop, "run", lambda plan, *_: started.append(plan))
    return started


@pytest.fixture
def small_board_policy(tmp_path):
    untrained(observation="flat-51s", **BOARD).save(tmp_path / "Best.safetensors")
    return tmp_path / "Best.safetensors"


def command(*arguments, script=None):
    with pytest.raises(SystemExit, match="0"):
        main(["train", NAME, *map(str, arguments)], script)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"hidden": [8192] * 16}, "the limit is 250,000,000, so lower hidden"),
        ({"hidden": [8192] * 16, "algo": "dqn"}, "lower hidden"),
        ({"hidden": [8192] * 2, "policies": "per-seat"}, "lower hidden"),
        ({"network": "conv", "observation": "planes", "channels": [8192] * 2}, "lower hidden or channels"),
        ({"batch_size": 4194304, "window": 49}, "the limit is 16 GiB, so lower batch_size"),
        ({"batch_size": 4194304, "minibatch_size": 4194304, "hidden": 8192}, "lower minibatch_size"),
        *(
            ({**stock, name: value}, f"{name} is a setting of the batched PPO")
            for stock in ({"algo": "dqn"}, {"algo": "impala"})
            for name, value in (("epochs", 3), ("clip", 0.1), ("batch_size", 64), ("opponents", "territory"))
        ),
        ({"algo": "appo", "curriculum": [{"opponents": "territory"}]}, "opponents is a setting of the batched PPO"),
        ({"channels": [8]}, "channels would have no effect"),
        ({"network": lambda space: None, "squash": True}, "squash would have no effect"),
        ({"snapshot_every": 5}, "snapshot_every would have no effect"),
        ({"ruleset": "solo", "opponents": "territory"}, "only one seat"),
    ],
)
def test_bad_requests_are_refused_before_a_run_starts(values, message, plans):
    with pytest.raises(mae.InputError, match=message):
        mae.train(NAME, **values)


def test_defaults_that_do_not_apply_are_not_refused(plans):
    mae.train("bomberman-v0", num_agents=1, channels=[16, 16], snapshot_every=50)
    assert len(plans) == 1


def test_configs_and_nxdo_have_the_same_limits():
    for request in (
        lambda: mae.batched_config(NAME, hidden=[8192] * 16),
        lambda: mae.batched_config(NAME, batch_size=4194304, observation="outlook", window=49),
        lambda: mae.rllib_config(NAME, hidden=[8192] * 16),
        lambda: solve("kuhn-v0", "nxdo", hidden=[8192] * 16),
    ):
        with pytest.raises(mae.InputError, match="the limit is"):
            request()


def test_a_config_refuses_an_unknown_opponent():
    with pytest.raises(mae.InputError, match="did you mean 'territory'"):
        mae.batched_config(NAME, opponents="teritory")


@pytest.mark.parametrize("in_league", [False, True])
def test_an_opponent_must_fit_every_stage_that_seats_it(in_league, small_board_policy, plans):
    seats = {"opponents": "league", "league": [small_board_policy]} if in_league else {"opponents": small_board_policy}
    with pytest.raises(mae.InputError, match=r"stage 2 .*Best\.safetensors cannot play.*width=7"):
        mae.train(NAME, curriculum=[7, 19, 7], **seats)


@pytest.mark.parametrize(
    ("script", "file", "arguments", "length"),
    [
        ({}, "steps: 9", ["--minutes", 2], (2, None)),
        ({}, "steps: 9", ["--set", "minutes=2"], (2, None)),
        ({}, "", ["--set", "steps=9", "--minutes", 2], (2, None)),
        ({"steps": 9}, "minutes: 2", [], (2, None)),
        ({}, "minutes: 2", ["--set", "steps=9"], (2, 9)),
        ({}, "{minutes: 2, steps: 9}", [], (2, 9)),
    ],
)
def test_the_last_source_decides_the_length_of_a_run(script, file, arguments, length, plans, tmp_path):
    (tmp_path / "run.yaml").write_text(file)
    command("--config", tmp_path / "run.yaml", *arguments, script=script)
    assert (plans[0].run.minutes, plans[0].run.steps) == length


def test_an_opponents_path_keeps_its_case(small_board_policy, plans):
    opponents = {"self": 1, str(small_board_policy): 2}
    command("--set", f"opponents={json.dumps(opponents)}", script=BOARD)
    assert plans[0].ppo.opponents == opponents


class TimedKuhn(Kuhn):
    pass


def test_a_games_own_defaults_choose_the_algorithm_and_yield_to_minutes(plans):
    mae.register("timed-kuhn-v0", TimedKuhn, training={"steps": 9, "algo": "dqn"})
    mae.train("timed-kuhn-v0", minutes=2)
    assert (plans[0].run.steps, plans[0].is_batched) == (None, False)


def test_more_runners_than_a_local_ray_has_cores_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda *_, **__: None)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 2.0})
    monkeypatch.setattr(loop, "trainer_type", None)
    with pytest.raises(mae.InputError, match="need 3 cores, and this machine has 2"):
        mae.train(NAME, tmp_path / "run", runners=3)
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("ray_started")
def test_an_opponent_may_play_only_the_stage_that_it_fits(small_board_policy, tmp_path):
    stages = [{**BOARD, "opponents": small_board_policy.as_posix()}, {"width": 11, "height": 11, "opponents": "self"}]
    mae.train(NAME, tmp_path / "run", steps=2000, curriculum=stages, **SMALL)
    assert mae.load_policy(tmp_path / "run").options["width"] == 11


@pytest.mark.usefixtures("ray_started")
def test_stock_ppo_refuses_a_batched_config(tmp_path):
    config = mae.batched_config(NAME, num_games=2, hidden=4, opponents="territory")
    with pytest.raises(mae.InputError, match=r"write tune\.run\(config\.algo_class"):
        PPO(config)
    config.training(train_batch_size_per_learner=64, minibatch_size=64)
    stop = {"training_iteration": 1}
    (trial,) = tune.run("PPO", config=config, stop=stop, storage_path=str(tmp_path), raise_on_failed_trial=False).trials
    assert "write tune.run(config.algo_class" in str(trial.get_error())


def test_a_plugin_that_a_runner_cannot_import_does_not_stop_its_games(tmp_path, monkeypatch):
    from ray import cloudpickle

    from multiagent_envs.learning.rllib.ray_setup import _Creator

    (tmp_path / "only_here.py").write_text("def nothing(state):\n    return 0 * state.turn")
    with monkeypatch.context() as here:
        here.syspath_prepend(tmp_path)
        here.setattr("multiagent_envs.core.plugins._plugins", {})
        mae.register_reward(NAME, "nothing", importlib.import_module("only_here").nothing)
        sent = cloudpickle.dumps(_Creator(NAME))
    del sys.modules["only_here"]
    assert cloudpickle.loads(sent)({"num_snakes": 2}).possible_agents == ["snake_0", "snake_1"]


def test_the_default_observation_is_an_image_where_a_setting_needs_one():
    def observation(**values):
        return Plan(NAME, values).final_options.observation

    assert [observation(), observation(window=7), observation(network="conv")] == ["features", "outlook", "outlook"]
