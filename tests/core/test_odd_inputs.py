"""Any actions, loaded states and rows work, or are refused. `make test-bounds` runs this with bounds checks on."""

import copy
import json
import random
from contextlib import suppress

import numpy as np
import pytest
from playing import VARIANTS, contents, play, random_actions

import multiagent_envs as mae
from games import battlesnake, bomberman
from games.bomberman.bomberle import game_state_of, record_of
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.battlesnake.mover import Mover
from multiagent_envs.arena.match import Lineup
from multiagent_envs.arena.recording import record
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import Rows, map_arrays
from multiagent_envs.players.loading import find_player

NUMBERS = [*range(5), 6, 10, 11, 17, 25, 63, 64, 100, 101, 127, 128, 255, 256, 32768, -1, -128, 2**31, 2**63, 10**400]
ODD = [*NUMBERS, 0.5, 1e308, float("nan"), None, True, "", "x", "#x.", [], [0], [0, 0], [[1, 1]], {}, {"x": 1}]


def mutated(value, rng):
    """A copy of some JSON data with one to three parts changed, dropped or repeated."""
    value = copy.deepcopy(value)
    for _ in range(rng.randint(1, 3)):
        holder, key = None, None
        part = value
        while isinstance(part, dict | list) and part and (holder is None or rng.random() < 0.85):
            holder, key = part, rng.choice(list(part) if isinstance(part, dict) else range(len(part)))
            part = holder[key]
        change = rng.random()
        if holder is None:
            break
        if change < 0.15:
            del holder[key]
        elif change < 0.3 and isinstance(holder, list):
            holder[key:key] = [copy.deepcopy(part) for _ in range(rng.choice([1, 2, 300]))]
        elif change < 0.7 and isinstance(part, int):
            holder[key] = part + rng.choice([-1, 1])
        else:
            holder[key] = copy.deepcopy(rng.choice(ODD))
    return value


def require_both(attempt, count):
    """That some attempts work and some are refused, and that nothing else happens."""
    rng, worked = random.Random(0), 0
    for _ in range(count):
        with suppress(mae.InputError):
            attempt(rng)
            worked += 1
    assert 3 < worked < count - 3


@pytest.mark.parametrize(("name", "options"), VARIANTS, ids=[f"{name}-{at}" for at, (name, _) in enumerate(VARIANTS)])
def test_odd_actions_play_or_change_nothing(name, options):
    batch, twin = (mae.make_batch(name, 2, 0, **options) for _ in range(2))
    latest = [batch.reset()]
    twin.reset()

    def spoiled(actions, rng):
        if rng.random() < 0.5:  # a valid action, though perhaps a masked one, in any type of array
            return np.array(actions[::-1], rng.choice([actions.dtype, np.float32, ">f8"]))
        values = mutated(actions.tolist(), rng)
        with suppress(ValueError, TypeError, OverflowError):
            return np.array(values, rng.choice([np.int8, np.uint64, float, object])) if rng.random() < 0.5 else values
        return values

    def attempt(rng):
        valid = random_actions(batch, latest[0], rng.randrange(99))
        asked = (role for role, step in latest[0].items() if len(step.decisions))
        actions = {role: map_arrays(lambda part: spoiled(part, rng), valid[role]) for role in asked}
        latest[0] = batch.step(actions)
        assert contents(latest[0]) == contents(twin.step(actions))

    require_both(attempt, 120)


def positions(**options):
    batch = mae.make_batch("battlesnake-v0", 1, 0, **options)
    return [batch.state() for _ in play(batch, 40)]


@pytest.mark.parametrize("ruleset", ["standard", "wrapped", "constrictor", "royale"])
def test_odd_battlesnake_positions_play_or_are_refused(ruleset):
    options = {"ruleset": ruleset, "width": 5, "height": 4, "shrink_every": 2}
    states = positions(num_snakes=3, **options)

    def attempt(rng):
        game = battlesnake.Game.from_state(mutated(rng.choice(states), rng), 0, **options)
        for _ in range(30):
            state = game.state()
            assert battlesnake.Game.from_state(state, **options).state() == state
            if not game.over:
                game.step([rng.choice(["up", "down", "left", "right", None]) for _ in state["snakes"]])

    require_both(attempt, 300)


def test_odd_requests_get_a_move_or_are_refused():
    options = mae.make_batch("battlesnake-v0", 1, ruleset="royale").options.saved()
    movers = [Mover(find_player(lookup("battlesnake-v0"), player)) for player in ("territory", "baseline")]
    boards = [api.write_board(state, 11, 11, "abcd") for state in positions(ruleset="royale", shrink_every=3)]

    def attempt(rng):
        board = rng.choice(boards)
        request = {"game": api.write_game("g", options), "turn": 5, "board": board, "you": board["snakes"][0]}
        request = api.read(json.dumps(mutated(request, rng)))
        assert all(mover.moves([mover.check(request)])[0] in range(4) for mover in movers)

    require_both(attempt, 400)


def test_odd_bomberman_openings_play_or_are_refused():
    openings = [bomberman.Game(seed, size=7, scenario="loot-crate").state() for seed in range(9)]

    def attempt(rng):
        game = bomberman.Game.from_state(mutated(rng.choice(openings), rng), 0, max_steps=30)
        while not game.over:
            game.step([rng.choice(["UP", "DOWN", "LEFT", "RIGHT", "BOMB", None]) for _ in game.state()["agents"]])
        assert game.state()["step"] <= 30

    require_both(attempt, 400)


def test_odd_bomberle_states_are_seen_or_refused():
    batch = mae.make_batch("bomberman-v0", 1, 0, size=7)
    other = mae.make_batch("bomberman-v0", 1, size=7, window=9, mask="escapable")
    rows, view = other.reset()["agent"].decisions[:1], other.view(window=9, mask="escapable")
    states = [
        json.loads(json.dumps(game_state_of(batch.games[0], 0, 1), default=np.ndarray.tolist)) for _ in play(batch, 40)
    ]

    def attempt(rng):
        other.games[:] = record_of(mutated(rng.choice(states), rng))
        assert view.observe(rows).action_mask.any()

    require_both(attempt, 600)


@pytest.mark.parametrize("name", ["battlesnake-v0", "bomberman-v0", "ecosystem-v0", "leduc-v0"])
def test_odd_frames_are_drawn_or_refused(name):
    replay = record(Lineup(name, ["random"], **({"max_steps": 9} if name == "ecosystem-v0" else {})), 0)

    def attempt(rng):
        frame = rng.choice(replay.frames)
        odd = replay._replace(frames=[frame.model_copy(update={"state": mutated(frame.state, rng)})])
        assert odd.draw(0, "rgb_array").ndim == 3
        assert odd.draw(0, "ansi")

    require_both(attempt, 300)


@pytest.mark.parametrize("name", ["battlesnake-v0", "bomberman-v0", "ecosystem-v0", "leduc-v0"])
def test_odd_rows_are_played_or_refused(name):
    batch = mae.make_batch(name, 3, 0)
    players = [mae.make_player(bot, batch, 0) for bot in lookup(name).bot_names]
    *_, steps = play(batch, 7)

    def attempt(rng):
        rows = rng.choice([rows for step in steps.values() for rows in step if len(rows)])
        table = rows.table.copy()
        table[rng.choice(["game", "seat", "slot", "agent"])][rng.randrange(len(rows))] = rng.choice(NUMBERS[:-3])
        assert len(rng.choice(players).act(Rows(rows.role, table, rows.obs, rows.action_mask))) == len(rows)

    require_both(attempt, 200)
