"""Starting from a policy, callbacks, the learning curve, and runs under Tune."""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from playing import untrained
from ray import tune
from ray.rllib.algorithms.ppo import PPOConfig

import multiagent_envs as mae
from multiagent_envs.core.registry import lookup
from multiagent_envs.envs.zero_sum import Kuhn
from multiagent_envs.learning.runs.measures import Evaluator
from multiagent_envs.learning.runs.plan import Plan
from multiagent_envs.learning.runs.rating import Meeting, estimate_rating
from multiagent_envs.learning.runs.schedule import Schedule

pytestmark = pytest.mark.usefixtures("ray_started")

NAME = "battlesnake-v0"
BOARD = {"width": 7, "height": 7}
SMALL = {"num_games": 8, "batch_size": 256, "evaluation_games": 2, "seed": 1}
TINY = SMALL | BOARD | {"hidden": 4}
OLD_RUNS = Path(__file__).parents[1] / "data" / "runs-0.1.0.tar.xz"


def rows_of(folder):
    with Path(folder, "progress.csv").open() as lines:
        return list(csv.DictReader(lines))


def distance(one, other):
    one, other = (mae.load_policy(path).file_contents().arrays for path in (one, other))
    return max(np.abs(array - other[name]).max() for name, array in one.items())


@pytest.fixture
def source(tmp_path):
    untrained(observation="flat-51s", **BOARD).save(tmp_path / "source.safetensors")
    return tmp_path / "source.safetensors"


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_a_run_starts_from_a_policy_and_resumes_without_it(algo, source, tmp_path):
    settings = (SMALL if algo == "ppo" else {"evaluation_games": 2}) | BOARD
    run = mae.train(NAME, tmp_path / "run", init=source, algo=algo, lr=1e-9, steps=1, **settings)
    assert mae.load_policy(run).options["observation"] == "flat-51s"
    assert distance(source, run) < 1e-5
    moved = source.rename(tmp_path / "moved.safetensors")
    mae.train(NAME, run, resume=True, steps=int(rows_of(run)[-1]["agent_steps"]) + 1)
    assert distance(moved, run) < 1e-5


def test_a_run_that_saved_nothing_starts_from_its_policy_again(source, tmp_path):
    run = mae.train(NAME, tmp_path / "run", init=source, lr=1e-9, steps=1, **SMALL, **BOARD)
    shutil.rmtree(run / "checkpoints")
    (run / "policy.safetensors").unlink()
    assert distance(source, mae.train(NAME, run, resume=True)) < 1e-5


def test_a_run_from_the_baseline_is_strong_at_once(tmp_path):
    run = mae.train(NAME, tmp_path, init="baseline", steps=1, **SMALL | {"evaluation_games": 8})
    assert float(rows_of(run)[0]["rating"]) > 1000


@pytest.mark.parametrize("name", ["bomberman-v0", "bomberman-options-v0", "hunters-v0", "ecosystem-v0"])
def test_each_baseline_fits_its_games_training(name):
    plan = Plan(name, {"init": "baseline"})
    assert plan.ppo.hidden == next(iter(plan.initial_policy().networks.values()))[0].options.hidden


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        (NAME, {"hidden": 3}, r"hidden=\[3\] clashes with init=.*leave it out"),
        (NAME, {"observation": "planes"}, "observation=planes clashes"),
        (NAME, {}, "cannot play.*trained with width=7"),
        ("bomberman-v0", {}, "plays battlesnake-v0, not bomberman-v0"),
        (NAME, {"init": "territory"}, "is not a network"),
        (NAME, {"init": "basline"}, "did you mean 'baseline'"),
        (NAME, {"callbacks": print}, "a list of functions"),
    ],
)
def test_a_bad_start_is_refused(name, values, message, source, tmp_path):
    with pytest.raises(mae.InputError, match=message):
        mae.train(name, tmp_path / "run", **{"init": source, **values})
    assert not (tmp_path / "run").exists()


