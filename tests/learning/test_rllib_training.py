"""Stock RLlib and the batched PPO, on a real Ray."""

import numpy as np
import pytest
import torch
from playing import play
from ray import tune
from ray.rllib.algorithms.algorithm import Algorithm

import multiagent_envs as mae
from multiagent_envs.learning.network import observation_of, to_tensors
from multiagent_envs.learning.policy import Policy

pytestmark = pytest.mark.usefixtures("ray_started")

SMALL = {"train_batch_size_per_learner": 128, "minibatch_size": 64, "num_epochs": 1}
BOARD = {"width": 7, "height": 7, "num_snakes": 3}


def with_tune_run(algorithm, config, folder):
    return (
        tune.run(algorithm, config=config, stop={"training_iteration": 2}, storage_path=str(folder))
        .trials[0]
        .last_result
    )


def with_tuner(algorithm, config, folder):
    run = tune.RunConfig(stop={"training_iteration": 2}, storage_path=str(folder))
    results = tune.Tuner(algorithm, param_space=config, run_config=run).fit()
    assert not results.errors
    return results[0].metrics


def ready_config():
    return mae.rllib_config("battlesnake-v0", hidden=[16], **BOARD).training(**SMALL).env_runners(num_env_runners=1)


def plain_config(env):
    policies = {"policies": {"snake"}, "policy_mapping_fn": lambda *_, **__: "snake"}
    return {"env": env, "env_config": {"flat": True, **BOARD}, "num_env_runners": 1, **policies, **SMALL}


@pytest.mark.parametrize(
    ("launch", "config"),
    [
        (with_tune_run, ready_config),
        (with_tuner, ready_config),
        (with_tune_run, lambda: plain_config("battlesnake-v0")),
        (with_tuner, lambda: plain_config("multiagent_envs:battlesnake-v0")),
    ],
)
def test_stock_ppo_trains_under_tune_with_a_remote_runner(launch, config, tmp_path):
    result = launch("PPO", config(), tmp_path)
    assert result["num_env_steps_sampled_lifetime"] == 256
    assert result["fault_tolerance"]["num_healthy_workers"] == 1
    assert set(result["env_runners"]["agent_episode_returns_mean"]) == {"snake_0", "snake_1", "snake_2"}
    assert np.isfinite(result["learners"]["snake"]["total_loss"])


def test_batched_ppo_trains_under_tune_with_remote_runners(tmp_path):
    config = mae.batched_config("battlesnake-v0", runners=2, num_games=8, batch_size=600, policies="per-seat", **BOARD)
    result = with_tuner(config.algo_class, config, tmp_path)
    steps = result["env_runners"]["num_agent_steps_sampled_lifetime"]
    assert set(steps) == {"snake_0", "snake_1", "snake_2"}
    assert 1200 <= sum(steps.values()) < 1400
    assert {policy: result["learners"][policy]["num_module_steps_trained_lifetime"] for policy in steps} == steps


def test_batched_ppo_learns_two_roles_with_discrete_and_continuous_actions():
    config = mae.batched_config(
        "pond-v0", num_games=8, batch_size=512, minibatch_size=64, lr=5e-3, gamma=0.3, hidden=32
    )
    algorithm = config.debugging(seed=0).build_algo()
    for _ in range(40):
        algorithm.train()
    batch = mae.make_batch("pond-v0", 16, 0)
    player, steps = mae.make_player(Policy.from_algorithm(algorithm), batch), next(play(batch, 0))
    algorithm.stop()
    frogs, herons = steps["frog"].decisions, steps["heron"].decisions
    assert (player.act(frogs) == frogs.obs.argmax(axis=1)).all()
    assert np.abs(player.act(herons)["aim"][:, 0] - herons.obs["shown"]).mean() < 0.3


def test_each_policy_sees_each_of_its_rows_once_an_epoch():
    algorithm = mae.batched_config("pond-v0", num_games=8, batch_size=512, minibatch_size=50, epochs=3).build_algo()
    learner, seen = algorithm.learner_group._learner, {"frog": 0, "heron": 0}
    compute_loss = learner.compute_loss_for_module

    def counting(*, module_id, batch, **rest):
        seen[module_id] += len(batch["advantages"])
        return compute_loss(module_id=module_id, batch=batch, **rest)

    learner.compute_loss_for_module = counting
    result = algorithm.train()
    algorithm.stop()
    assert seen == {policy: 3 * result["learners"][policy]["num_module_steps_trained"] for policy in seen}
    assert seen["frog"] > 2 * seen["heron"] > 0


