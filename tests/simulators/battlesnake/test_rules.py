from collections import Counter

import numpy as np
import pytest
from boards import MOVES, RULESETS, game_at, position, random_rules, snake
from scipy.stats import binomtest, chisquare

import multiagent_envs as mae
from games.battlesnake import Game
from games.errors import InputError

BYSTANDER = snake((6, 5), (6, 4), (6, 3))
EAST = [(2, 2), (1, 2), (0, 2)]
WEST = [(4, 2), (5, 2), (6, 2)]

# before, moves, options, deaths as (snake, cause, by)
DEATHS = {
    "wall": (position(snake((0, 0), (1, 0), (2, 0))), ["left"], {}, [(0, "wall-collision", None)]),
    "no wall when wrapped": (position(snake((0, 0), (1, 0), (2, 0))), ["left"], {"ruleset": "wrapped"}, []),
    "neck": (position(snake(*EAST)), ["left"], {}, [(0, "snake-self-collision", 0)]),
    "own tail moves away": (position(snake((1, 1), (1, 2), (2, 2), (2, 1))), ["right"], {}, []),
    "own tail stays after a meal": (
        position(snake((1, 1), (1, 2), (2, 2), (2, 1), (2, 1))), ["right"], {}, [(0, "snake-self-collision", 0)]
    ),
    "hunger": (position(snake(*EAST, health=1)), ["up"], {}, [(0, "out-of-health", None)]),
    "hunger comes before the wall": (
        position(snake((0, 0), (1, 0), (2, 0), health=1)), ["left"], {}, [(0, "out-of-health", None)]
    ),
    "food on the last point": (position(snake(*EAST, health=1), food=[(2, 3)]), ["up"], {}, []),
    "stacked hazard": (position(snake(*EAST, health=29), hazards=[(2, 3)] * 2), ["up"], {}, [(0, "hazard", None)]),
    "food shields from hazard": (position(snake(*EAST, health=2), hazards=[(2, 3)], food=[(2, 3)]), ["up"], {}, []),
    "equal heads": (
        position(snake(*EAST), snake(*WEST), food=[(3, 2)]), ["right", "left"], {},
        [(0, "head-collision", 1), (1, "head-collision", 0)],
    ),
    "longer head": (position(snake(*EAST), snake(*WEST, (6, 1))), ["right", "left"], {}, [(0, "head-collision", 1)]),
    "heads that swap hit necks": (
        position(snake(*EAST), snake((3, 2), *WEST)), ["right", "left"], {},
        [(0, "snake-collision", 1), (1, "snake-collision", 0)],
    ),
    "a starved snake is no obstacle": (
        position(snake(*EAST), snake((3, 3), (3, 2), (3, 1), health=1)), ["right", "up"], {},
        [(1, "out-of-health", None)],
    ),
    "the longest of three is blamed": (
        position(snake(*EAST), snake(*WEST), snake((3, 3), (3, 4), (3, 5), (3, 6))), ["right", "left", "down"], {},
        [(0, "head-collision", 2), (1, "head-collision", 2)],
    ),
}  # fmt: skip

# the snake before, the board, its move, options, the snake after
CHANGES = {
    "move": (snake(*EAST), {}, "up", {}, snake((2, 3), (2, 2), (1, 2), health=49)),
    "no answer repeats the heading": (snake(*EAST), {}, None, {}, snake((3, 2), (2, 2), (1, 2), health=49)),
    "no answer is up at first": (snake(*[(2, 2)] * 3), {}, None, {}, snake((2, 3), (2, 2), (2, 2), health=49)),
    "no answer across an edge": (
        snake((0, 1), (6, 1), (5, 1)), {}, None, {"ruleset": "wrapped"}, snake((1, 1), (0, 1), (6, 1), health=49)
    ),
    "eat": (snake(*EAST), {"food": [(2, 3)]}, "up", {}, snake((2, 3), (2, 2), (1, 2), (1, 2), health=100)),
    "heal up to 100": (
        snake(*EAST), {"hazards": [(2, 3)] * 2}, "up", {"hazard_damage": -40}, snake((2, 3), (2, 2), (1, 2), health=100)
    ),
    "grow": (snake(*EAST), {}, "up", {"ruleset": "constrictor"}, snake((2, 3), (2, 2), (1, 2), (1, 2), health=100)),
}  # fmt: skip


@pytest.mark.parametrize(("before", "moves", "options", "deaths"), DEATHS.values(), ids=DEATHS)
def test_deaths(before, moves, options, deaths):
    assert [tuple(death.values()) for death in game_at(before, **options).step(moves)] == deaths


@pytest.mark.parametrize(("before", "board", "move", "options", "after"), CHANGES.values(), ids=CHANGES)
def test_changes(before, board, move, options, after):
    game = game_at(position(before, **board), **options)
    game.step([move])
    assert game.state()["snakes"] == [after]


@pytest.mark.parametrize(("ruleset", "over"), [("standard", True), ("solo", False)])
def test_the_last_snake_wins_unless_the_ruleset_is_solo(ruleset, over):
    game = game_at(position(snake(*EAST), BYSTANDER), ruleset=ruleset)
    game.step(["left", "up"])
    assert game.over == over


@pytest.mark.parametrize("seed", range(60))
def test_a_game_reloaded_every_turn_plays_like_one_that_runs_on(seed):
    rules = {**random_rules(seed), "food_spawn_chance": 0, "minimum_food": 0, "shrink_every": 10**6}
    game, rng = Game(seed, **rules), np.random.default_rng(seed)
    while not game.over and game.state()["turn"] < 150:
        reloaded = Game.from_state(game.state(), **rules)
        tries = [rng.choice(MOVES, rules["num_snakes"]).tolist() for _ in range(4)]
        moves = min(tries, key=lambda moves: len(game.copy().step(moves)))
        assert game.step(moves) == reloaded.step(moves)
        assert (game.state(), game.over) == (reloaded.state(), reloaded.over)