def test_callbacks_get_each_point_and_points_go_by_steps(tmp_path):
    seen = []
    run = mae.train(NAME, tmp_path, callbacks=[seen.append], steps=3000, evaluation_every=1000, **TINY)
    points = [(each["agent_steps"], each["evaluation/rating"]) for each in seen if "evaluation/rating" in each]
    assert points == [(int(row["agent_steps"]), float(row["rating"])) for row in rows_of(run)]
    assert [steps // 1000 for steps, _ in points] == [0, 1, 2, 3]
    assert any(name.startswith("learners/") for name in seen[-1])
    assert {type(value) for each in seen for value in each.values()} == {int, float}


def test_a_failing_callback_loses_no_training(tmp_path):
    def log(metrics):
        if metrics["agent_steps"] >= 500:
            raise ConnectionError

    with pytest.raises(ConnectionError):
        mae.train(NAME, tmp_path, callbacks=[log], steps=10**6, evaluation_every=500, **TINY)
    (saved,) = tmp_path.glob("checkpoints/0*/progress.json")
    assert json.loads(saved.read_text())["agent_steps"] >= 500


def test_a_run_of_the_first_release_keeps_its_columns_and_gains_a_rating(tmp_path):
    with tarfile.open(OLD_RUNS) as archive:
        archive.extractall(tmp_path, filter="data")
    before = rows_of(tmp_path / "ppo")
    *earlier, last = rows_of(mae.train(NAME, tmp_path / "ppo", resume=True, steps=int(before[-1]["agent_steps"]) + 1))
    assert list(last) == [*before[0], "rating", "rating_low", "rating_high"]
    assert earlier[0] == before[0] | dict.fromkeys(["rating", "rating_low", "rating_high"], "")
    assert float(last["rating_low"]) < float(last["rating"]) < float(last["rating_high"])


def test_a_rating_follows_elos_scale_and_stays_finite():
    assert estimate_rating([Meeting(100, 10 / 11, 10**5, 2)])[0] == pytest.approx(500, abs=2)
    rating, low, high = estimate_rating([Meeting(0, 1, 24, 4)])
    assert 300 < low < rating < high < 2400


@pytest.mark.parametrize(("name", "bot"), [(NAME, "eater"), (NAME, "territory"), ("bomberman-v0", "tactician")])
def test_a_bot_of_the_ladder_earns_about_its_own_rating(name, bot):
    entry = lookup(name)
    measures = Evaluator(entry, {}).measure(lambda batch, seed: mae.make_player(bot, batch, seed), 60, seed=0)
    assert measures["rating"] == pytest.approx(entry.ladder[bot], abs=80)


@pytest.mark.parametrize(("length", "fewest_points"), [(10, 0), (30, 1), (180, 8), (3600, 50)])
def test_measuring_takes_a_twentieth_of_a_run(length, fewest_points):
    schedule, times = Schedule(point_cost=0.35), [0]
    while schedule.seconds < length:
        schedule.seconds += 0.05
        if schedule.is_time_to_measure(times[-1], schedule.seconds / length):
            schedule.point_cost = 0.3 + schedule.affordable_games() / 200
            schedule.seconds += schedule.point_cost
            schedule.overhead += schedule.point_cost
            times.append(schedule.seconds)
    assert len(times) > fewest_points
    assert schedule.overhead + schedule.point_cost <= 0.052 * length


def test_tune_searches_a_runs_settings_and_restores_a_trial(tmp_path):
    league = {"opponents": ["self", "league"], "snapshot_every": 2, "curriculum": [7, 9]}
    config = {"env": NAME, "steps": 1500, "evaluation_every": 500, **SMALL, **league}
    search = {"hidden": 4, "lr": tune.loguniform(1e-4, 1e-2), "runners": tune.grid_search([1])}
    (trial,) = tune.run("BatchedPPO", config=config | search, storage_path=str(tmp_path), verbose=0).trials
    result, folder = trial.last_result, trial.checkpoint.path
    assert 1500 <= result["agent_steps"] < 2000
    assert {"rating", "win_rate", "league_rating"} <= result["evaluation"].keys()
    assert (result["config"]["lr"], "snake" in result["learners"]) == (trial.config["lr"], True)
    options = mae.load_policy(folder).options
    assert (options["width"], options["observation"]) == (9, lookup(NAME).training["observation"])

    longer = config | {"hidden": 4, "steps": 2500}
    (again,) = tune.run("BatchedPPO", config=longer, restore=folder, storage_path=str(tmp_path), verbose=0).trials
    assert 2500 <= again.last_result["agent_steps"] < 3000
    assert rows_of(again.checkpoint.path)[:4] == rows_of(folder)


def test_tune_needs_only_the_name_of_a_game_even_of_your_own(tmp_path):
    class OwnKuhn(Kuhn):
        pass

    mae.register("own-kuhn-v0", OwnKuhn, training={"minutes": 0.001, "hidden": 4, **SMALL})
    (trial,) = tune.run("BatchedPPO", config={"env": "own-kuhn-v0"}, storage_path=str(tmp_path), verbose=0).trials
    assert trial.last_result["seconds"] >= 0.06
    assert mae.load_policy(trial.checkpoint.path).env == "own-kuhn-v0"


@pytest.mark.parametrize(
    ("algorithm", "config", "message"),
    [
        ("BatchedPPO", lambda: {}, 'needs "env"'),
        ("BatchedPPO", lambda: {"env": NAME, "env_config": {"widht": 7}}, "did you mean 'width'"),
        ("BatchedPPO", lambda: mae.batched_config(NAME), r"write tune\.run\(config\.algo_class"),
        ("PPO", lambda: {"env": NAME}, 'Add "policies".*"flat": True.*rllib_config'),
        ("PPO", lambda: {"env": NAME, "env_config": {"flat": True}, "policies": {"a"}}, 'Add "policy_mapping_fn"'),
    ],
)
def test_tune_refuses_a_config_that_cannot_run(algorithm, config, message, tmp_path):
    with pytest.raises(mae.InputError, match=message):
        tune.run(algorithm, config=config(), storage_path=str(tmp_path), verbose=0)


def test_building_a_stock_config_that_cannot_run_is_refused_and_other_games_are_left_alone():
    with pytest.raises(mae.InputError, match='Add "policies"'):
        PPOConfig().environment(f"multiagent_envs:{NAME}").build_algo()
    PPOConfig().environment("CartPole-v1").validate()
