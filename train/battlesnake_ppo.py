"""Train snakes by self-play: `python train/battlesnake_ppo.py [--minutes M] [--out DIR] [--set KEY=VALUE]`.

Copy this file and edit it. The flags are those of `multiagent-envs train`, and they override `SETTINGS`.
"""

import sys
from typing import Any

import multiagent_envs as mae
from multiagent_envs import cli

# Any option of the game, or setting of the trainer. The rest come from the game's training defaults.
SETTINGS: dict[str, Any] = {
    # "num_snakes": 2,
    # "rewards": {"won": 1, "died": -1, "ate_food": 0.05},
    # "curriculum": [7, 11, 19],
    # "opponents": {"self": 3, "league": 1},
    # "init": "baseline",
}


def on_metrics(metrics: dict[str, float]) -> None:
    """Gets the latest metrics about once a second. Send them on from here, as in `wandb.log(metrics)`."""


def train(name: str, **settings: Any) -> None:
    run = mae.train(name, callbacks=[on_metrics], **settings)
    # The run folder is now a player: mae.evaluate(name, [run, "territory"]).players[0].win_rate
    print(f"To see it play: python train/evaluate.py --player {run} --render game.gif")


if __name__ == "__main__":
    # Without the command line, this is train("battlesnake-v0", **SETTINGS).
    cli.main(["train", "battlesnake-v0", *sys.argv[1:]], SETTINGS, train)
