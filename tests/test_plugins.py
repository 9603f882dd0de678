import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import typer
from gymnasium import spaces
from playing import untrained
from running import run

import multiagent_envs as mae
from multiagent_envs.cli.app import app
from multiagent_envs.core import plugins, registry
from multiagent_envs.core.images import with_layout
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.policy_file import restore_network
from multiagent_envs.learning.torsos import Convolutions

NAME = "battlesnake-v0"
NET = """
import torch
class Net(torch.nn.Module):
    def __init__(self, space):
        super().__init__()
    def forward(self, obs):
        return {}
"""
FLAT = "obs.flatten(1).float()"
EVALUATE = ("evaluate", "--player", "policy.safetensors", "--player", "safe_random", "--games", 2)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty working folder. What a test imports from it is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each not in ("", ".")])
    for module, name in ((plugins, "_plugins"), (plugins, "_imported"), (registry, "_entries")):
        monkeypatch.setattr(module, name, getattr(module, name).copy())
    yield tmp_path
    sys.modules.pop("mine", None)


def trained_with(source, make):
    """Saves the policy that `make` builds from the module `mine`, and then forgets that module."""
    Path("mine.py").write_text(source)
    entries = dict(registry._entries)
    plugins.import_plugin("mine")
    make(sys.modules["mine"]).save("policy.safetensors")
    del sys.modules["mine"]
    for store in (plugins._plugins, plugins._imported, registry._entries):
        store.clear()
    registry._entries.update(entries)


def test_every_command_takes_import(capsys):
    for command in typer.main.get_command(app).commands:
        code, _, error = run(capsys, command, "--import", "absent")
        assert code == 2
        assert "cannot import absent: it is neither installed nor in the working folder" in error


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("mine", "x = 1\n1 / 0", r"cannot import mine: ZeroDivisionError.*\(mine.py, line 2\)"),
        ("mine.py", "import absent", "cannot import mine: ModuleNotFoundError: No module named 'absent'"),
        ("mine", "def (", "SyntaxError.*mine.py, line 1"),
        ("json", "", "already has a module named json; rename"),
        ("my-code", "", "name an installed module"),
    ],
)
def test_a_bad_module_is_named(name, source, message):
    Path(name).with_suffix(".py").write_text(source)
    with pytest.raises(mae.InputError, match=message):
        plugins.import_plugin(name)


OBSERVATION = """
import multiagent_envs as mae
mae.register_observation("battlesnake-v0", "fed", lambda state: state.food[:, None], extends="planes", planes=1)
"""


@pytest.mark.parametrize(
    ("source", "make"),
    [
        (NET.format(FLAT), lambda mine: untrained(network=mine.Net)),
        (OBSERVATION, lambda _: untrained(observation="fed")),
    ],
    ids=["network", "observation"],
)
def test_a_policy_file_names_its_code_and_never_imports_it(capsys, source, make):
    trained_with(source, make)
    code, _, error = run(capsys, *EVALUATE)
    assert (code, "--import mine" in error, "mine" in sys.modules) == (2, True, False)
    assert run(capsys, *EVALUATE, "--import", "mine")[0] == 0


def test_a_policy_file_names_the_module_of_its_game():
    source = "import multiagent_envs as mae\nmae.register('mine-v0', 'multiagent_envs.envs.zero_sum:Kuhn')"
    trained_with(source, lambda _: untrained("mine-v0"))
    with pytest.raises(mae.InputError, match="--import mine"):
        mae.load_policy("policy.safetensors")


def test_a_reward_is_not_needed_to_play(capsys):
    source = "import multiagent_envs as mae\nmae.register_reward('battlesnake-v0', 'fit', lambda state: state.turn)"
    trained_with(source, lambda _: untrained(rewards={"fit": 1}))
    assert run(capsys, *EVALUATE)[0] == 0


def test_only_a_typed_class_name_is_imported(capsys):
    Path("mine.py").write_text(NET.format(FLAT))
    Path("config.yaml").write_text("network: mine:Net")
    assert "--import mine" in run(capsys, "train", NAME, "--config", "config.yaml")[2]
    assert "mine" not in sys.modules
    assert "the module mine has no Other" in run(capsys, "train", NAME, "--set", "network=mine:Other")[2]


