"""Solve a game by NXDO: `python train/nxdo.py [ENV] [--minutes M] [--out DIR] [--resume] [--set KEY=VALUE]`."""

import sys
from typing import Any

from multiagent_envs.cli import main

# Copy this file and add any option of the game or setting of the solver, such as
# "clones": 20, "meta": "nfsp", "response_steps": 2_000_000
SETTINGS: dict[str, Any] = {}

if __name__ == "__main__":
    has_env = len(sys.argv) > 1 and not sys.argv[1].startswith("-")
    main(["solve", *([] if has_env else ["leduc-v0"]), "--method", "nxdo", *sys.argv[1:]], SETTINGS)
