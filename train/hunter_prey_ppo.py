"""Train a policy for each species: `python train/hunter_prey_ppo.py [--minutes M] [--out DIR] [--set KEY=VALUE]`."""

import sys
from typing import Any

from multiagent_envs.cli import main

# Copy this file and add any option of the game or setting of the trainer, such as
# "preset": "classic", "width": 50, "height": 50, "rewards": {"ate": 1, "eaten": -1}
SETTINGS: dict[str, Any] = {}

if __name__ == "__main__":
    main(["train", "hunter-prey-v0", *sys.argv[1:]], SETTINGS)
