import numpy as np
import pytest
from boards import MOVES, batch_at, position, random_play, rules_of, snake

import multiagent_envs as mae
from games.battlesnake import Game
from multiagent_envs.envs.battlesnake.options import EVENTS

CORNERED = snake((0, 1), (1, 1), (2, 1))
EAST = snake((2, 2), (1, 2), (0, 2))
WEST = snake((4, 2), (5, 2), (6, 2))
WALL_OF_BODY = snake((3, 3), (3, 2), (3, 1))
CERTAIN = ["banned_forbidden_moves", "banned_wall_hits", "banned_starvation", "banned_body_hits"]

MASKS = [
    (position(CORNERED), [], "up down left right"),
    (position(CORNERED), ["banned_forbidden_moves"], "up down left"),
    (position(CORNERED), "banned_wall_hits", "up down right"),
    (position(EAST, WALL_OF_BODY), CERTAIN, "up down"),
    (position(EAST, {**WALL_OF_BODY, "health": 1}), CERTAIN, "up down right"),
    (position(EAST, snake((3, 4), (3, 3), (3, 2))), CERTAIN, "up down right"),
    (position({**EAST, "health": 10}, hazards=[(2, 3)]), CERTAIN, "down right"),
    (position({**EAST, "health": 1}), CERTAIN, "up down right"),
    (position(EAST, WEST), ["banned_head_on_risks"], "up down left"),
    (position(snake((2, 2), (1, 2), (0, 2), (0, 1)), WEST), ["banned_head_on_risks"], "up down left right"),
    (position({**EAST, "health": 30}, food=[(2, 1)]), ["go_to_food_if_close"], "down"),
    (position({**EAST, "health": 31}, food=[(2, 1)]), ["go_to_food_if_close"], "up down left right"),
    (position(CORNERED), [*CERTAIN, lambda state, seat: [state["snakes"][seat]["health"] == 50, 0, 1, 1]], "up"),
    (position(CORNERED), [*CERTAIN, lambda state, seat: [False, False, True, False]], "up down"),
]


@pytest.mark.parametrize(("state", "heuristics", "allowed"), MASKS)
def test_masks(state, heuristics, allowed):
    _, rows = batch_at(state, heuristics=heuristics)
    assert np.array(MOVES)[rows.action_mask[0]].tolist() == allowed.split()


def test_a_function_speaks_of_the_board_whatever_the_view():
    _, rows = batch_at(
        position(EAST), observation="centred-planes", heuristics=[lambda *_: [True, False, False, False]]
    )
    assert rows.action_mask.tolist() == [[False, False, True, False]]


@pytest.mark.parametrize("seed", range(36))
def test_the_default_mask_bans_only_certain_death_and_all_of_it_but_heads(seed):
    rng = np.random.default_rng(seed)
    for batch, rows in random_play(seed, turns=40):
        game = Game.from_state(batch.state(), **rules_of(batch))
        moves = [None] * batch.num_seats
        for seat, mask in zip(rows.seat, rows.action_mask, strict=True):
            moves[seat] = rng.choice(np.array(MOVES)[mask]).item()
        for seat, mask in zip(rows.seat, rows.action_mask, strict=True):
            deaths = [game.copy().step([*moves[:seat], move, *moves[seat + 1 :]]) for move in MOVES]
            causes = np.array([next((d["cause"] for d in each if d["snake"] == seat), "") for each in deaths])
            assert (causes[~mask] != "").all()
            assert (causes != "").all() or np.isin(causes[mask], ["", "head-collision"]).all()


REWARDS = [
    (position(EAST, WEST, food=[(2, 3)]), "up up", ["another_turn ate_food", "another_turn"]),
    (position(CORNERED, WEST), "left up", ["died hit_wall", "another_turn won"]),
    (position(EAST, WEST), "left up", ["died hit_self forbidden_move", "another_turn won"]),
    (position(snake((1, 1), (1, 2), (2, 2), (2, 1), (2, 0))), "right", ["died hit_self"]),
    (position(EAST, WEST), "right left", ["died was_eaten", "died was_eaten"]),
    (
        position(EAST, snake(*WEST["body"], (6, 1))),
        "right left",
        ["died was_eaten", "another_turn won ate_another_snake"],
    ),
    (
        position(EAST, WALL_OF_BODY, snake((6, 5), (6, 4), (6, 3))),
        "right up up",
        ["died hit_other_snake", "another_turn other_snake_hit_body", "another_turn"],
    ),
    (
        position({**EAST, "health": 1}, {**WEST, "health": 5}, hazards=[(4, 3)]),
        "up up",
        ["died starved", "died hazard"],
    ),
]


@pytest.mark.parametrize(("state", "moves", "events"), REWARDS)
def test_rewards_follow_events(state, moves, events):
    values = {event: 2.0**index for index, event in enumerate(EVENTS)}
    batch, _ = batch_at(state, rewards=values)
    step = batch.step({"snake": [MOVES.index(move) for move in moves.split()]})["snake"]
    paid = {seat: reward for rows in step for seat, reward in zip(rows.seat, rows.reward, strict=True)}
    assert paid == {seat: sum(values[event] for event in names.split()) for seat, names in enumerate(events)}


def test_default_rewards_infos_and_outcome():
    batch, _ = batch_at(position(EAST, WEST, CORNERED))
    first = batch.step({"snake": [0, 0, 2]})["snake"]
    assert first.decisions.reward.tolist() == [0, 0]
    assert {name: column.tolist() for name, column in first.endings.info.items()} == {
        "turn": [6],
        "health": [49],
        "length": [3],
        "cause": ["wall-collision"],
    }
    last = batch.step({"snake": [1, 0]})["snake"].endings
    assert (last.reward.tolist(), last.truncated.tolist()) == ([-1, 1], [False, False])
    assert (batch.outcome.score.tolist(), batch.outcome.rank.tolist()) == ([[6, 7, 5]], [[2, 1, 3]])


@pytest.mark.parametrize("ruleset", ["standard", "wrapped", "royale", "constrictor"])
def test_each_bot_beats_three_of_the_one_before(ruleset):
    for stronger, weaker, least in [
        ("safe_random", "random", 0.9),
        ("territory", "safe_random", 0.65 if ruleset == "constrictor" else 0.95),
    ]:
        report = mae.evaluate("battlesnake-v0", [stronger, weaker], 100, ruleset=ruleset)
        assert report.players[0].win_rate >= least


def test_bots_play_the_same_game_in_any_view():
    plain, centred = (
        mae.evaluate("battlesnake-v0", ["territory", "safe_random"], 30, observation=observation).players
        for observation in ("planes", "centred-planes")
    )
    assert plain == centred


def test_a_bot_refuses_rows_from_another_batch():
    small, large = (mae.make_batch("battlesnake-v0", games) for games in (1, 9))
    small.reset()
    with pytest.raises(mae.InputError, match="another batch"):
        mae.make_player("territory", small).act(large.reset()["snake"].decisions)
