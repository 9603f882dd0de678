import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import games

CALLER = """
from callee import answer
from games.compiler.compiling import kernel

@kernel
def ask():
    return answer()

print(ask())
"""


def test_a_kernel_is_cached_until_a_helper_in_another_file_changes(tmp_path):
    def run(answer):
        (tmp_path / "callee.py").write_text(
            f"from games.compiler.compiling import helper\nanswer = helper(lambda: {answer})"
        )
        done = subprocess.run([sys.executable, "-B", "caller.py"], cwd=tmp_path, capture_output=True, text=True)
        return done.stdout.strip(), "Compiling" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run(1), run(1), run(2)] == [("1", True), ("1", False), ("2", True)]


def test_a_run_with_bounds_checks_does_not_reuse_unchecked_kernels(tmp_path):
    (tmp_path / "reader.py").write_text(
        "import numpy\nfrom games.compiler.compiling import helper, kernel\n"
        "read = helper(lambda values: values[2])\n"
        "print(kernel(lambda values: read(values))(numpy.arange(9)[:2]))"
    )

    def run(checks):
        environment = os.environ | {"NUMBA_BOUNDSCHECK": checks}
        return subprocess.run([sys.executable, "reader.py"], cwd=tmp_path, env=environment, capture_output=True)

    assert run("0").stdout.strip() == b"2"
    assert b"IndexError" in run("1").stderr


def test_code_that_a_race_left_under_another_name_is_not_run(tmp_path):
    (tmp_path / "halves.py").write_text(
        "import numpy\nfrom games.compiler.compiling import kernel\nhalf = kernel(lambda values: values[0] / 2)\n"
        "print(half(numpy.ones(1, int)), half(numpy.ones(1, float)))"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "halves.py"], cwd=tmp_path, env=environment).split()

    assert run() == [b"0.5", b"0.5"]
    one, other = tmp_path.rglob("*.nbc")
    shutil.copy(one, other)
    assert run() == [b"0.5", b"0.5"]


PLAY = """
import sys, multiagent_envs as mae
from multiagent_envs.envs.env_checker import contents, play
print(repr([contents(steps) for steps in play(mae.make_batch(sys.argv[1], 3, 0), 9)]))
"""


def test_many_processes_can_compile_at_once(tmp_path):
    def play_all():
        environment, names = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, ["kuhn-v0", "leduc-v0"] * 3
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        players = [subprocess.Popen([sys.executable, "-c", PLAY, name], env=environment, **pipes) for name in names]
        return [player.communicate()[0] for player in players]

    first = play_all()
    assert all(first)
    assert first == first[:2] * 3 == play_all()


@pytest.mark.parametrize("has_home", [True, False])
def test_an_install_that_cannot_be_written_works(tmp_path, has_home):
    """Root writes through any permission, so a file stands where each folder would have to be."""
    shutil.copytree(Path(games.__file__).parent, tmp_path / "games", ignore=shutil.ignore_patterns("__pycache__"))
    for source in tmp_path.rglob("__init__.py"):
        (source.parent / "__pycache__").touch()
    (tmp_path / "home").mkdir() if has_home else (tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    program = "import games.battlesnake as snakes; print(snakes.__file__, snakes.Game(0).over)"
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=environment | {"HOME": "home"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [str(tmp_path / "games/battlesnake/__init__.py"), "False"], done.stderr
    assert any(tmp_path.glob("home/.cache/multiagent-envs/kernels-*/*/*.nbc")) == has_home


def test_a_users_kernel_follows_changes_to_our_helpers_and_outlives_a_damaged_cache(tmp_path):
    shutil.copytree(Path(games.__file__).parent, tmp_path / "games", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/own.py").write_text(
        "from games.compiler.compiling import kernel\nfrom games.zero_sum.state import sign_of\n"
        "print(kernel(lambda: sign_of(7))())"
    )

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-B", "own.py"], cwd=tmp_path / "mine", env=environment, capture_output=True
        )
        return done.stdout.strip(), b"Compiling" in done.stderr

    assert run() == (b"1", True)
    for ending in ("nbc", "nbi"):
        next(tmp_path.rglob(f"*.{ending}")).write_bytes(b"")
        assert run() == (b"1", True)
    assert run() == (b"1", False)
    source = tmp_path / "games/zero_sum/state.py"
    source.write_text(source.read_text().replace("return (number > 0)", "return 5 * (number > 0)"))
    assert run() == (b"5", True)


def test_turning_the_compiler_off_is_refused_by_name():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", "import games.battlesnake"], env=environment, capture_output=True)
    assert b"NUMBA_DISABLE_JIT" in done.stderr.splitlines()[-1]


def test_a_second_start_compiles_nothing_once_the_modules_have_bytecode(tmp_path):
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONPYCACHEPREFIX": str(tmp_path / "pyc"),
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-c", PLAY, "kuhn-v0"]
    starts = [subprocess.run(command, env=environment, capture_output=True, text=True, check=True) for _ in range(2)]
    assert ["Compiling" in start.stderr for start in starts] == [True, False]
