"""Resuming runs: those that 0.1.0 wrote, and those whose files are damaged or gone."""

import csv
import json
import pickle
import shutil
import tarfile
from pathlib import Path

import numpy as np
import optree
import pytest
import torch
from ray.rllib.algorithms.algorithm import Algorithm

import multiagent_envs as mae
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.runs.plan import Plan
from multiagent_envs.learning.runs.trainers import BatchedTrainer
from restricted import solve

# Written by 0.1.0 with tiny settings, which each folder's run.json or state.safetensors lists. Pictures are left out.
OLD_RUNS = Path(__file__).parents[1] / "data" / "runs-0.1.0.tar.xz"
NAME = "battlesnake-v0"
SMALL = {"width": 7, "height": 7, "num_games": 8, "batch_size": 256, "hidden": 4, "evaluation_games": 2, "seed": 1}
LEAGUE = {"opponents": ["self", "league"], "snapshot_every": 2}
LEARNER = "learner_group/learner"


@pytest.fixture
def old_runs(tmp_path):
    with tarfile.open(OLD_RUNS) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory, ray_started):
    folder = mae.train(NAME, tmp_path_factory.mktemp("run"), steps=700, **SMALL, **LEAGUE)
    return mae.train(NAME, folder, resume=True, steps=1300)


@pytest.fixture
def run(finished_run, tmp_path):
    """A run with two checkpoints."""
    return shutil.copytree(finished_run, tmp_path / "run")


def checkpoints(folder):
    return sorted(folder.glob("checkpoints/0*"))


def progress_of(checkpoint):
    return json.loads((checkpoint / "progress.json").read_text())


def optimizer_state(checkpoint):
    (optimizer,) = pickle.loads((checkpoint / LEARNER / "state.pkl").read_bytes())["optimizer"].values()
    return optimizer["state"]["state"]


def saved_weights(checkpoint):
    (file,) = checkpoint.glob(f"{LEARNER}/rl_module/*/module_state.pkl")
    return {name: array for name, array in pickle.loads(file.read_bytes()).items() if name.startswith("network.")}


def weights_of(policy):
    ((network,),) = policy.networks.values()
    return {name: tensor.numpy() for name, tensor in network.state_dict(prefix="network.").items()}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def assert_same_arrays(one, other):
    assert optree.tree_leaves(one)
    optree.tree_map(np.testing.assert_array_equal, one, other)


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize("kind", ["ppo", "dqn", "appo", "lstm"])
def test_a_run_of_the_first_release_resumes_with_all_its_state(kind, old_runs, capsys):
    folder = old_runs / kind
    (old,) = checkpoints(folder)
    before, moments, weights = progress_of(old), optimizer_state(old), saved_weights(old)
    # Under an earlier number, so that a resumed run that has nothing left to do saves its state again.
    old.rename(old.with_name("00000000"))
    mae.train(mae.load_policy(folder).env, folder, resume=True)
    assert "already reached its length" in capsys.readouterr().out
    assert_same_arrays(weights_of(mae.load_policy(folder)), weights)
    assert_same_arrays(optimizer_state(old), moments)
    assert {key: progress_of(old)[key] for key in ("agent_steps", "league", "seconds")} == {
        key: before[key] for key in ("agent_steps", "league", "seconds")
    }
    assert progress_of(old)["points"][: len(before["points"])] == before["points"]

    opened = Algorithm.from_checkpoint(str(checkpoints(folder)[0]))
    assert_same_arrays(weights_of(Policy.from_algorithm(opened)), weights)
    opened.stop()


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize("kind", ["ppo", "dqn"])
def test_a_run_of_the_first_release_trains_on(kind, old_runs):
    def lifetime_steps(checkpoint):
        stats = pickle.loads((checkpoint / "algorithm_state.pkl").read_bytes())["metrics_logger"]["stats"]
        return stats["env_runners--num_env_steps_sampled_lifetime"]["lifetime_sum"]

    folder = old_runs / kind
    mae.train(
        mae.load_policy(folder).env, folder, resume=True, steps=progress_of(checkpoints(folder)[0])["agent_steps"] + 1
    )
    old, new = checkpoints(folder)
    assert int(new.name) == int(old.name) + 1
    assert lifetime_steps(new) > lifetime_steps(old)
    assert optimizer_state(new)[0]["step"] > optimizer_state(old)[0]["step"]
    for snapshot in old.glob("update-*"):
        assert_same_arrays(*(mae.load_policy(each / snapshot.name).file_contents().arrays for each in (old, new)))
    assert progress_of(new)["league"]["members"].keys() == progress_of(old)["league"]["members"].keys()


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize(("kind", "method"), [("cfr", "cfr+"), ("nxdo", "nxdo")])
def test_a_solver_of_the_first_release_resumes(kind, method, old_runs):
    with (old_runs / kind / "progress.csv").open() as lines:
        before = [(*map(float, row), 0.0) for row in list(csv.reader(lines))[1:]]  # an exact figure has no margin
    iterations = int(before[-1][0]) + 1
    *earlier, last = solve("kuhn-v0", method, old_runs / kind, resume=True, iterations=iterations).history
    assert (earlier, last.iterations) == (before, iterations)
    if method == "cfr+":
        assert last.exploitability == pytest.approx(solve("kuhn-v0", iterations=iterations).exploitability)
    else:  # one more response, and not the two with which a new population starts
        assert last.node_visits == before[-1][3] + 1000


