"""Running the command in this process."""

import pytest

from multiagent_envs.cli import main


def run(capsys, *arguments):
    """Returns the exit code, the standard output and the standard error."""
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    return stop.value.code, *capsys.readouterr()
