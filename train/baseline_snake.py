"""Repeat the training of the `baseline` snake, in half an hour: `python train/baseline_snake.py OUT`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import typer

import multiagent_envs as mae
from multiagent_envs.files import require_unused
from multiagent_envs.learning.expert_iteration import train_with_search

WALLS = {"hazard_damage": 100}
WRAPPED = {"ruleset": "wrapped"}
SMALL_MAPS = ("hz_castle_wall", "hz_rivers_bridges", "hz_islands_bridges")
OTHER_MAPS = (
    *("empty", "healing_pools", "sinkholes", "snail_mode", "hz_inner_wall", "hz_rings", "hz_columns", "hz_spiral"),
    *("hz_scatter", "hz_grow_box", "hz_expand_box", "hz_expand_scatter", "hz_hazard_pits"),
)
# Each kind of game, and its weight among the episodes. Short games get more, and large boards get less.
KINDS: list[tuple[dict[str, Any], int]] = [
    ({}, 70),
    ({"num_snakes": 2}, 60),
    ({"ruleset": "royale"}, 14),
    ({"ruleset": "royale", "num_snakes": 2}, 4),
    (WRAPPED, 7),
    (WRAPPED | {"num_snakes": 2}, 2),
    (WRAPPED | {"map": "royale"}, 3),
    ({"ruleset": "constrictor"}, 25),
    ({"ruleset": "wrapped_constrictor"}, 25),
    ({"ruleset": "solo", "num_snakes": 1}, 1),
    ({"width": 7, "height": 7}, 6),
    ({"num_snakes": 8}, 2),
    ({"width": 19, "height": 19, "num_snakes": 6}, 1),
    *(({"map": name}, 2) for name in OTHER_MAPS),
    ({"map": "healing_pools", "hazard_damage": -14}, 1),
    *(({"map": name} | damage, 1) for name in SMALL_MAPS for damage in ({}, WALLS)),
    ({"map": "hz_islands_bridges"} | WRAPPED | WALLS, 2),
    ({"map": "arcade_maze"} | WRAPPED | WALLS, 1),
    ({"map": "arcade_maze"}, 1),
    ({"map": "hz_castle_wall_lg"}, 1),
    ({"map": "hz_rivers_bridges_lg"} | WALLS, 1),
]
# A second, short stage has many more games of the rulesets that the first learns worst.
HARD_KINDS: list[tuple[dict[str, Any], int]] = [
    ({"ruleset": "constrictor"}, 330),
    ({"ruleset": "wrapped_constrictor"}, 330),
    (WRAPPED, 30),
]
SETTINGS: dict[str, Any] = {
    "hidden": [192, 64, 64],
    "num_games": 1024,
    "minibatch_size": 2048,
    "num_snakes": 8,
    "max_turns": 1000,
}


def train(out: Path, kinds: list[tuple[dict[str, Any], int]], **settings: Any) -> Path:
    mix = [{"num_snakes": 4} | kind for kind, weight in kinds for _ in range(weight)]
    return train_with_search(out, mix=mix, **SETTINGS, **settings)


def main(out: Path) -> None:
    """Train the baseline snake in a new folder, and save it there as snakes.safetensors."""
    require_unused(out)
    torch.set_num_threads(1)  # the order of a sum, and so the result, depends on the number of threads
    first = train(out / "first", KINDS, steps=44_000_000, seed=1, lr=0.0012)
    second = train(out / "second", KINDS + HARD_KINDS, steps=5_000_000, seed=2, lr=0.0005, init=first)
    # A match takes its default rules from a policy's file, so the package's copy names the standard game.
    standard = mae.make_batch("battlesnake-v0", 1, observation="features").options.saved()
    replace(mae.load_policy(second), options=standard).save(out / "snakes.safetensors")


if __name__ == "__main__":
    typer.run(main)
