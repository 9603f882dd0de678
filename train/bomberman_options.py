"""Train a high agent and its three options together: `python train/bomberman_options.py [--minutes M] [--out DIR]`."""

import sys
from typing import Any

from multiagent_envs.cli import main

# Copy this file and add any option of the game or setting of the trainer. `rewards` shapes the game's reward, and
# `low_rewards` those of the options: "rewards": {"got_killed": -5}, "low_rewards": {"kill": {"timeout": 0}}
SETTINGS: dict[str, Any] = {}

if __name__ == "__main__":
    main(["train", "bomberman-options-v0", *sys.argv[1:]], SETTINGS)
