"""The official maps: against the official engine's logs, and against what each map promises."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from boards import MOVES, NO_NEW_FOOD, position, snake
from scipy.stats import binomtest

import multiagent_envs as mae
from games.battlesnake import Game, plain
from games.battlesnake.maps import MAPS
from games.battlesnake.state import Schedule, cell_at
from games.errors import InputError
from multiagent_envs.arena.match import Lineup
from multiagent_envs.arena.rules import merge_rules

ENV = "battlesnake-v0"


def read_log(lines):
    """Returns an official log's options, and its positions."""
    game, *requests, _ = lines
    settings, first = game["ruleset"]["settings"], requests[0]["board"]
    options = {
        "map": game["map"],
        "ruleset": game["ruleset"]["name"],
        "width": first["width"],
        "height": first["height"],
        "num_snakes": len(first["snakes"]),
        "food_spawn_chance": settings["foodSpawnChance"],
        "minimum_food": settings["minimumFood"],
        "hazard_damage": settings["hazardDamagePerTurn"],
        "shrink_every": settings["royale"]["shrinkEveryNTurns"],
    }

    def points(listed):
        return [[point["x"], point["y"]] for point in listed]

    def state(turn, board):
        living = {each["id"]: {"health": each["health"], "body": points(each["body"])} for each in board["snakes"]}
        hazards = sorted(point for point in points(board["hazards"]) if point[1] < board["height"])
        snakes = [living.get(each["id"]) for each in first["snakes"]]
        return {"turn": turn, "food": sorted(points(board["food"])), "hazards": hazards, "snakes": snakes}

    return options, [state(request["turn"], request["board"]) for request in requests]


def possible_moves(before, after, options):
    """A log has no moves. Those of the snakes that died, or were moved to a new maze, are not known."""
    choices = []
    for old, new in zip(before["snakes"], after["snakes"], strict=True):
        dx, dy = np.subtract(new["body"][0], old["body"][0]) if new else (0, 0)
        step = (dx + 1) % options["width"] - 1, (dy + 1) % options["height"] - 1
        move = dict(zip([(0, 1), (0, -1), (-1, 0), (1, 0)], MOVES, strict=True)).get(step)
        choices.append([None] if old is None else [move] if move and options["map"] != "solo_maze" else MOVES)
    return [*product(*choices)]


def follow(start, moves, after, wanted, tries=3000):
    """Returns the game after these moves, if seeds give the wanted hazards, amount of food and each cell of food."""

    def play(seed, **changes):
        game = start.copy()
        for name, value in {"rng": seed, **changes}.items():
            game._games[name] = value
        game.step(moves)
        return game._games

    flooded = play(0, minimum_food=625)
    if plain.dump(flooded[0])["snakes"] != after["snakes"]:
        return None
    if wanted["schedule"] == Schedule.MAZE and (start._games["hazard"] != wanted["hazard"]).any():
        return flooded  # no seed would build the same maze
    found, has_count, unseen = None, False, wanted["food"] & ~flooded["food"]
    for games in map(play, range(tries)):
        found = games if (games["hazard"] == wanted["hazard"]).all() else found
        has_count, unseen = has_count or games["food_count"] == wanted["food_count"], unseen & ~games["food"]
        if found is not None and has_count and not unseen.any():
            return found
    return None


def check_game(options, states, moves=None):
    """A position does not show where hazards spread from, or which spots the dead have closed; those carry over."""
    hidden = {(0, 0)}
    for turn, (before, after) in enumerate(pairwise(states)):
        start, wanted, results = Game.from_state(before, **options), Game.from_state(after, **options)._games, []
        if start.over:
            return
        for hypothesis, move in product(hidden, [moves[turn]] if moves else possible_moves(before, after, options)):
            start._games["origin"], start._games["closed_spots"] = hypothesis
            results.append(follow(start, move, after, wanted))
        hidden = {games[["origin", "closed_spots"]].item() for games in results if games is not None}
        assert hidden, f"turn {turn} cannot happen"


