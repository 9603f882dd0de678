"""The compiled outlook against a plain one, which floods sets of cells."""

from collections import Counter

import numpy as np
import pytest
from boards import RULESETS, STEPS

import multiagent_envs as mae

# Boards on each side of the limit of the small bitboard, the smallest and the largest.
SIZES = [(3, 3), (6, 5), (11, 11), (14, 14), (15, 4), (4, 15), (25, 25)]


def step(cell, direction, options):
    x, y = cell[0] + direction[0], cell[1] + direction[1]
    return (x % options.width, y % options.height) if "wrapped" in options.ruleset else (x, y)


def around(cells, options):
    return {step(cell, direction, options) for cell in cells for direction in STEPS}


def plain_move(state, seat, first_cell, options):
    bodies = {other: [*map(tuple, snake["body"])] for other, snake in enumerate(state["snakes"]) if snake}
    length, area = len(bodies[seat]), options.width * options.height
    damage = {cell: layers * options.hazard_damage for cell, layers in Counter(map(tuple, state["hazards"])).items()}
    board = {(x, y) for x in range(options.width) for y in range(options.height)}
    free = {cell for cell in board if damage.get(cell, 0) < 99}.difference(*bodies.values())
    strong_heads = {body[0] for other, body in bodies.items() if other != seat and len(body) >= length}
    weak_heads = {body[0] for body in bodies.values() if len(body) < length}
    mine, strong, weak, newest, food_turns = set(), set(), set(), set(), []
    for turn in range(1, 2 * (options.width + options.height)):
        for body in [] if "constrictor" in options.ruleset else bodies.values():
            if turn <= len(body) and body[-turn] not in body[:-turn]:
                free.add(body[-turn])
        can_wait, offered = len(mine) >= 2 * (turn - 1), len(free)
        strong |= (taken := around(strong | strong_heads, options) & free)
        free -= taken
        mine |= (newest := ({first_cell} if turn == 1 else around(mine if can_wait else newest, options)) & free)
        free -= newest
        weak |= (taken := around(weak | weak_heads, options) & free)
        free -= taken
        food_turns += [turn for cell in state["food"] if tuple(cell) in newest]
        if len(free) == offered and (not can_wait or turn > length):
            break
    return [
        2 * len(mine) / area,
        len(mine) / length / 2,
        len(mine) >= length,
        sum(damage.get(cell, 0) > 0 for cell in mine) / max(len(mine), 1),
        (len(strong | weak) - len(weak)) / area,
        len(weak) / area,
        4 / (3 + food_turns[0]) if food_turns else 0,
        first_cell in around(strong_heads, options) & board,
    ]


def offset(start, end, options):
    sizes = np.array([options.width, options.height])
    direct = np.subtract(end, start)
    return (direct + sizes // 2) % sizes - sizes // 2 if "wrapped" in options.ruleset else direct


def plain_outlook(state, seat, mask, options):
    own = state["snakes"][seat]
    head, length = own["body"][0], len(own["body"])
    x, y = offset(own["body"][1], head, options).tolist() if state["turn"] else STEPS[0]
    values = []
    for is_allowed, direction in zip(mask, [(x, y), (-x, -y), (-y, x), (y, -x)], strict=True):
        values += plain_move(state, seat, step(head, direction, options), options) if is_allowed else [0] * 8
    rivals = [snake for snake in state["snakes"] if snake and snake is not own]
    longest = max((len(rival["body"]) for rival in rivals), default=0)
    values += [own["health"] / 100, length / 40, len(rivals) / 3, (length - longest) / 10]
    for rival in sorted(rivals, key=lambda rival: abs(offset(head, rival["body"][0], options)).sum())[:3]:
        (dx, dy), lead = offset(head, rival["body"][0], options), length - len(rival["body"])
        values += [(dx * x + dy * y) / 10, (dx * y - dy * x) / 10, lead / 4, 1 if lead > 0 else -1]
        values += [rival["health"] / 100, 2 / (1 + abs(dx) + abs(dy))]
    return np.clip(values + [0] * (54 - len(values)), -1, 1)


@pytest.mark.parametrize("ruleset", RULESETS)
@pytest.mark.parametrize(("width", "height"), SIZES)
def test_the_outlook_equals_a_plain_flood(ruleset, width, height):
    rng, area = np.random.default_rng([RULESETS.index(ruleset), width, height]), width * height
    batch = mae.make_batch(
        "battlesnake-v0",
        2,
        0,
        observation="outlook",
        ruleset=ruleset,
        width=width,
        height=height,
        num_snakes=int(rng.integers(2, min(7, area // 2))),
        map={"hazards": rng.integers(0, (width, height), (rng.choice([0, area // 4]), 2)).tolist()},
        hazard_damage=int(rng.choice([-10, 14, 33, 99])),
        minimum_food=int(rng.choice([1, area // 3])),  # much food makes snakes that outlast the flood
        shrink_every=9,
        **({"heuristics": []} if rng.random() < 0.3 else {}),
    )
    bot, rows = mae.make_player("territory", batch, seed=0), batch.reset()["snake"].decisions
    for turn in range(120):
        if turn % (1 + area // 10) == 0:
            for row, outlook in enumerate(rows.obs["outlook"]):
                expected = plain_outlook(
                    batch.state(rows.game[row]), rows.seat[row], rows.action_mask[row], batch.options
                )
                np.testing.assert_allclose(outlook, expected, atol=1e-6)
        rows = batch.step({"snake": bot.act(rows)})["snake"].decisions
