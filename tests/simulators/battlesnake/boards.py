"""Positions for tests."""

import numpy as np

import multiagent_envs as mae
from games.battlesnake import Game, plain
from games.battlesnake.config import Rules

MOVES = ["up", "down", "left", "right"]
STEPS = [(0, 1), (0, -1), (-1, 0), (1, 0)]
RULESETS = ["standard", "solo", "wrapped", "constrictor", "wrapped_constrictor", "royale"]
NO_NEW_FOOD = {"food_spawn_chance": 0, "minimum_food": 0}


def snake(*body, health=50):
    return {"health": health, "body": [list(point) for point in body]}


def position(*snakes, food=(), hazards=(), turn=5):
    return {"turn": turn, "food": [*map(list, food)], "hazards": [*map(list, hazards)], "snakes": list(snakes)}


def game_at(state, **options):
    return Game.from_state(state, **{"width": 7, "height": 7, **NO_NEW_FOOD, **options})


def batch_at(state, **options):
    """A batch of one game, moved to this position. Its snakes must all be alive."""
    options = {"width": 7, "height": 7, "num_snakes": len(state["snakes"]), **NO_NEW_FOOD, **options}
    batch = mae.make_batch("battlesnake-v0", 1, 0, autoreset=False, **options)
    rows = batch.reset()["snake"].decisions
    batch.games[:] = plain.load(plain.Position.parse(state), batch.options)
    return batch, batch.view(**{key: options[key] for key in options if key in batch.options.viewing}).observe(rows)


def random_rules(seed):
    """Small, crowded and hazardous boards, where the rare cases are common."""
    rng = np.random.default_rng(seed)
    width, height = rng.integers(3, 10, 2).tolist()
    return {
        "ruleset": RULESETS[seed % len(RULESETS)],
        "width": width,
        "height": height,
        "num_snakes": int(rng.integers(1, min(8, width * height // 2 - 1) + 1)),
        "map": {"hazards": rng.integers(0, (width, height), (rng.choice([0, 12]), 2)).tolist()},
        "hazard_damage": int(rng.choice([-10, 0, 14, 33, 100])),
        "food_spawn_chance": int(rng.choice([0, 15, 100])),
        "minimum_food": int(rng.choice([0, 1, 5])),
        "shrink_every": int(rng.integers(1, 9)),
    }


def random_play(seed, turns=60, **options):
    """Yields the batch and its decisions on each turn. Now and then a snake ignores its mask."""
    batch = mae.make_batch("battlesnake-v0", 1, seed, **{**random_rules(seed), **options})
    rng, rows = np.random.default_rng(seed), batch.reset()["snake"].decisions
    for _ in range(turns):
        yield batch, rows
        actions = (rng.random(rows.action_mask.shape) + 0.8 * rows.action_mask).argmax(axis=1)
        rows = batch.step({"snake": actions})["snake"].decisions


def rules_of(batch):
    return {name: getattr(batch.options, name) for name in Rules.model_fields}