def openings(count, **options):
    batch = mae.make_batch(ENV, count, 0, **options)
    batch.reset()
    return [batch.state(game) for game in range(count)]


def test_there_is_a_log_for_every_map(reference):
    assert len(MAPS) == 25
    assert all(reference(f"official_logs/{name}.jsonl.gz")[0]["map"] == name for name in MAPS.keys() - {"royale"})


@pytest.mark.parametrize("name", MAPS)
def test_every_turn_of_the_official_log_can_happen(reference, name):
    options, states = read_log(reference(f"official_logs/{name}.jsonl.gz"))
    ours, first = openings(100, **options), states[0]
    assert name == "solo_maze" or first["hazards"] in [state["hazards"] for state in ours]
    assert len(first["food"]) in {len(state["food"]) for state in ours}
    assert all(any(each in state["snakes"] for state in ours) for each in first["snakes"])
    assert name == "solo_maze" or all(any(food in state["food"] for state in ours) for food in first["food"])
    check_game(options, states)


def hazards_by_turn(name, turns, seed=0, **options):
    """Plays a snake that circles in a corner, and never goes hungry."""
    circling = position(snake((0, 0), (1, 0), (1, 1), health=100), turn=0)
    circling["hazards"] = Game(seed, map=name, num_snakes=1, **options).state()["hazards"]
    game = Game.from_state(circling, seed, map=name, hazard_damage=0, **NO_NEW_FOOD, **options)
    history = []
    for turn in range(turns + 1):
        history.append(Counter(map(tuple, game.state()["hazards"])))
        game._games["health"] = 100
        game.step([("up", "right", "down", "left")[turn % 4]])
    return history


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("hz_spiral", {2: 0, 3: 1, 5: 1, 6: 2, 27: 9, 700: 121}),
        ("hz_scatter", {1: 0, 2: 1, 241: 120, 242: 121, 300: 121}),
        ("hz_expand_scatter", {0: 0, 1: 1, 2: 1, 3: 2, 241: 121, 300: 121}),
        ("hz_grow_box", {0: 0, 1: 1, 12: 1, 13: 2, 241: 121, 300: 121}),
        ("hz_expand_box", {1: 1, 20: 1, 21: 9, 181: 121, 300: 121}),
        ("hz_hazard_pits", {25: 0, 26: 21, 51: 42, 101: 84, 175: 84, 176: 0}),
        ("healing_pools", {0: 2, 25: 2, 26: 1, 51: 0, 99: 0}),
        ("sinkholes", {1: 0, 2: 1, 26: 1, 27: 6, 52: 27, 102: 149, 300: 149}),
        ("snail_mode", {0: 0, 1: 3, 2: 5, 3: 6, 50: 6}),
    ],
)
def test_hazards_come_on_schedule(name, layers):
    history = hazards_by_turn(name, max(layers))
    assert {turn: history[turn].total() for turn in layers} == layers


@pytest.mark.parametrize("name", ["hz_spiral", "hz_expand_scatter"])
def test_a_loaded_position_goes_on_from_the_same_origin(name):
    for seed in range(10):
        history = hazards_by_turn(name, 27 if name == "hz_spiral" else 17, seed)
        (origin,) = next(filter(None, history))
        state = position(snake((0, 0), (1, 0)), hazards=history[-1], turn=len(history) - 1)
        is_at_edge = 10 in origin  # there a cut-off square fits several origins
        assert is_at_edge or Game.from_state(state, map=name)._games["origin"] == cell_at(*origin)


def test_the_spiral_goes_up_and_then_clockwise():
    history = hazards_by_turn("hz_spiral", 30)
    cells = np.array([next(iter(history[turn] - history[turn - 1])) for turn in range(3, 31, 3)])
    around = [[0, 1], [1, 1], [1, 0], [1, -1], [0, -1], [-1, -1], [-1, 0], [-1, 1], [-1, 2]]
    assert (cells[1:] - cells[0]).tolist() == around


