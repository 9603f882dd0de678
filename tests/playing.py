"""Helpers that play a batch."""

import numpy as np
import pond  # noqa: F401  (registers "pond-v0")
import tree

import multiagent_envs as mae
from multiagent_envs.player import RandomPlayer

# Every registered name with its defaults, and the options that take other paths through the code.
VARIANTS = [(name, {}) for name in mae.names()] + [
    (
        "battlesnake-v0",
        {"observation": "centred-planes", "ruleset": "wrapped", "width": 5, "height": 4, "max_turns": 9},
    ),
    ("battlesnake-v0", {"observation": "max-bordered-num", "ruleset": "royale", "shrink_every": 2, "max_size": 12}),
    ("battlesnake-v0", {"observation": "bordered-51s", "ruleset": "solo", "width": 3, "height": 3}),
    ("battlesnake-v0", {"ruleset": "constrictor", "width": 25, "height": 25, "num_snakes": 16, "rewards": "simple"}),
]


def random_actions(batch, steps, seed):
    player = RandomPlayer(batch, seed)
    return {role: player.act(step.decisions) for role, step in steps.items()}


def play(batch, count, steps=None):
    """Yields the opening, unless `steps` is given, and then `count` steps of seeded play."""
    if steps is None:
        steps = batch.reset()
        yield steps
    for index in range(count):
        steps = batch.step(random_actions(batch, steps, index))
        yield steps


def contents(steps):
    """Everything in a step, as a value to compare."""
    return [
        (
            rows.table.tolist(),
            [leaf.tobytes() for leaf in tree.flatten(rows.obs)],
            np.asarray(rows.action_mask).tolist(),
        )
        for step in steps.values()
        for rows in step
    ]
