"""A short use of each dependency. `make test-lowest` runs this file on the lowest versions that setup.cfg allows."""

import json

import pytest
from PIL import Image
from running import run
from servers import serving

import multiagent_envs as mae
from multiagent_envs.arena.battlesnake.server import make_app
from multiagent_envs.arena.hosting import server, session


@pytest.mark.parametrize("command", ["", "train", "evaluate", "solve", "tournament", "replay", "play", "bench"])
def test_help(command, capsys):
    code, out, _ = run(capsys, *command.split(), "--help")
    assert (code, "Usage" in out) == (0, True)


def test_a_policy_is_evaluated_and_drawn(tmp_path, capsys):
    (tmp_path / "rules.yaml").write_text("max_turns: 12")
    players = ("--player", "baseline", "--player", "random", "--games", 8)
    code, out, _ = run(
        capsys, "evaluate", *players, "--config", tmp_path / "rules.yaml", "--render", tmp_path / "a.gif"
    )
    assert (code, "baseline" in out, Image.open(tmp_path / "a.gif").n_frames > 1) == (0, True, True)


def test_a_solved_strategy_wins_a_tournament(tmp_path, capsys):
    assert run(capsys, "solve", "kuhn-v0", "--iterations", 50, "--out", tmp_path / "run")[0] == 0
    players = ("--player", tmp_path / "run", "--player", "random", "--games", 2000)
    assert run(capsys, "tournament", "kuhn-v0", *players, "--out", tmp_path / "cup")[0] == 0
    scores = {
        each["name"]: each["mean_score"] for each in json.loads((tmp_path / "cup/results.json").read_text())["players"]
    }
    assert scores["random"] < 0


def test_a_served_snake_plays_by_its_url():
    with serving(make_app("safe_random")) as url:
        standing = mae.evaluate("battlesnake-v0", [url], 1, num_snakes=1, max_turns=3).players[0]
    assert standing.faults.keys() <= {"too slow"}


def test_a_remote_guest_plays_a_hosted_game():
    hosted, results = session.Session("kuhn-v0", ["remote", "random"], None, 0, {}, games=1), []
    app = server.make_app(hosted, results.append, lambda: None)
    with serving(app) as url, mae.RemoteEnv(f"{url}/seat/{hosted.guests[0].token}") as env:
        env.reset(seed=0)
        _, reward, terminated, *_ = env.step(1)
    assert (terminated, reward) == (True, results[0]["scores"][0])


def test_pettingzoo_accepts_a_game():
    from pettingzoo.test import api_test

    api_test(mae.make_aec("kuhn-v0"), num_cycles=20)


def test_training_writes_a_policy_that_plays(ray_started, tmp_path):
    folder = mae.train("kuhn-v0", tmp_path / "run", steps=2000, num_games=64, hidden=[8], evaluation_games=20)
    assert mae.evaluate("kuhn-v0", [folder, "random"], 10).games == 10
