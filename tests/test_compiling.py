import os
import subprocess
import sys

CALLER = """
from callee import answer
from games.compiling import kernel

@kernel
def ask():
    return answer()

print(ask())
"""


def test_a_kernel_is_cached_until_a_helper_in_another_file_changes(tmp_path):
    def run(answer):
        (tmp_path / "callee.py").write_text(f"from games.compiling import helper\nanswer = helper(lambda: {answer})")
        done = subprocess.run([sys.executable, "-B", "caller.py"], cwd=tmp_path, capture_output=True, text=True)
        return done.stdout.strip(), "Compiling" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run(1), run(1), run(2)] == [("1", True), ("1", False), ("2", True)]


def test_a_run_with_bounds_checks_does_not_reuse_unchecked_kernels(tmp_path):
    (tmp_path / "reader.py").write_text(
        "import numpy\nfrom games.compiling import helper, kernel\n"
        "read = helper(lambda values: values[2])\n"
        "print(kernel(lambda values: read(values))(numpy.arange(9)[:2]))"
    )

    def run(checks):
        environment = os.environ | {"NUMBA_BOUNDSCHECK": checks}
        return subprocess.run([sys.executable, "reader.py"], cwd=tmp_path, env=environment, capture_output=True)

    assert run("0").stdout.strip() == b"2"
    assert b"IndexError" in run("1").stderr
