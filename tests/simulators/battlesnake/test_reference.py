"""Against games and openings recorded from the official engine."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

import multiagent_envs as mae
from games.battlesnake import Game

RULES = ("width", "height", "ruleset", "hazard_damage")
UNLIKELY = 1e-4


@pytest.fixture(scope="module")
def games(reference):
    return reference("battlesnake_games.jsonl.gz")


def turns_of(record):
    results = [turn["state"] for turn in record["turns"][1:]] + [record["final"]]
    return zip(record["turns"], results, strict=True)


def cells(points):
    return set(map(tuple, points))


def test_every_turn_matches(games):
    checked = 0
    for record in games:
        for turn, result in turns_of(record):
            rules = {name: record[name] for name in RULES}
            game = Game.from_state(turn["state"], food_spawn_chance=0, minimum_food=0, **rules)
            assert not game.over
            assert game.step(turn["moves"]) == turn["deaths"]
            state = game.state()
            assert (state["turn"], state["snakes"]) == (result["turn"], result["snakes"])
            assert state["food"] == sorted(turn["food_left"])
            checked += 1
        assert game.over == record["over"]
    assert checked == 29_828


def test_food_spawns_as_often_and_where_the_reference_does(games):
    theirs, ours, chances = 0, 0, 0
    for record in (record for record in games if record["map"] in ("standard", "royale")):
        rules = {name: record[name] for name in (*RULES, "food_spawn_chance", "minimum_food")}
        for turn, result in turns_of(record):
            game = Game.from_state(turn["state"], seed=chances, **rules)
            game.step(turn["moves"])
            if len(turn["food_left"]) < record["minimum_food"]:
                assert len(game.state()["food"]) == len(result["food"])
            else:
                chances += 1
                theirs += len(result["food"]) - len(turn["food_left"])
                ours += len(game.state()["food"]) - len(turn["food_left"])
            if len(result["food"]) > len(turn["food_left"]) and result["turn"] % 5 == 0:
                flooded = Game.from_state(turn["state"], **{**rules, "minimum_food": 625})
                flooded.step(turn["moves"])
                assert cells(result["food"]) <= cells(flooded.state()["food"])
    assert binomtest(ours, ours + theirs).pvalue > UNLIKELY


def test_royale_can_shrink_in_every_way_the_reference_did(games):
    shrinks = 0
    for record in (record for record in games if "royale" in (record["ruleset"], record["map"])):
        rules = {name: record[name] for name in (*RULES, "map", "shrink_every")}
        for turn, result in turns_of(record):
            is_due = result["turn"] % record["shrink_every"] == 0
            outcomes = []
            for seed in range(40 if is_due else 1):
                game = Game.from_state(turn["state"], seed=seed, **rules)
                game.step(turn["moves"])
                outcomes.append(game.state()["hazards"])
            assert sorted(result["hazards"]) in outcomes
            shrinks += is_due
    assert shrinks > 500


def features(heads, food):
    """What an opening is counted by: each seat's cell, each food, and how the first two seats stand."""
    return {
        "first": [tuple(heads[0])],
        "last": [tuple(heads[-1])],
        "pair": [(heads[0][0] == heads[-1][0], sum(heads[0]) % 4 == sum(heads[-1]) % 4)],
        "food": list(map(tuple, food)),
        "count": [len(food)],
    }


def test_openings_have_the_reference_frequencies(reference):
    for record in reference("battlesnake_starts.jsonl.gz"):
        batch = mae.make_batch("battlesnake-v0", 3000, 0, **{key: record[key] for key in record if key != "starts"})
        batch.reset()
        states = [batch.state(game) for game in range(batch.num_games)]
        ours = [features([snake["body"][0] for snake in state["snakes"]], state["food"]) for state in states]
        theirs = [features(start["heads"], start["food"]) for start in record["starts"]]
        for name in ours[0]:
            expected, seen = (Counter(item for each in side for item in each[name]) for side in (ours, theirs))
            assert seen.keys() <= expected.keys()
            if len(expected) > 1:
                shares = np.array(list(expected.values())) / expected.total()
                assert chisquare([seen[key] for key in expected], shares * seen.total()).pvalue > UNLIKELY
