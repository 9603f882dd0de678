"""Train one flat Bomberman policy: `python train/bomberman_ppo.py [--minutes M] [--out DIR] [--set KEY=VALUE]`."""

import sys
from typing import Any

from multiagent_envs.cli import main

# Copy this file and add any option of the game or setting of the trainer, such as
# "window": 11, "curriculum": [{"scenario": "coin-heaven"}, {"scenario": "classic", "opponents": ["self", "tactician"]}]
SETTINGS: dict[str, Any] = {}

if __name__ == "__main__":
    main(["train", "bomberman-v0", *sys.argv[1:]], SETTINGS)
