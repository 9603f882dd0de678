import numpy as np
import pytest
from rounds import bot_play, opening, played

import multiagent_envs as mae
from games.bomberman import Game


@pytest.mark.parametrize(
    ("rows", "scripts", "events", "scores"),
    [
        (["Ao", "x"], ["r"], [["COIN_COLLECTED", "MOVED_RIGHT"]], [1]),
        (["Ax"], ["r"], [["INVALID_ACTION"]], [0]),
        (["A...x"], ["BB"], [["INVALID_ACTION"]], [0]),
        (["A...x"], ["Brl"], [["INVALID_ACTION"]], [0]),
        (["AoB"], ["r", "l"], [["COIN_COLLECTED", "MOVED_RIGHT"], ["INVALID_ACTION"]], [1, 0]),
        (["AB"], ["r", "r"], [["INVALID_ACTION"], ["MOVED_RIGHT"]], [0, 0]),
        (["A*xxx"], ["Bddr."], [["BOMB_EXPLODED", "COIN_FOUND", *["CRATE_DESTROYED"] * 3, "WAITED"]], [0]),
        (["A...x"], ["B...."], [["BOMB_EXPLODED", "GOT_KILLED", "KILLED_SELF", "WAITED"]], [0]),
        (
            ["Ax.B"],
            ["Bddr.", "....."],
            [
                ["BOMB_EXPLODED", "CRATE_DESTROYED", "KILLED_OPPONENT", "OPPONENT_ELIMINATED", "WAITED"],
                ["GOT_KILLED", "WAITED"],
            ],
            [5, 0],
        ),
        (
            ["A...B"],
            ["Bddr..", ".....l"],
            [["KILLED_OPPONENT", "OPPONENT_ELIMINATED", "WAITED"], ["GOT_KILLED", "MOVED_LEFT"]],
            [5, 0],
        ),
        (["A...B"], ["Bddr..B", "......l"], [["INVALID_ACTION"], ["MOVED_LEFT"]], [0, 0]),
        (["A...B"], ["Bddr...B", "........"], [["BOMB_DROPPED"], ["WAITED"]], [0, 0]),
        (["A...B"], ["B.....", ".....l"], [None, ["GOT_KILLED", "MOVED_LEFT"]], [5, 0]),
        ([".A", ".#", ".B"], ["Brdd.", ".l..."], [["BOMB_EXPLODED", "WAITED"], ["WAITED"]], [0, 0]),
    ],
)
def test_steps(rows, scripts, events, scores):
    game, got = played(opening(*rows), *scripts)
    assert (got, [agent["score"] for agent in game.state()["agents"]]) == (events, scores)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_older_bomb_takes_a_crate_that_two_hit(order):
    _, events = played(opening("A.x.B"), "Bddr.", "Bddl.", order=order)
    assert ["CRATE_DESTROYED" in events[seat] for seat in order] == [True, False]


def test_a_lone_agent_plays_until_the_smoke_has_cleared():
    assert [played(opening("Ax"), "Bddr" + "." * waits)[0].over for waits in (4, 5)] == [False, True]


def test_a_round_terminates_after_400_steps():
    game, _ = played(opening("A.B"), "." * 400, "." * 400)
    with pytest.raises(mae.InputError, match="the game is over"):
        game.step([None, None])


def test_the_order_is_fair_and_a_copy_carries_on_alike():
    winners = []
    for seed in range(400):
        game = Game.from_state(opening("AoB"), seed)
        twin, events = game.copy(), game.step(["RIGHT", "LEFT"])
        assert twin.step(["RIGHT", "LEFT"]) == events
        winners.append(game.state()["agents"][0]["score"])
    assert 0.42 < np.mean(winners) < 0.58


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"step": 3}, "not an opening"),
        ({"agents": [{"xy": [2, 2]}]}, r"agent at \[2, 2\] is not on a free cell"),
        ({"agents": [{"xy": [1, 99]}]}, "not on a free cell"),
        ({"agents": [{"xy": [1, 1]}] * 2}, "two agents share"),
        ({"hidden_coins": [[3, 3]]}, "not on a crate"),
        ({"field": ["#######"] * 7}, "row 1 of the field"),
        ({"field": ["########"] * 8}, "must be odd"),
    ],
)
def test_an_impossible_state_is_refused(change, message):
    with pytest.raises(mae.InputError, match=message):
        Game.from_state(opening("A") | change)


@pytest.mark.parametrize(
    ("actions", "order"),
    [
        (["UP"], None),
        (["up", None], None),
        ([4, None], None),
        *((["BOMB", None], order) for order in ([0], [0, 0, 1], [0, 1, 2], [0.0, 1], 3)),
    ],
)
def test_a_refused_step_changes_nothing(actions, order):
    game = Game.from_state(opening("A.B"))
    before = game._games.tobytes()
    with pytest.raises(mae.InputError):
        game.step(actions, order)
    assert game._games.tobytes() == before


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"size": 7, "scenario": "loot-crate"},
        {"size": 63, "crate_density": 0.3, "coins": 900},
        {"size": 9, "crate_density": 1},
    ],
)
def test_openings(options):
    densities = []
    for seed in range(60):
        game = Game(seed, **options)
        state, size = game.state(), game.rules.size
        assert Game.from_state(state).state() == state
        floor, crates = (sum(row.count(cell) for row in state["field"] for cell in cells) for cells in ("x.", "x"))
        chance, coins = game.rules.stock
        assert (len(state["hidden_coins"]), len(state["coins"])) == (
            min(coins, crates),
            min(coins, floor) - min(coins, crates),
        )
        assert {tuple(agent["xy"]) for agent in state["agents"]} == {
            (x, y) for x in (1, size - 2) for y in (1, size - 2)
        }
        densities.append(crates / (floor - 12))
    assert np.mean(densities) == pytest.approx(chance / 2**16, abs=0.04)


def test_counts_in_the_infos_agree_with_the_board():
    batch = mae.make_batch("bomberman-v0", 3, 0, size=9, scenario="loot-crate", max_steps=90)
    for steps in bot_play(batch, "coin_collector", 200):
        rows = steps["agent"].decisions
        for game, *counts in zip(rows.game, *(rows.info[name] for name in ("coins", "crates", "rivals")), strict=True):
            state = batch.state(game)
            living = sum(agent["alive"] for agent in state["agents"])
            assert counts == [len(state["coins"]), "".join(state["field"]).count("x"), living - 1]


def test_each_bot_outscores_the_one_below_it():
    for stronger, weaker in (("tactician", "coin_collector"), ("coin_collector", "peaceful")):
        first, *others = mae.evaluate("bomberman-v0", [stronger, weaker], 300).players
        assert first.mean_score > 1.2 * max(other.mean_score for other in others)