def test_arcade_food_lands_on_its_spots_a_point_more_often_than_asked():
    batch = mae.make_batch(
        ENV, 10_000, 0, map="arcade_maze", minimum_food=0, food_spawn_chance=4, observation="centred-planes", window=3
    )
    rows = batch.reset()["snake"].decisions
    batch.step({"snake": np.full(len(rows), 2)})
    fed = batch.games["food_count"].nonzero()[0]
    assert binomtest(len(fed), batch.num_games, 0.05).pvalue > 0.001
    spots = {tuple(batch.state(game)["food"][0]) for game in fed}
    assert spots == {(1, 1), (17, 1), (9, 1), (9, 5), (3, 11), (9, 11), (15, 11), (9, 17)}


def test_a_castle_gets_two_foods_from_turn_11_and_none_where_a_snake_fell():
    def food_after(turn, first_move):
        state = position(snake((3, 5), (4, 5), (5, 5)), snake((0, 0), (0, 0), (0, 0)), turn=turn)
        games = [Game.from_state(state, seed, map="hz_castle_wall", ruleset="solo", num_snakes=2) for seed in range(20)]
        for game, moves in product(games, ([first_move, "right"], ["up", "right"], ["right", "right"])):
            game.step(moves)
        foods = [game.state()["food"] for game in games]
        return {len(food) for food in foods}, {tuple(cell) for food in foods for cell in food}

    assert food_after(7, "up")[0] == {0}
    assert food_after(8, "up") == ({1}, {(2, 5), (5, 2), (5, 8), (8, 5)})
    assert food_after(20, "up")[0] == {2}
    fallen = position(snake((3, 5), (2, 5), (1, 5), (0, 5)), snake((0, 0), (0, 0), (0, 0)), turn=20)
    for seed in range(20):
        game = Game.from_state(fallen, seed, map="hz_castle_wall", ruleset="solo", num_snakes=2)
        game.step(["left", "right"]), game.step([None, "right"])
        assert len(game.state()["food"]) == 2
        assert [2, 5] not in game.state()["food"]


def way_to_food(state, width, height):
    walls = {*map(tuple, state["hazards"]), *map(tuple, state["snakes"][0]["body"])}
    ways = [(tuple(state["snakes"][0]["body"][0]), [])]
    for (x, y), moves in ways:
        if [x, y] in state["food"]:
            return moves
        for move, cell in zip(MOVES, [(x, y + 1), (x, y - 1), (x - 1, y), (x + 1, y)], strict=True):
            if cell not in walls and 0 <= cell[0] < width and 0 < cell[1] < height:
                walls.add(cell)
                ways.append((cell, [*moves, move]))
    return None


@pytest.mark.parametrize("size", [(11, 11), (25, 25)])
def test_each_food_leads_to_a_larger_maze_until_the_food_flees(size):
    width, height = size
    game, levels = Game(1, map="solo_maze", width=width, height=height, hazard_damage=100), height - 2 - 7 + 6
    for level in range(levels + 1):
        state, side = game.state(), min(7 + level, height - 2)
        corner = (width - side) // 2
        assert state["snakes"] == [snake((corner, corner), *[(corner, corner - 1)] * (level + 2), health=100)]
        assert sum(1 << width - 1 - x for x, y in state["hazards"] if y == 0) == level
        for move in way_to_food(state, width, height):
            game._games["health"] = 100
            game.step([move])
    assert len(game.state()["snakes"][0]["body"]) == levels + 3
    assert game.state()["food"] != state["food"]


