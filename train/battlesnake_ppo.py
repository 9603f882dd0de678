"""Train snakes by self-play: `python train/battlesnake_ppo.py [--minutes M] [--out DIR] [--set KEY=VALUE]`."""

import sys
from typing import Any

from multiagent_envs.cli import main

# Copy this file and add any option of the game or setting of the trainer, such as
# "num_snakes": 2, "rewards": {"won": 1, "died": -1, "ate_food": 0.05}, "curriculum": [7, 11, 19], "hidden": [512, 128]
SETTINGS: dict[str, Any] = {}

if __name__ == "__main__":
    main(["train", "battlesnake-v0", *sys.argv[1:]], SETTINGS)