def test_food_lands_evenly_on_open_cells_one_percent_less_often_than_asked():
    start, landed, trials = position(snake((1, 0), (2, 0), (3, 0)), food=[(3, 3)]), Counter(), 12_000
    for seed in range(trials):
        game = game_at(start, seed=seed, width=4, height=4, ruleset="wrapped", food_spawn_chance=6)
        game.step(["left"])
        landed.update(tuple(cell) for cell in game.state()["food"] if cell != [3, 3])
    assert landed.keys() == set(np.ndindex(4, 4)) - {(0, 0), (1, 0), (2, 0), (0, 1), (3, 3)}
    assert chisquare(list(landed.values())).pvalue > 1e-3
    assert binomtest(landed.total(), trials, 0.05).pvalue > 1e-3 > binomtest(landed.total(), trials, 0.06).pvalue


def test_royale_takes_a_line_from_each_side_equally_often():
    lines = Counter()
    for seed in range(400):
        game = game_at(position(snake(*EAST), turn=8), seed=seed, map="royale", shrink_every=5, height=5)
        game.step(["up"])
        assert game.state()["hazards"] == []
        game.step(["right"])
        lines[tuple(map(tuple, game.state()["hazards"]))] += 1
    columns = [[(x, y) for y in range(5)] for x in (0, 6)]
    rows = [[(x, y) for x in range(7)] for y in (0, 4)]
    assert sorted(map(list, lines)) == sorted(columns + rows)
    assert chisquare(list(lines.values())).pvalue > 1e-3


@pytest.mark.parametrize("ruleset", RULESETS)
def test_every_size_opens_with_snakes_and_food_apart(ruleset):
    for size, count in [(3, 4), (4, 7), (6, 8), (7, 8), (8, 5), (9, 16), (11, 16), (12, 16), (14, 9), (25, 16)]:
        for seed in range(10):
            state = Game(seed, ruleset=ruleset, width=size, height=size, num_snakes=count).state()
            heads = {tuple(each["body"][0]) for each in state["snakes"]}
            assert all(each == snake(*[each["body"][0]] * 3, health=100) for each in state["snakes"])
            assert len(heads) == count
            assert not heads & set(map(tuple, state["food"]))
            assert not ("constrictor" in ruleset and state["food"])


def test_a_map_gives_hazards_and_start_cells():
    layout = {"hazards": [(1, 1), (1, 1), (2, 0)], "starts": [(0, 0), (4, 4), (0, 4)]}
    states = [Game(seed, width=5, height=5, num_snakes=2, map=layout).state() for seed in range(40)]
    assert all(state["hazards"] == [[1, 1], [1, 1], [2, 0]] for state in states)
    assert {tuple(state["snakes"][1]["body"][0]) for state in states} == set(layout["starts"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_snake": 2}, "unknown option 'num_snake'; did you mean 'num_snakes'"),
        ({"width": 26}, "width is 26; it should be less than or equal to 25"),
        ({"height": 7.5}, "height is 7.5"),
        ({"num_snakes": 0}, "num_snakes is 0"),
        ({"num_snakes": True}, "num_snakes is True"),
        ({"width": 3, "height": 3, "num_snakes": 5}, "a 3 x 3 board has start cells for 4"),
        ({"width": 6, "height": 6, "num_snakes": 9}, "start cells for 8"),
        ({"ruleset": "squad"}, "ruleset is 'squad'; it should be 'standard'"),
        ({"map": "arcade"}, "unknown map 'arcade'; did you mean 'arcade_maze'"),
        ({"map": {"hazards": [(11, 0)]}}, r"map hazard \[11, 0\] is off the 11 x 11 board"),
        ({"map": {"hazard": []}}, "did you mean 'hazards'"),
        ({"map": {"hazards": [(0, 0)] * 256}}, "256 layers"),
        ({"map": {"starts": [(0, 0), (1, 1)]}}, "the map has start cells for 2"),
        ({"map": {"starts": [(0, 0)] * 4}}, "start cell twice"),
        ({"heuristics": ["banned_walls"]}, "unknown heuristic 'banned_walls'"),
        ({"rewards": {"win": 1}}, "unknown event 'win'"),
        ({"rewards": {"won": float("nan")}}, "rewards.won is nan"),
        ({"observation": "max-bordered-51s", "width": 25}, "does not fit in max_size 21"),
        ({"window": 10}, "must be odd"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        mae.make_batch("battlesnake-v0", 1, **options)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (position(snake((7, 0), (6, 0), (5, 0))), r"segment \[7, 0\] is off the 7 x 7 board"),
        (position(snake((0, 0), (2, 0), (3, 0))), "has a gap"),
        (position(snake(*EAST), snake((1, 3), (1, 2), (1, 1))), r"snake 1 overlaps a snake at \[1, 2\]"),
        (position(snake(*EAST, health=0)), "snakes.0.health is 0"),
        (position(snake(*EAST), food=[(-1, 0)]), "food"),
        ({"turn": 0}, "snakes is missing"),
    ],
)
def test_impossible_positions_are_refused(state, message):
    with pytest.raises(InputError, match=message):
        game_at(state)


@pytest.mark.parametrize("moves", [["up"], ["up", "north"], ["up", 0], ["up", []], "up", None])
def test_bad_moves_change_nothing(moves):
    game = game_at(position(snake(*EAST), BYSTANDER))
    with pytest.raises(InputError, match="moves"):
        game.step(moves)
    assert game.state() == position(snake(*EAST), BYSTANDER)