def test_a_restored_algorithm_samples_with_its_trained_weights(tmp_path):
    def values(runner):
        rows = mae.make_batch("battlesnake-v0", 2, 0, **BOARD).reset()["snake"].decisions
        with torch.no_grad():
            return runner.module["snake"].compute_values({"obs": to_tensors(observation_of(rows))}).tolist()

    algorithm = mae.batched_config("battlesnake-v0", runners=1, num_games=8, batch_size=256, **BOARD).build_algo()
    algorithm.train()
    trained = values(algorithm.env_runner)
    algorithm.save_to_path(tmp_path)
    algorithm.stop()
    restored = Algorithm.from_checkpoint(tmp_path)
    assert restored.env_runner_group.foreach_env_runner(values) == [pytest.approx(trained, abs=1e-6)] * 2
    assert restored.train()["training_iteration"] == 2
    restored.stop()


def test_workers_learn_two_roles_from_gradients_alone():
    config = mae.batched_config(
        "pond-v0", workers=2, gpu=False, num_games=4, batch_size=256, minibatch_size=32, lr=5e-3, gamma=0.3, hidden=32
    )
    algorithm = config.debugging(seed=0).build_algo()
    for _ in range(25):
        result = algorithm.train()
    batch = mae.make_batch("pond-v0", 16, 0)
    player, frogs = mae.make_player(Policy.from_algorithm(algorithm), batch), next(play(batch, 0))["frog"].decisions
    algorithm.stop()
    assert (player.act(frogs) == frogs.obs.argmax(axis=1)).all()
    assert sum(result["env_runners"]["num_module_steps_sampled"].values()) >= 2 * 256
    assert np.isfinite(result["learners"]["heron"]["total_loss"])


def test_two_remote_learners_share_a_batch():
    config = mae.batched_config("battlesnake-v0", num_games=8, batch_size=256, minibatch_size=64, gpu=False, **BOARD)
    algorithm = config.learners(num_learners=2).build_algo()
    before = algorithm.env_runner.module["snake"].network.frozen_copy()
    assert np.isfinite(algorithm.train()["learners"]["snake"]["total_loss"])
    assert not torch.equal(algorithm.env_runner.module["snake"].network.action.weight, before.action.weight)
    algorithm.stop()


def test_opponents_take_seats_and_only_the_learners_rows_are_trained_on():
    config = mae.batched_config(
        "bomberman-options-v0", size=7, num_games=16, batch_size=900, opponents=["peaceful"], hidden=8
    )
    algorithm = config.build_algo()
    algorithm.train()
    runner = algorithm.env_runner
    assert ((runner.sampler.opponent_pool.player_of_seat == -1).sum(axis=1) == 1).all()
    runner.enter_stage({"scenario": "empty", "max_steps": 5}, {"self": 1}, {})
    while (runner.sampler.opponent_pool.player_of_seat != -1).any():
        runner.sample_arrays(900)
    assert "x" not in "".join(runner.sampler.batch.inner.state(0)["field"])
    algorithm.stop()


@pytest.mark.usefixtures("ray_started")
def test_the_ready_config_counts_agent_steps_while_agents_die():
    world = {"width": 6, "height": 6, "num_hunters": 3, "num_prey": 20, "prey_birth_chance": 0.1}
    config = mae.rllib_config("hunter-prey-v0", hidden=8, **world)
    assert config.count_steps_by == "agent_steps"
    algorithm = config.training(train_batch_size_per_learner=400, num_epochs=1).build_algo()
    results = [algorithm.train()["env_runners"] for _ in range(4)]
    algorithm.stop()
    assert results[-1]["num_module_steps_sampled_lifetime"]["prey"] > 800


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize("name", ["leduc-v0", "bomberman-v0", "bomberman-options-v0"])
def test_an_lstm_trains_on_agents_that_wait_across_a_cut(name):
    config = mae.rllib_config(name, network="lstm", hidden=8).env_runners(rollout_fragment_length=3)
    algorithm = config.training(train_batch_size_per_learner=120, minibatch_size=60, num_epochs=1).build_algo()
    results = [algorithm.train()["env_runners"] for _ in range(2)]
    algorithm.stop()
    assert results[-1]["num_env_steps_sampled_lifetime"] == 240