@pytest.mark.parametrize("name", MAPS)
def test_every_map_plays_with_its_most_snakes_on_its_largest_board(name):
    (width, height), snakes = max(MAPS[name].sizes or [(25, 25)]), MAPS[name].most_snakes
    batch = mae.make_batch(ENV, 8, 0, map=name, width=width, height=height, num_snakes=snakes, shrink_every=3)
    rows, rng = batch.reset()["snake"].decisions, np.random.default_rng(0)
    assert len({tuple(each["body"][0]) for each in batch.state()["snakes"]}) == snakes
    for _ in range(60):
        actions = (rng.random(rows.action_mask.shape) + rows.action_mask).argmax(axis=1)
        rows = batch.step({"snake": actions})["snake"].decisions
    for state in map(batch.state, range(8)):
        assert Game.from_state(state, map=name, width=width, height=height).state() == state
        assert "bridges" not in name or not any(food in state["hazards"] for food in state["food"])
        assert name != "empty" or not state["food"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "arcade_maze", "width": 11}, "map arcade_maze is for 19 x 21"),
        ({"map": "hz_spiral", "width": 8, "height": 8}, "is for 7 x 7, 9 x 9"),
        ({"map": "hz_hazard_pits", "num_snakes": 5}, "takes at most 4"),
        ({"map": "sinkholes", "ruleset": "royale"}, "erases the hazards of map sinkholes"),
        ({"map": "solo_maze", "ruleset": "constrictor"}, "use ruleset solo"),
        ({"map": {"name": "hz_rings", "hazards": [(0, 0)]}}, "hz_rings cannot be changed"),
        ({"mix": [{}, {"map": "nope"}]}, "mix.1: map: unknown map 'nope'"),
        ({"mix": [{"observation": "outlook"}]}, "mix.0: unknown option 'observation'"),
        ({"mix": [{"num_snakes": 5}]}, "must be the most that mix has, which is 5"),
        ({"mix": [{"width": 7}]}, "use a centred or padded observation"),
        ({"mix": [{"map": "hz_castle_wall_xl"}], "observation": "padded-planes"}, "does not fit in max_size"),
    ],
)
def test_what_does_not_fit_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        mae.make_batch(ENV, 1, **options)


def test_a_map_brings_its_size_even_to_a_policy_trained_on_another():
    options = mae.make_batch(ENV, 1, map="Arcade_Maze").options
    trained, kind = options.saved(), type(options)
    assert kind.parse(trained) == kind.parse(options.given() | trained)
    assert trained["map"]["name"] == "arcade_maze"
    assert (merge_rules(kind, trained, {}).height, merge_rules(kind, trained, {"map": "hz_rings"}).height) == (21, 11)
    assert merge_rules(kind, kind().saved(), {"map": "solo_maze"}).num_snakes == 1
    assert merge_rules(kind, kind(width=7, height=7).saved(), {"map": "hz_rings"}).width == 7
    assert not merge_rules(kind, trained | {"mix": [{"ruleset": "wrapped"}]}, {}).mix


def test_a_mix_deals_each_episode_one_of_its_entries():
    mix = [{"map": "arcade_maze"}, {"num_snakes": 2, "width": 7, "height": 7}, *[{"map": "solo_maze"}] * 2]
    options = {"mix": mix, "observation": "centred-planes"}
    batch, dealt = mae.make_batch(ENV, 200, 0, **options), Counter()
    step, finished = batch.reset()["snake"], np.ones(200, bool)
    for _ in range(60):
        games, first = batch.games, step.decisions.game[step.decisions.first]
        assert (np.bincount(first, minlength=200) == games["num_snakes"] * finished).all()
        dealt.update(games[["height", "num_snakes"]][finished].tolist())
        snakes = games["num_snakes"].copy()
        step, finished = batch.step({"snake": np.zeros(len(step.decisions), int)})["snake"], batch.finished
        assert (step.endings.seat < snakes[step.endings.game]).all()
    assert dealt.keys() == {(21, 4), (7, 2), (11, 1)}
    assert binomtest(dealt[11, 1], dealt.total(), 0.5).pvalue > 0.001
    assert Lineup(ENV, ["random"], **options).options.mix == ({"map": "arcade_maze"},)
