import json
import os
from pathlib import Path

import pytest
from running import run

import multiagent_envs as mae

EVALUATE = "evaluate --player safe_random --games 1 --set max_turns=4"
TOURNAMENT = "tournament battlesnake-v0 --player random --player safe_random --games 4"
WRITERS = [
    f"{EVALUATE} --render=out.gif",
    f"{EVALUATE} --render=out.html",
    f"{EVALUATE} --render=out.jsonl",
    "replay game.jsonl --render=out.html",
    "replay game.jsonl --battlesnake-log=out.jsonl",
    f"{TOURNAMENT} --csv=out.csv",
]


@pytest.fixture(autouse=True)
def replay(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(capsys, *EVALUATE.split(), "--render", "game.jsonl")[0] == 0
    return Path("game.jsonl")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(capsys, command):
    """Returns the message, having checked that nothing was played or written."""
    before = contents()
    code, out, err = run(capsys, *command.split())
    assert (code, out, err.count("\n"), contents()) == (2, "", 1, before)
    return err


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_replaces_only_its_own_kind_and_says_so(command, capsys):
    name = command.rpartition("=")[2]
    assert f"Saved {name}" in run(capsys, *command.split())[1]
    assert f"Replaced {name}" in run(capsys, *command.split())[1]
    policy = (Path(__file__).parents[1] / "data/policy-v1.safetensors").read_bytes()
    for other in (policy, b"<!doctype html><title>Mine</title>", b'{"loss": 1}\n', b"player,age\nAda,36\n"):
        Path(name).write_bytes(other)
        assert "name another file" in refusal(capsys, command)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("replay game.jsonl --render ./game.jsonl", "already uses it"),
        ("replay game.jsonl --render link.jsonl", "already uses it"),
        ("replay game.jsonl --render new.jsonl --battlesnake-log new.jsonl", "already uses it"),
        ("replay game.jsonl --render log.jsonl", "not a replay"),
        ("replay log.jsonl --battlesnake-log game.jsonl", "not a Battlesnake log"),
        ("replay game.jsonl --battlesnake-log .", "not a Battlesnake log"),
        ("replay game.jsonl --battlesnake-log none/new.log", "no folder"),
        ("replay game.jsonl --battlesnake-log new.log --render new.mp4", "ending in .gif"),
        (f"{EVALUATE} --render {'x' * 300}.gif", "too long"),
        (f"{TOURNAMENT} --out game.jsonl/cup", "Not a directory"),
        (f"{TOURNAMENT} --out {'x' * 300}", "too long"),
        (f"{TOURNAMENT} --out cup.csv --csv cup.csv", "already uses it"),
        ("solve kuhn-v0 --iterations 1 --out game.jsonl/run", "Not a directory"),
    ],
    ids=lambda value: value[-40:],
)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(command, message, capsys):
    os.symlink("game.jsonl", "link.jsonl")
    run(capsys, "replay", "game.jsonl", "--battlesnake-log", "log.jsonl")
    assert message in refusal(capsys, command)


@pytest.mark.parametrize("command", [*WRITERS[2:], f"{TOURNAMENT} --out=out"])
def test_a_tilde_is_the_home_folder(command, capsys, monkeypatch, tmp_path):
    (home := tmp_path / "home").mkdir()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    assert run(capsys, *command.replace("=out", "=~/out").split())[0] == 0
    assert ([path.stem for path in home.iterdir()], sorted(os.listdir())) == (["out"], ["game.jsonl", "home"])
    (home / "rules.yaml").write_text("width: 9")
    assert json.loads(run(capsys, *EVALUATE.split(), "--config=~/rules.yaml", "--json")[1])["options"]["width"] == 9
    mae.Table([[0]], [[1]]).save("~/table.safetensors")
    assert mae.load_player(home / "table.safetensors").values.tolist() == [[1]]


@pytest.mark.parametrize("output", ["--battlesnake-log new.log", "--render new.gif", "--render new.html"])
@pytest.mark.parametrize("damage", [{"snakes": 3}, {"snakes": [{"body": []}]}, {"width": None}, {"food": [[1]]}])
def test_a_damaged_later_frame_is_named(output, damage, replay, capsys):
    change_line(replay, 3, lambda frame: frame["state"].update(damage))
    assert "frame 2 of the replay is damaged" in refusal(capsys, f"replay game.jsonl {output}")


def test_a_damaged_header_is_refused(replay, capsys):
    change_line(replay, 0, lambda header: header["options"].update(map=7))
    assert "map is 7" in refusal(capsys, "replay game.jsonl --battlesnake-log new.log")


def change_line(path, number, change):
    lines = [*map(json.loads, path.read_text().splitlines())]
    change(lines[number])
    path.write_text("\n".join(map(json.dumps, lines)))
