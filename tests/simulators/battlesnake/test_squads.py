"""Teams in Battlesnake, and the API's four squad switches."""

from itertools import product

import numpy as np
import pytest
from boards import MOVES, STEPS, batch_at, game_at, position, snake

import multiagent_envs as mae
from games.battlesnake import Game
from games.battlesnake.config import SQUAD_SWITCHES
from games.errors import InputError

TEAMS = [[0, 1], [2]]
ACROSS, UPWARDS, FAR = snake((3, 3), (2, 3), (1, 3), (0, 3)), snake((2, 2), (2, 1), (2, 0)), snake((6, 0), (6, 1))


def plain_turn(state, moves, teams, size, switches):
    """The rules on lists, with no grid to share: what the engine's squad ruleset does. The board wraps."""
    team = {seat: set(seats) for seats in teams for seat in seats}
    snakes = {seat: dict(each) for seat, each in enumerate(state["snakes"]) if each}
    for seat, each in snakes.items():
        head = (np.add(each["body"][0], STEPS[MOVES.index(moves[seat])]) % size).tolist()
        each["body"], each["health"] = [head, *each["body"][:-1]], each["health"] - 1
        if head in state["food"]:
            each["body"], each["health"] = each["body"] + each["body"][-1:], 100
    dead = {seat: "out-of-health" for seat in snakes if not snakes[seat]["health"]}
    bodies = {seat: snakes[seat]["body"] for seat in snakes if seat not in dead}
    for seat, body in bodies.items():
        hit = {other for other in bodies if body[0] in bodies[other][1:]}
        met = [other for other in bodies if other != seat and body[0] == bodies[other][0]]
        if seat in hit:
            dead[seat] = "snake-self-collision"
        elif hit and not (switches["allow_body_collisions"] and hit <= team[seat]):
            dead[seat] = "snake-collision"
        elif not hit and any(len(bodies[other]) >= len(body) for other in met):
            dead[seat] = "head-collision"
    for seat in snakes.keys() - dead.keys():
        own, mates = snakes[seat], [snakes[mate] for mate in team[seat] & snakes.keys()]
        if switches["shared_health"]:
            own["health"] = max(mate["health"] for mate in mates)
        if switches["shared_length"]:
            own["body"] = own["body"] + own["body"][-1:] * (max(len(mate["body"]) for mate in mates) - len(own["body"]))
        if switches["shared_elimination"] and team[seat] & dead.keys():
            dead[seat] = "squad-eliminated"
    return [None if seat in dead else snakes.get(seat) for seat in range(len(moves))], dead


@pytest.mark.parametrize("values", [*product([False, True], repeat=4)])
def test_random_games_agree_with_the_rules_on_lists(values):
    switches, rng = dict(zip(SQUAD_SWITCHES, values, strict=True)), np.random.default_rng(0)
    teams = [[0, 2, 3, 5], [1, 4]]
    options = {"ruleset": "wrapped", "width": 7, "height": 7, "num_snakes": 6, "teams": teams, **switches}
    batch = mae.make_batch("battlesnake-v0", 1, 0, minimum_food=3, autoreset=False, **options)
    rows, overlaps = batch.reset()["snake"].decisions, 0
    for _ in range(400):
        state, moves = batch.state(), ["up"] * 6
        assert Game.from_state(state, **options).state() == state
        actions = (rng.random(rows.action_mask.shape) + 0.9 * rows.action_mask).argmax(axis=1)
        for seat, action in zip(rows.seat, actions, strict=True):
            moves[seat] = MOVES[action]
        snakes, dead = plain_turn(state, moves, teams, 7, switches)
        is_masked = ~rows.action_mask[range(len(rows)), actions]
        assert all(seat in dead for seat in rows.seat[is_masked])
        rows = batch.step({"snake": actions})["snake"].decisions
        assert batch.state()["snakes"] == snakes
        assert {seat: batch.snapshot(0)["causes"][seat] for seat in dead} == dead
        cells = [cell for each in snakes if each for cell in {*map(tuple, each["body"])}]
        assert (batch.games["owner"] >= 0).sum() == len(set(cells))
        overlaps += len(cells) > len(set(cells))
        assert batch.finished[0] == (sum(any(snakes[seat] for seat in team) for team in teams) < 2)
        rows = batch.reset()["snake"].decisions if batch.finished[0] else rows
    assert overlaps > 50 if switches["allow_body_collisions"] else not overlaps


@pytest.mark.parametrize("may_cross", [False, True])
def test_a_team_mates_body_is_fatal_and_masked_unless_it_may_be_crossed(may_cross):
    state, options = position(ACROSS, UPWARDS, FAR), {"teams": TEAMS, "allow_body_collisions": may_cross}
    assert batch_at(state, **options)[1].action_mask[1].tolist() == [may_cross, False, True, True]
    deaths = game_at(state, **options).step(["right", "up", "left"])
    assert deaths == ([] if may_cross else [{"snake": 1, "cause": "snake-collision", "by": 0}])


def test_a_snake_is_still_masked_from_its_own_body_under_a_team_mate():
    coiled = snake((2, 2), (3, 2), (3, 3), (2, 3), (1, 3), (0, 3))
    over_it = snake((2, 3), (2, 4), (2, 5))
    _, rows = batch_at(position(coiled, over_it, FAR), teams=TEAMS, allow_body_collisions=True)
    assert rows.action_mask[:2].tolist() == [[False, True, True, False], [False, True, True, True]]


def test_a_dead_snake_waits_for_its_teams_result_and_shares_it():
    batch, _ = batch_at(position(ACROSS, UPWARDS, FAR), teams=TEAMS, rewards={"won": 1, "died": -1, "hit_self": -0.25})
    step = batch.step({"snake": [3, 1, 2]})["snake"]
    assert (step.decisions.seat.tolist(), len(step.endings)) == ([0, 2], 0)
    endings = batch.step({"snake": [3, 1]})["snake"].endings
    assert endings.reward.tolist() == [1, 0.75, -1]
    assert endings.info["cause"].tolist() == [None, "snake-self-collision", "wall-collision"]
    assert (batch.outcome.score.tolist(), batch.outcome.rank.tolist()) == ([[7, 7, 6]], [[1, 1, 2]])


@pytest.mark.parametrize("observation", ["planes", "flat-51s"])
def test_a_team_mate_shows_as_both_ones_own_body_and_anothers(observation):
    state = position(ACROSS, UPWARDS, FAR)
    alone, teamed = (batch_at(state, observation=observation, teams=teams)[1].obs for teams in ([], TEAMS))
    if observation != "planes":
        alone, teamed = (np.moveaxis(frames, -1, 1)[:, 1:] for frames in (alone, teamed))
    expected = alone.copy()
    expected[:2, 3] = alone[0, 3] + alone[1, 3]
    assert (teamed == expected).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teams": [[0, 1], [2]]}, "each of the seats 0 to 3 once"),
        ({"teams": [[0, 1], [1, 2, 3]]}, "each of the seats 0 to 3 once"),
        ({"teams": [[0, 1, 2, 3]]}, "two teams or more"),
        ({"teams": [[0, 1], [2, 3], []]}, "each with a seat"),
        ({"shared_health": True}, "shared_health needs teams"),
        ({"teams": [[0], [1, 2, 3, 4, 5]], "num_snakes": 6, "allow_body_collisions": True}, "at most 4 snakes"),
    ],
)
def test_wrong_teams_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        mae.make_batch("battlesnake-v0", 1, **options)