def test_a_name_in_a_file_can_only_be_a_torch_module():
    with pytest.raises(mae.InputError, match="builtins:print should be a subclass"):
        NetworkOptions.parse({"network": "builtins:print"})


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("obs.float()", r"shape \[rows, features\].*\[3, 8, 11, 11\]"),
        (f"{FLAT} * torch.nan", "NaN"),
        ("obs.board", r"failed.*\(mine.py, line 7\)"),
        ("None", "returned a NoneType"),
    ],
)
def test_a_bad_network_is_named_before_anything_starts(capsys, features, message):
    Path("mine.py").write_text(NET.format(features))
    settings = ("--set", "network=mine:Net", "--set", "observation=planes")
    code, _, error = run(capsys, "train", NAME, "--out", "run", *settings)
    assert (code, Path("run").exists()) == (2, False)
    assert re.search(f"the network Net.*{message}", error)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (lambda rows: [[0]], "gave wrong"),
        (lambda rows: rows.seat * np.nan, "gave wrong"),
        (lambda rows: 1 / 0, "failed"),
    ],
)
def test_a_bad_bot_is_named(actions, message):
    def make(batch, seed):
        return SimpleNamespace(act=actions)

    mae.register_player("bot", make)
    with pytest.raises(mae.InputError, match=rf"player 'bot' \(.*make\) {message}"):
        mae.evaluate(NAME, ["bot", "random"], 2)


@pytest.mark.parametrize("is_sound", [True, False])
def test_an_installed_plugin_needs_no_flag(folder, monkeypatch, is_sound):
    about = folder / "my_bots-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: my-bots\nVersion: 1.0")
    (about / "entry_points.txt").write_text("[multiagent_envs.plugins]\nbots = mine")
    source = "import multiagent_envs as mae\nmae.register_player('twin', mae.load_policy('baseline'))"
    Path("mine.py").write_text(source if is_sound else "raise KeyError('oops')")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(plugins, "_installed_are_loaded", False)
    if is_sound:
        assert mae.evaluate(NAME, ["twin", "random"], 2).players[0].name == "twin"
    for _ in range(2 * (not is_sound)):
        with pytest.raises(mae.InputError, match=r"plug-in mine.*uninstall my-bots.*oops"):
            mae.make_batch(NAME, 1)


@pytest.mark.parametrize("name", ["baseline", "self", "Two Words"])
def test_a_player_cannot_take_a_known_name(name):
    with pytest.raises(mae.InputError, match=repr(name)):
        mae.register_player(name, untrained())


def test_the_baseline_loads_by_name_and_a_game_is_rendered():
    policy = mae.load_policy("baseline", env="hunter-prey-v0")
    assert set(policy.networks) == {"hunter", "prey"}
    with pytest.raises(mae.InputError, match="scripted bot"):
        mae.load_policy("territory")
    snake = mae.load_policy("baseline")
    report = mae.evaluate(NAME, [snake, "safe_random"], 4, render="game.jsonl", num_snakes=2)
    assert (report.players[0].wins, mae.load_replay("game.jsonl").header.players) == (4, ["policy", "safe_random"])


@pytest.mark.parametrize(("observation", "depth"), [("planes", 8), ("flat-51s", 6)])
@pytest.mark.parametrize(("width", "height"), [(7, 9), (7, 8), (7, 5), (6, 7)])
def test_convolutions_run_over_the_board(observation, depth, width, height):
    batch = mae.make_batch(NAME, 1, observation=observation, width=width, height=height, num_snakes=2)
    layers = Convolutions(batch.roles["snake"].observation_space, (1,))
    assert (layers.layers[0].in_channels, layers.size) == (depth, width * height)


def test_saved_convolutions_keep_the_axis_that_they_were_trained_on():
    box, moves, shape = spaces.Box(0, 1, (8, 9, 7)), spaces.Discrete(4), NetworkOptions(network="conv", hidden=(4,))
    saved, obs = Network(box, moves, shape), {"state": torch.rand(2, 8, 9, 7)}
    weights = {name: tensor.numpy() for name, tensor in saved.state_dict().items()}
    loaded = restore_network(with_layout(box, channels_last=False), moves, shape, weights, "")
    np.testing.assert_array_equal(loaded(obs).detach(), saved(obs).detach())


@pytest.mark.parametrize("page", ["plugins.md", "data.md"])
def test_the_manuals_commands_run(page):
    text = (Path(__file__).parents[1] / "docs" / page).read_text()
    for name, source in re.findall(r"```py\n# (\S+)\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(source)
    commands = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    # -P keeps the working folder off the path, as it is for the installed command.
    script = "\n".join(["set -e", 'multiagent-envs() { "$PYTHON" -P -m multiagent_envs "$@"; }', *commands])
    environment = {**os.environ, "PYTHON": sys.executable}
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True, timeout=600)
    assert commands
    assert done.returncode == 0, done.stderr[-3000:]
