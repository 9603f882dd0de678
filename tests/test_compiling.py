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
