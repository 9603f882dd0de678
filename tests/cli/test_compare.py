"""The `compare` command."""

import json
import tarfile
from pathlib import Path

import pytest
from PIL import Image

from multiagent_envs.cli import main

OLD_RUNS = Path(__file__).parents[1] / "data" / "runs-0.1.0.tar.xz"


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(["compare", *arguments])
        return ending.value.code, " ".join("".join(capsys.readouterr()).split())

    return command


def write_run(name, points, **settings):
    Path(name).mkdir()
    description = {"format_version": 1, "env": "battlesnake-v0", "options": {}, "settings": settings}
    Path(name, "run.json").write_text(json.dumps(description))
    lines = [f"{steps / 10},{steps},{rating}" for steps, rating in points]
    Path(name, "progress.csv").write_text("\n".join(["seconds,agent_steps,rating", *lines]))
    return name


def test_seeds_are_a_group_with_students_interval_where_all_of_them_reach(compare):
    runs = [
        write_run("a", [(0, 0), (100, 100)], lr=0.1, seed=1),
        write_run("b", [(0, 0), (100, 700)], lr=0.2, seed=1),
        write_run("c", [(0, 0), (200, 400)], lr=0.1, seed=2),
        write_run("d", [(0, 0), (50, 0), (100, 300)], lr=0.1, seed=3),
    ]
    code, said = compare(*runs, "./a")
    assert code == 0
    assert "lr=0.1 3 100 200 ± 248 lr=0.2 1 100 700 Saved comparison.png" in said  # 4.303 * 100 / 3 ** 0.5
    assert "Replaced comparison.png" in compare(*runs, "--by-time")[1]


def test_runs_of_the_first_release_compare(compare):
    with tarfile.open(OLD_RUNS) as archive:
        archive.extractall(filter="data")
    code, said = compare("ppo", "--measure", "win_rate")
    assert (code, "win_rate" in said, "mean_score" in said) == (0, True, False)
    assert Image.open("comparison.png").width > 500
    assert "no measure in common" in compare("ppo", write_run("new", [(0, 0)]))[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "--out", "photo.png"], "is not a comparison of runs of ours"),
        (["a", "--out", "a/progress.csv"], "ending in .png"),
        (["a", "--measure", "ratng"], "did you mean 'rating'"),
        (["a", "nowhere"], "nowhere is not the folder of a training run"),
        (["young"], "no learning curve"),
        (["damaged"], "cannot read damaged/progress.csv"),
    ],
)
def test_bad_requests_are_refused_and_nothing_is_lost(arguments, message, compare):
    for name, points in (("a", [(0, 0)]), ("young", []), ("damaged", [(0, "x")])):
        write_run(name, points)
    Image.new("RGB", (2, 2)).save("photo.png")
    code, said = compare(*arguments)
    assert (code, message in said) == (2, True)
    assert Image.open("photo.png").size == (2, 2)