def test_a_remote_runner_resumes_with_the_saved_weights(run):
    trainer = BatchedTrainer(Plan(NAME, SMALL | LEAGUE | {"runners": 1}))
    trainer.restore(trainer.read(checkpoints(run)[-1]))
    (weights,) = trainer.algorithm.env_runner_group.foreach_env_runner(
        lambda runner: dict(runner.module["snake"].get_state()), local_env_runner=False
    )
    trainer.algorithm.stop()
    assert_same_arrays(weights, saved_weights(checkpoints(run)[-1]))


def halve(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        (f"{LEARNER}/state.pkl", halve),
        (f"{LEARNER}/rl_module/snake/module_state.pkl", flip_a_bit),
        ("progress.json", halve),
        ("update-2.safetensors", Path.unlink),
    ],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(file, damage, run, capsys):
    older, newest = checkpoints(run)
    damage(newest / file)
    mae.train(NAME, run, resume=True)
    said = capsys.readouterr().out
    assert f"Checkpoint {newest.name} is damaged" in said
    assert f"Using {older.name}" in said
    assert progress_of(checkpoints(run)[-1])["agent_steps"] >= 1300
    assert progress_of(checkpoints(run)[-1])["points"][1][1] == progress_of(older)["agent_steps"]
    assert len(list(run.glob(f"checkpoints/damaged-{newest.name}-*"))) == 1


@pytest.mark.parametrize("loss", ["deleted", "damaged", "of another network"])
def test_a_run_with_no_usable_checkpoint_is_refused_and_left_as_it_is(loss, run):
    if loss == "deleted":
        shutil.rmtree(run / "checkpoints")
    elif loss == "damaged":
        for checkpoint in checkpoints(run):
            halve(checkpoint / "algorithm_state.pkl")
    else:
        description = json.loads((run / "run.json").read_text())
        description["settings"]["hidden"] = [4, 4]
        (run / "run.json").write_text(json.dumps(description))
    before = contents(run)
    with pytest.raises(mae.InputError, match=r"no whole checkpoint|not those that run\.json describes"):
        mae.train(NAME, run, resume=True, steps=2000)
    assert contents(run) == before


def test_a_run_that_saved_nothing_starts_again(run):
    shutil.rmtree(run / "checkpoints")
    (run / "policy.safetensors").unlink()
    assert checkpoints(mae.train(NAME, run, resume=True, steps=300))


def test_a_copy_of_a_checkpoint_is_neither_resumed_nor_deleted(run):
    copy = shutil.make_archive(checkpoints(run)[0], "zip", checkpoints(run)[0])
    mae.train(NAME, run, resume=True, steps=2000)
    assert Path(copy).exists()


class Own(torch.nn.Flatten):
    def __init__(self, space):
        super().__init__()

    def forward(self, obs):
        return super().forward(obs).float()


@pytest.mark.usefixtures("ray_started")
def test_a_league_of_your_own_network_resumes(tmp_path):
    mae.train(NAME, tmp_path, steps=700, network=Own, observation="planes", **SMALL, **LEAGUE)
    mae.train(NAME, tmp_path, resume=True, steps=1000)
    assert "update-2" in progress_of(checkpoints(tmp_path)[-1])["league"]["members"]


@pytest.mark.parametrize("damage", [halve, Path.unlink])
def test_a_solver_falls_back_to_its_previous_state(damage, tmp_path, caplog):
    solve("kuhn-v0", out=tmp_path, iterations=3)
    solve("kuhn-v0", out=tmp_path, resume=True, iterations=6)
    damage(tmp_path / "state.safetensors")
    resumed = solve("kuhn-v0", out=tmp_path, resume=True, iterations=9)
    assert "the save before the last" in caplog.text
    assert resumed.exploitability == pytest.approx(solve("kuhn-v0", iterations=9).exploitability)
    damage(tmp_path / "state.safetensors")  # the damaged file has not taken the previous one's place
    assert solve("kuhn-v0", out=tmp_path, resume=True, iterations=3).history[-1].iterations == 3


@pytest.mark.parametrize("damage", [halve, Path.unlink])
def test_a_solver_with_no_whole_state_is_refused_and_left_as_it_is(damage, tmp_path):
    solve("kuhn-v0", out=tmp_path, iterations=3)
    damage(tmp_path / "state.safetensors")
    before = contents(tmp_path)
    with pytest.raises(mae.InputError, match=r"state\.safetensors"):
        solve("kuhn-v0", out=tmp_path, resume=True)
    assert contents(tmp_path) == before
