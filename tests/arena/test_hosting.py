"""Hosted matches, through `RemoteEnv`."""

import json
import subprocess
import sys
import time

import httpx
import numpy as np
import pytest
from gymnasium import spaces
from minecraft import Minecraft
from servers import command
from websockets.sync.client import connect

import multiagent_envs as mae
from multiagent_envs.arena.hosting import wire

LONG_GAME = ("play", "bomberman-v0", "--json", "--set", "num_agents=2", "--set", "rewards={waited: 1}")


def results_of(process):
    out = process.communicate(timeout=60)[0]
    assert (process.returncode, "Traceback" in out) == (0, False)
    return [json.loads(line) for line in out.splitlines() if line.startswith("{")]


@pytest.mark.parametrize(
    "space",
    [
        Minecraft().observation_space,
        Minecraft().action_space,
        spaces.Tuple(
            [spaces.MultiBinary(3), spaces.MultiDiscrete([2, 3]), spaces.Box(0, np.array([np.inf, 0.1], np.float32))]
        ),
    ],
)
def test_spaces_and_values_cross_the_wire(space):
    value = space.sample()
    assert wire.read_space(json.loads(json.dumps(wire.write_space(space), allow_nan=False))) == space
    np.testing.assert_equal(wire.read_value(space, json.loads(json.dumps(wire.write_value(value)))), value)


@pytest.mark.parametrize(
    ("name", "options"), [("leduc-v0", {}), ("battlesnake-v0", {}), ("hunter-prey-v0", {"max_steps": 9})]
)
def test_a_remote_seat_plays_seeded_games(name, options):
    sets = [part for key, value in options.items() for part in ("--set", f"{key}={value}")]
    with command("play", name, "--player", "remote", "--player", "random", "--games", 2, "--json", *sets) as (
        process,
        [url],
    ):
        env, episodes = mae.RemoteEnv(url), []
        for _ in range(2):
            episodes.append([env.reset(seed=4)])
            with pytest.raises(mae.InputError, match="chose 99; actions are 0 to"):
                env.step(99)
            while len(episodes[-1]) == 1 or not any(episodes[-1][-1][2:4]):
                episodes[-1].append(env.step(env.action_masks().nonzero()[0][-1]))
                assert env.observation_space.contains(episodes[-1][-1][0])
        np.testing.assert_equal(*episodes)
        np.testing.assert_equal(episodes[0][0][0], mae.make_single(name, **options).reset(seed=4)[0])
        first, second = results_of(process)
        assert first == second
        assert name != "leduc-v0" or first["scores"][0] == episodes[0][-1][1]


def test_a_seat_needs_its_token_and_bad_messages_do_no_harm():
    with command(*LONG_GAME, "--player", "remote", "--player", "random") as (_, [url]):
        assert httpx.get(url[:-1], trust_env=False).status_code == 404
        with pytest.raises(ConnectionError, match="no seat has this token"):
            mae.RemoteEnv(url[:-1])
        with connect(url.replace("http", "ws"), proxy=None) as socket:
            socket.recv()
            for message in (
                "{",
                "[]",
                '{"type": "cheat"}',
                '{"type": "action", "action": 1}',
                '{"type": "reset", "seed": -1}',
                b"\x80\x04",
            ):
                socket.send(message)
                assert json.loads(socket.recv())["type"] == "error"
            with pytest.raises(ConnectionError, match="this seat is taken"):
                mae.RemoteEnv(url)
        env = mae.RemoteEnv(url)
        env.reset()
        assert env.status()["guests"] == [{"seat": 0, "connected": True, "ready": False}]


def test_a_late_seat_plays_the_default_and_its_rewards_add_up():
    with command(*LONG_GAME, "--player", "remote", "--player", "peaceful", "--tick", 0.02) as (_, [url]):
        env = mae.RemoteEnv(url)
        env.reset()
        while env.status()["step"] < 5:
            time.sleep(0.02)
        _, reward, *_, info = env.step(5)
        assert reward == info["step"] == info["missed_steps"] + 1 > 5


GUEST = """
import sys, time, multiagent_envs as mae
env = mae.RemoteEnv(sys.argv[1])
env.reset()
for _ in range(3):
    env.step(5)
print("stepped", flush=True)
time.sleep(600)
"""


def test_killing_a_remote_player_loses_no_result():
    with command(*LONG_GAME, "--player", "remote", "--set", "max_steps=20", "--games", 1, urls=2) as (process, urls):
        with subprocess.Popen([sys.executable, "-c", GUEST, urls[1]], stdout=subprocess.PIPE) as guest:
            env = mae.RemoteEnv(urls[0])
            env.reset()
            results = [env.step(5) for _ in range(3)]
            guest.stdout.readline()
            guest.kill()
        results += [env.step(5) for _ in range(17)]
        assert [result[2] for result in results] == [False] * 19 + [True]
        assert [(result["steps"], result["faults"]) for result in results_of(process)] == [(20, {"1": {"absent": 17}})]


def test_a_lost_host_truncates_the_episode_with_the_reason():
    with command(*LONG_GAME, "--player", "remote", "--player", "peaceful") as (process, [url]):
        env = mae.RemoteEnv(url)
        last, _ = env.reset()
        process.kill()
        obs, reward, terminated, truncated, info = env.step(5)
    np.testing.assert_equal(obs, last)
    assert (reward, terminated, truncated, info) == (0, False, True, {"reason": "the connection to the host was lost"})
    with pytest.raises(ConnectionError, match=r"no host answered in 0\.3 s"):
        mae.RemoteEnv(url, patience=0.3)
