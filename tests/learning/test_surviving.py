"""Runs that repeat, resume, and outlive what goes wrong around them."""

import csv
import errno
import os
import random
import signal
import subprocess
import sys
import time

import pytest
import ray

import multiagent_envs as mae
from multiagent_envs.learning.runs.plan import Plan
from multiagent_envs.learning.runs.trainers import BatchedTrainer

NAME = "battlesnake-v0"
SMALL = {"width": 7, "height": 7, "num_games": 16, "batch_size": 512, "hidden": 16, "evaluation_games": 4, "seed": 1}
LEAGUE = {"opponents": ["self", "league"], "league": ["safe_random"], "snapshot_every": 2}


def checkpoints(folder):
    return [int(path.name) for path in sorted(folder.glob("checkpoints/0*"))]


def steps_logged(folder):
    with (folder / "progress.csv").open() as lines:
        return [int(row["agent_steps"]) for row in csv.DictReader(lines)]


@pytest.mark.usefixtures("ray_started")
def test_the_same_seed_gives_the_same_policy(tmp_path):
    one, same, other = (
        mae.load_policy(mae.train(NAME, tmp_path / out, steps=4000, **SMALL | LEAGUE | {"seed": seed})).file_contents()
        for out, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert all((array == same.arrays[name]).all() for name, array in one.arrays.items())
    assert not all((array == other.arrays[name]).all() for name, array in one.arrays.items())


@pytest.mark.usefixtures("ray_started")
def test_a_resumed_run_carries_on_with_its_league_and_counters(tmp_path):
    folder = mae.train(NAME, tmp_path / "run", steps=3000, **SMALL, **LEAGUE)
    before, last = steps_logged(folder), checkpoints(folder)[-1]
    mae.train(NAME, folder, resume=True, steps=5000)
    assert steps_logged(folder)[: len(before)] == before
    assert 5000 <= steps_logged(folder)[-1] < 6000
    assert last < checkpoints(folder)[-1] < 2 * last
    assert (folder / f"checkpoints/{checkpoints(folder)[-1]:08d}/update-2.safetensors").exists()
    with pytest.raises(mae.InputError, match="was started with lr"):
        mae.train(NAME, folder, resume=True, lr=0.5)


@pytest.mark.usefixtures("ray_started")
def test_a_full_disk_leaves_the_last_save_whole(tmp_path, monkeypatch):
    folder = mae.train(NAME, tmp_path / "run", steps=1000, **SMALL)
    saved, before = (folder / "policy.safetensors").read_bytes(), checkpoints(folder)

    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(type(folder), "write_bytes", write_half)
        with pytest.raises((OSError, mae.InputError), match="No space left"):
            mae.train(NAME, folder, resume=True, steps=2000)
    assert ((folder / "policy.safetensors").read_bytes(), checkpoints(folder)) == (saved, before)
    assert steps_logged(mae.train(NAME, folder, resume=True, steps=2000))[-1] >= 2000


@pytest.mark.usefixtures("ray_started")
def test_training_goes_on_after_the_death_of_a_runner():
    trainer = BatchedTrainer(Plan(NAME, SMALL | LEAGUE | {"runners": 2}))

    def processes():
        return trainer.algorithm.env_runner_group.foreach_env_runner(lambda _: os.getpid(), local_env_runner=False)

    for _ in range(3):
        trainer.learn(0)
    victim, before = processes()[0], trainer.agent_steps
    os.kill(victim, signal.SIGKILL)
    for _ in range(2000):
        trainer.learn(0)
        if len(processes()) == 2:
            break
    trainer.learn(0)
    assert (len(processes()), victim in processes(), trainer.agent_steps > before) == (2, False, True)
    trainer.algorithm.stop()


def test_a_killed_run_keeps_a_policy_and_resumes(tmp_path):
    ray.shutdown()
    folder, rng = tmp_path / "run", random.Random(0)
    command = [sys.executable, "-m", "multiagent_envs", "train", NAME, "--out", folder]
    settings = [f"--set={key}={value}" for key, value in (SMALL | {"checkpoint_seconds": 0.01}).items()]
    reached = 0
    for flags in (settings, ["--resume"]):
        with subprocess.Popen([*command, *flags], start_new_session=True, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and max(checkpoints(folder), default=0) <= reached + 1:
                time.sleep(0.05)
            assert process.poll() is None
            time.sleep(rng.random())
            os.killpg(process.pid, signal.SIGKILL)
        assert mae.load_policy(folder).env == NAME
        assert min(checkpoints(folder)) > reached
        reached = max(checkpoints(folder))
