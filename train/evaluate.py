"""Measure and watch players: `python train/evaluate.py --player runs/RUN --player safe_random --render game.gif`."""

import sys

from multiagent_envs.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
