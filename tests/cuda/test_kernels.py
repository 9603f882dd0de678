"""Every kernel that a GPU runs, against the CPU's. `make test-cuda` runs these.

They run on a GPU if there is one. Otherwise they are compiled for one, and emulated.
"""

import pytest
import torch
from devices import assert_bot_plays_alike, assert_plays_alike, pretend_gpu

import multiagent_envs as mae
from games.battlesnake.maps import MAPS
from games.battlesnake.state import x_of, y_of
from games.compiler.bits import is_in

pytest.importorskip("numba_cuda", reason="needs the cuda extra")
RULESETS = ("standard", "royale", "constrictor", "wrapped", "wrapped_constrictor", "solo")


@pytest.fixture(autouse=True)
def _device(monkeypatch):
    if not torch.cuda.is_available():
        import emulation

        pretend_gpu(monkeypatch, emulation.install(monkeypatch))


@pytest.mark.parametrize("ruleset", RULESETS)
def test_battlesnake_rulesets(ruleset):
    assert_plays_alike("battlesnake-v0", {"ruleset": ruleset, "observation": "outlook", "max_turns": 80})


@pytest.mark.parametrize(
    "options",
    [
        {"observation": "outlook", "width": 19, "height": 19, "num_snakes": 8},
        {"observation": "outlook", "teams": [[0, 1], [2, 3]]},
        {"observation": "centred-planes", "mix": [{"num_snakes": 2}, {"ruleset": "wrapped", "width": 7, "height": 7}]},
        {"observation": "features", "ruleset": "royale"},
        {"observation": "planes"},
        {"observation": "centred-planes", "window": 9},
        {"observation": "max-bordered-num"},
    ],
    ids=str,
)
def test_battlesnake_observations(options):
    assert_plays_alike("battlesnake-v0", {"max_turns": 60} | options)


@pytest.mark.parametrize("name", MAPS)
def test_battlesnake_maps(name):
    options = {"map": name, "num_snakes": min(MAPS[name].most_snakes, 4), "max_turns": 40}
    assert_plays_alike("battlesnake-v0", options | {"observation": "centred-planes"}, games=2, episodes=1)


def own_head(game, snake, planes):
    if is_in(game.living, snake):
        planes[0, y_of(game.head[snake]), x_of(game.head[snake])] = 255


def lead(game, snake):
    return game.length[snake] - game.length[1 - snake]


def test_code_of_ones_own():
    mae.register_observation("battlesnake-v0", "own_head", own_head, extends="centred-planes", planes=1, compiled=True)
    mae.register_reward("battlesnake-v0", "lead", lead, compiled=True)
    assert_plays_alike("battlesnake-v0", {"observation": "own_head", "rewards": {"lead": 0.5}, "num_snakes": 2})


def test_a_thread_plays_several_games(monkeypatch):
    monkeypatch.setattr("multiagent_envs.core.device.driver.MAX_THREADS", 3)
    assert_plays_alike("battlesnake-v0", {"observation": "outlook", "max_turns": 20}, games=8)


@pytest.mark.parametrize(
    "options", [{}, {"window": 5, "mask": "escapable"}, {"observation": "kill", "teams": [[0, 1], [2, 3]]}], ids=str
)
def test_bomberman(options):
    assert_plays_alike("bomberman-v0", {"max_steps": 60, "scenario": "loot-crate"} | options)


@pytest.mark.parametrize("name", ["kuhn-v0", "leduc-v0", "oshi-zumo-v0", "loss-game-v0"])
def test_zero_sum_games(name):
    assert_plays_alike(name, {}, episodes=5, states_are_exact=name != "loss-game-v0")  # it has sines


@pytest.mark.parametrize(
    ("name", "bot"),
    [
        *(("battlesnake-v0", bot) for bot in ("random", "safe_random", "territory", "eater", "spacer", "attacker")),
        *(("bomberman-v0", bot) for bot in ("random", "peaceful", "coin_collector", "tactician")),
        *((name, "random") for name in ("kuhn-v0", "leduc-v0", "oshi-zumo-v0")),
    ],
)
def test_bots(name, bot):
    assert_bot_plays_alike(name, bot, {})


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize("name", ["battlesnake-v0", "bomberman-v0"])
def test_training(name, tmp_path):
    small = {"num_games": 16, "batch_size": 256, "minibatch_size": 64, "hidden": 16, "steps": 2000}
    seen = []
    mae.train(
        name,
        tmp_path,
        callbacks=[seen.append],
        device="cuda",
        critic="global",
        opponents=["self", "baseline"],
        evaluation_games=1,
        **small,
    )
    assert seen[-1]["agent_steps"] >= 2000
    assert any(key.endswith("total_loss") for key in seen[-1])
