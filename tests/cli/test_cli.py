import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from running import run

from multiagent_envs.cli.values import gather_values
from multiagent_envs.learning.policy_file import load_policy

SCRIPTS = Path(__file__).parents[2] / "train"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train battlesnak-v0", "did you mean 'battlesnake-v0'"),
        ("train battlesnake-v0 --set num_snake=2", "did you mean 'num_snakes'"),
        ("train battlesnake-v0 --set epoch=2", "did you mean 'epochs'"),
        ("train battlesnake-v0 --set width=3 --set height=3 --set num_snakes=8", "start cells for 4"),
        ("train battlesnake-v0 --set curriculum=[7,30]", "width is 30"),
        ("train battlesnake-v0 --set curriculum=[7,11] --set observation=planes", "centred or padded"),
        ("train battlesnake-v0 --set hidden=[64", "cannot read --set hidden"),
        ("train battlesnake-v0 --set width", "KEY=VALUE"),
        ("train battlesnake-v0 --minutes 0", "minutes is 0"),
        ("train battlesnake-v0 --algo a2c", "algo is 'a2c'"),
        ("train battlesnake-v0 --config missing.yaml", "no config file"),
        ("train battlesnake-v0 --out .", "never overwrites"),
        ("evaluate --player teritory", "did you mean 'territory'"),
        ("evaluate --player runs/none", "no policy file at runs/none"),
        ("evaluate --player damaged.safetensors", "it is damaged"),
        ("evaluate --player random --games 0", "games is 0"),
        ("evaluate --player random --player random --set num_snakes=1", "2 players for 1 seats"),
        ("evaluate --player random --render game.mp4", "ending in .gif"),
        ("evaluate --player random --render none/game.gif", "no folder"),
        ("evaluate --player random --set width=2027-13-45", "width is '2027-13-45'"),
        ("evaluate --player random --set width=0x_", "cannot read --set width"),
        ("evaluate --player random --set map={{a:1}:[]}", "map"),
        ("evaluate --player ~nobody-at-all/run", "no policy file"),
        ("tournament kuhn-v0 --player random --player damaged.safetensors --games 100000000", "games is 100000000"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("damaged.safetensors").write_bytes(b"\x10" + bytes(40))
    code, out, err = run(capsys, *arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert os.listdir() == ["damaged.safetensors"]


@pytest.mark.parametrize(
    "data",
    [
        b"width: 7\nrewards:\n  won: 2\n",
        b"\xef\xbb\xbf\r\nWidth: 7\r\n\r\nREWARDS:\r\n  Won: 2  # a note",
        '{"width": 7, "rewards": {"won": 2}}'.encode("utf-16"),
        b'{\n\t"width": 7,\n\t"rewards": {"won": 2}\n}',
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(data, tmp_path):
    (tmp_path / "config").write_bytes(data)
    values = gather_values({"width": 5, "lr": 1}, tmp_path / "config", ["map={Starts: [[0, 1]]}", "LR=3e-4"])
    assert values == {"width": 7, "lr": 3e-4, "rewards": {"won": 2}, "map": {"starts": [[0, 1]]}}


@pytest.mark.parametrize("text", ["width: 7\nwidth: 9", "width: 7\nWIDTH: 9"])
def test_a_key_given_twice_is_named(text, tmp_path, capsys):
    (tmp_path / "config").write_text(text)
    code, _, err = run(capsys, "evaluate", "--player", "random", "--config", tmp_path / "config")
    assert code == 2
    assert "width" in err


@pytest.mark.parametrize(
    "level", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}, {0}]}}", "{{a: {0}, b: {0}, c: {0}}}"]
)
def test_nested_aliases_are_refused_before_they_are_expanded(level, tmp_path, capsys):
    def config(depth):
        levels = (f"a{number + 1}: &a{number + 1} {level.format(f'*a{number}')}" for number in range(depth))
        (tmp_path / "config").write_text("\n".join(["a0: &a0 {x: 1}", *levels]))
        return tmp_path / "config"

    assert "x" in str(gather_values({}, config(1), [])["a1"])
    code, _, err = run(capsys, "evaluate", "--player", "random", "--config", config(30))
    assert (code, "aliases" in err) == (2, True)


def test_the_path_of_an_opponent_keeps_its_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Champion").mkdir()
    opponents = "{Self: 2, Best.safetensors: 1, runs/A: 1, Champion: 1, 2027-01-04: 1}"
    Path("config").write_text(f"Opponents: {opponents}")
    expected = {"opponents": {"self": 2, "Best.safetensors": 1, "runs/A": 1, "Champion": 1, "2027-01-04": 1}}
    assert gather_values({}, Path("config"), []) == gather_values({}, None, [f"opponents={opponents}"]) == expected


def test_json_stays_json_beside_a_terminal_rendering(capsys):
    code, out, err = run(capsys, "evaluate", "--player", "random", "--games", 10, "--json", "--render", "terminal")
    assert (code, json.loads(out)["games"]) == (0, 10)
    assert "Turn 0" in err


def test_the_light_paths_import_neither_ray_nor_torch():
    program = """
import sys, multiagent_envs as mae
from multiagent_envs.cli import main
mae.make_batch("battlesnake-v0", 2).reset()
for arguments in ("--help", "list", "evaluate --player random", "train battlesnake-v0 --set x=1"):
    try:
        main(arguments.split())
    except SystemExit:
        pass
print(sorted({"ray", "torch"} & set(sys.modules)))
"""
    out = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert out.splitlines()[-1] == "[]"


def test_ctrl_c_saves_a_run_that_evaluates_and_is_never_overwritten(tmp_path, capsys):
    command = [sys.executable, "-u", SCRIPTS / "battlesnake_ppo.py", "--minutes", "0.5", "--set", "curriculum=[7,9]"]
    command += ["--set", "evaluation_every=10000", "--set", "evaluation_games=8"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        assert any("steps/s" in line for line in process.stdout)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        rest = process.communicate(timeout=120)[0]
    assert (process.returncode, "Saved" in rest, "Traceback" in rest) == (130, True, False)

    (folder,) = (tmp_path / "runs").iterdir()
    assert json.loads((folder / "run.json").read_text())["format_version"] == 1
    assert load_policy(folder).options["width"] == 9
    assert Image.open(folder / "curve.png").width > 500
    assert b"evaluation/win_rate" in next(folder.glob("tensorboard/events.*")).read_bytes()
    assert list(folder.glob("checkpoints/0*/rllib_checkpoint.json"))
    code, out, _ = run(capsys, "evaluate", "--player", folder, "--player", "random", "--games", 50, "--json")
    assert (code, json.loads(out)["options"]["width"]) == (0, 9)
    assert run(capsys, "train", "battlesnake-v0", "--out", folder)[0] == 2
