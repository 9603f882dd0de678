"""Train snakes by RLlib's DQN, with masks: `python train/battlesnake_dqn.py [--minutes M] [--out DIR]`."""

import sys
from typing import Any

from multiagent_envs.cli import main

# Copy this file and add any option of the game or of the network, such as "network": "conv", "channels": [16, 32]
SETTINGS: dict[str, Any] = {"algo": "dqn"}

if __name__ == "__main__":
    main(["train", "battlesnake-v0", *sys.argv[1:]], SETTINGS)
