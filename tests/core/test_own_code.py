"""Users' own observations and rewards, checked against the built-in ones and against the games' plain states."""

import importlib
import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from gymnasium import spaces
from own_functions import BOMBS, HUNT, PAIR, SNAKES
from playing import contents, play, random_actions, untrained

import multiagent_envs as mae
from multiagent_envs.arena.battlesnake.server import make_app
from multiagent_envs.core.own_code import playing_options, register_observation, register_reward
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import leaves
from multiagent_envs.players.loading import find_player

BOTH = pytest.mark.parametrize("way", ["numpy", "compiled"])
SMALL_WORLD = {"width": 12, "height": 12, "num_hunters": 4, "num_prey": 30, "max_steps": 12, "prey_birth_chance": 0.2}


def side_by_side(env, own, steps=40, **options):
    """Yields the batch with the options `own`, and its rows beside those of the same games without them."""
    batches = mae.make_batch(env, 6, 1, **options | own), mae.make_batch(env, 6, 1, **options)
    results = [batch.reset() for batch in batches]
    for turn in range(steps):
        for role in results[0]:
            for mine, usual in zip(results[0][role], results[1][role], strict=True):
                assert (mine.action_mask == usual.action_mask).all()
                yield batches[0], mine, usual
        actions = random_actions(batches[1], results[1], turn)
        results = [batch.step(actions) for batch in batches]


@BOTH
@pytest.mark.parametrize(
    ("base", "options"),
    [
        ("planes", {"width": 7, "height": 9}),
        ("padded-planes", {"width": 7, "height": 8, "max_size": 12}),
        ("centred-planes", {"width": 5, "height": 7, "window": 13, "ruleset": "wrapped"}),
        ("outlook", {"window": 7}),
    ],
)
def test_a_snakes_own_food_plane_is_framed_like_the_built_in_one(way, base, options):
    own = {"observation": f"{way}-{base}"}
    for _, mine, usual in side_by_side(SNAKES, own, observation=base, minimum_food=6, **options):
        *rest, planes = leaves(mine.obs)
        assert all(map(np.array_equal, [*rest, planes[:, :-1]], leaves(usual.obs)))
        assert np.array_equal(planes[:, -1], planes[:, 1])


@BOTH
@pytest.mark.parametrize("options", [{}, {"window": 7}])
def test_an_agents_own_crate_plane_is_framed_like_the_built_in_one(way, options):
    for _, mine, usual in side_by_side(BOMBS, {"observation": f"{way}-crates"}, **options):
        assert np.array_equal(mine.obs["board"][:, :-1], usual.obs["board"])
        assert np.array_equal(mine.obs["board"][:, -1], usual.obs["board"][:, 2])
        assert np.array_equal(mine.obs["status"], usual.obs["status"])


@BOTH
def test_an_array_of_ones_own_stands_alone_or_beside_an_observation_with_a_memory(way):
    for _, mine, _ in side_by_side(SNAKES, {"observation": f"{way}-vitals"}):
        assert np.array_equal(mine.obs[:, 0], mine.info["health"])
    for _, mine, usual in side_by_side(SNAKES, {"observation": f"{way}-frames"}, observation="flat-51s"):
        assert np.array_equal(mine.obs["flat-51s"], usual.obs)
        assert np.array_equal(mine.obs[f"{way}-frames"][:, 0], mine.info["health"])
    for batch, mine, _ in side_by_side(BOMBS, {"observation": f"{way}-place"}, 8, autoreset=False):
        assert mine.obs.tolist() == [batch.state(row["game"])["agents"][row["seat"]]["xy"] for row in mine.table]


@BOTH
def test_a_dying_snakes_reward_sees_the_living(way):
    rewards, deaths = {"won": 1, "died": -1, f"{way}-lead": 0.5}, 0
    batch, usual = (mae.make_batch(SNAKES, 8, 0, rewards=each) for each in (rewards, {"won": 1, "died": -1}))
    steps, _ = batch.reset(), usual.reset()
    for turn in range(60):
        actions = random_actions(batch, steps, turn)
        twin = batch.copy()
        after, steps = twin.step(actions, autoreset=False), batch.step(actions)
        assert np.array_equal(steps["snake"].endings.reward, after["snake"].endings.reward)
        for mine, plain in zip(after["snake"], usual.copy().step(actions, autoreset=False)["snake"], strict=True):
            for row, extra in zip(mine.table, mine.reward - plain.reward, strict=True):
                snakes = twin.state(row["game"])["snakes"]
                rivals = [len(each["body"]) for seat, each in enumerate(snakes) if each and seat != row["seat"]]
                assert extra == 0.5 * (row["length"] - max(rivals, default=0))
                deaths += bool(row["cause"] and rivals)
        usual.step(actions)
    assert deaths


def test_an_agent_that_waits_for_the_end_of_the_round_is_still_paid():
    batch = mae.make_batch(BOMBS, 1, 0, rewards={"standing": 1}, points="none", max_steps=8)
    batch.reset()
    steps = batch.step({"agent": [4, 5, 5, 5]})  # the first lays a bomb, and stays on it
    while len(steps["agent"].endings) == 0:
        steps = batch.step({"agent": [5] * len(steps["agent"].decisions)})
    dead = steps["agent"].endings[:1]
    assert dead.elapsed > 1
    assert dead.reward == 3 * dead.elapsed
    assert steps["agent"].endings.reward[1:].tolist() == [2, 2, 2]


@BOTH
@pytest.mark.parametrize(("name", "window"), [("crowd", None), ("crowd", 3), ("alone", None)])
def test_an_animal_sees_its_world(way, name, window):
    options = SMALL_WORLD | {"window": window, "autoreset": False}
    for batch, mine, usual in side_by_side(HUNT, {"observation": f"{way}-{name}"}, 8, **options):
        arrays = {f"{way}-alone": mine.obs} if name == "alone" else dict(mine.obs)
        own = arrays.pop(f"{way}-{name}")
        assert all(map(np.array_equal, leaves(arrays), leaves(usual.obs)))
        for row, (x, to_the_left) in zip(mine.table, own, strict=True):
            assert to_the_left == (batch.animals("prey", row["game"])["x"] < x).sum()
            kin = batch.animals(mine.role.name, row["game"])
            assert row["cause"] or kin["x"][kin["number"] == row["agent"]] == x


@BOTH
def test_animals_are_paid_by_species_and_their_scores_count_it(way):
    own, totals, ended = {"rewards": {"survived": 1, f"prey_{way}-age": 2}}, np.zeros(6), 0
    for batch, mine, usual in side_by_side(HUNT, own, 30, **SMALL_WORLD):
        is_paid = ~mine.first * (mine.role.name == "prey")
        assert np.array_equal(mine.reward - usual.reward, 2 * (mine.obs[:, 0] + 1000 * mine.info["prey"]) * is_paid)
        totals += np.bincount(mine.game, mine.reward * is_paid, 6)
        if mine.role.name == "prey" and mine.truncated.any():
            done, ended = batch.finished, ended + 1
            assert np.array_equal(batch.outcome.score[done, 1], totals[done])
            totals[done] = 0
    assert ended


@BOTH
@pytest.mark.parametrize(
    ("env", "observation", "reward", "options"), [(SNAKES, "planes", "lead", {}), (HUNT, "crowd", "age", SMALL_WORLD)]
)
def test_copies_pickles_and_saved_states_carry_on_alike(way, env, observation, reward, options):
    batch = mae.make_batch(env, 4, 0, observation=f"{way}-{observation}", rewards={f"{way}-{reward}": 1}, **options)
    *_, steps = play(batch, 3)
    twins, actions, saved = (
        [batch.copy(), pickle.loads(pickle.dumps(batch))],
        random_actions(batch, steps, 0),
        batch.get_state(),
    )
    expected = contents(batch.step(actions))
    assert [contents(twin.step(actions)) for twin in twins] == [expected] * 2
    assert contents(batch.set_state(saved)) == contents(
        {name: step._replace(endings=step.endings[:0]) for name, step in steps.items()}
    )


@pytest.mark.parametrize(
    ("env", "observation", "options"),
    [(SNAKES, "compiled-outlook", {"num_snakes": 2}), (HUNT, "numpy-crowd", SMALL_WORLD)],
)
def test_a_saved_policy_with_its_own_observation_meets_the_baseline(env, observation, options, tmp_path):
    untrained(env, observation=observation, **options).save(tmp_path / "mine.safetensors")
    assert mae.evaluate(env, [tmp_path / "mine.safetensors", "baseline"], games=2, seed=0)


def test_team_mates_are_not_rivals():
    register_reward(SNAKES, "sides", lambda state: state.rivals @ [1, 2, 4, 8] + 100 * state.mates.argmax(axis=1))
    *_, steps = play(mae.make_batch(SNAKES, 1, 0, teams=[[0, 2], [1, 3]], rewards={"sides": 1}), 2)
    assert steps["snake"].decisions.reward.tolist() == [210, 305, 10, 105]


def test_the_manuals_commands_train_and_evaluate_from_an_empty_folder(tmp_path):
    page = (Path(__file__).parents[2] / "docs/customising.md").read_text()
    (tmp_path / "mine.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    train, evaluate, _ = (shlex.split(line)[1:] for line in page.splitlines() if line.startswith("multiagent-envs "))

    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", "multiagent_envs", *words], cwd=tmp_path, capture_output=True, text=True
        )

    trained = run(*train, "--set", "steps=20000", "--set", "evaluation_games=2", "--set", "runners=1")
    assert trained.returncode == 0, trained.stderr
    assert "runs/mine" in run(*evaluate, "--games", "2").stdout
    assert "--import mine" in run("evaluate", "--player", "runs/mine").stderr


def test_a_served_snake_sees_its_own_observation_of_the_real_board():
    seen = []

    def spy(state):
        seen.append((state.length.tolist(), np.argwhere(state.food[0]).tolist(), state.food.shape))
        return state.food[:, None]

    register_observation(SNAKES, "spy", spy, extends="outlook", planes=1)
    app = make_app(find_player(lookup(SNAKES), untrained(observation="spy", window=5)))
    bodies = [{"x": 1, "y": y} for y in (3, 2, 1)], [{"x": 5, "y": y} for y in (4, 3, 2, 1)]
    snakes = [{"id": str(len(body)), "health": 90, "body": body} for body in bodies]
    board = {"width": 7, "height": 9, "food": [{"x": 3, "y": 8}], "hazards": [], "snakes": snakes}
    with TestClient(app) as client:
        assert client.post("/move", json={"game": {"id": "a"}, "turn": 5, "board": board, "you": snakes[0]}).is_success
    assert ([[3, 4]], [[8, 3]], (1, 9, 7)) in seen


def test_a_policy_plays_without_the_rewards_that_it_was_trained_on():
    saved = {"rewards": {"won": 1, "numpy-lead": 2, "elsewhere": 3}, "width": 7}
    assert playing_options(SNAKES, saved) == {"rewards": {"won": 1, "numpy-lead": 2}, "width": 7}


def too_wide(state):
    return np.zeros((len(state), 3))


def not_a_number(state):
    return np.full((len(state), 2), np.nan)


def too_large(state):
    return np.full((len(state), 2), 5000)


def fractions(state):
    return state.food[:, None] / 2


def raising(state):
    return state.lenght


def forgetful(state):
    pass


def off_the_board(game, snake, planes):
    planes[0, game.height, 0] = 1


def compiled_nan(game, snake, out):
    out[1] = np.nan


def allocating(game, snake, out):
    out[:] = np.ones(2)


@pytest.mark.parametrize(
    ("function", "details", "fault"),
    [
        (too_wide, {}, r"returned the shape \(8, 3\); for 8 agents it must be \(8, 2\)"),
        (not_a_number, {}, "gave NaN"),
        (too_large, {}, "gave 5000.0?, where its space takes numbers from -1000.0 to 1000.0|gave 5000,"),
        (fractions, {"space": None, "planes": 1}, "gave 0.5, where its space takes whole numbers from 0 to 255"),
        (raising, {}, r"raised AttributeError.*lenght.*line \d+"),
        (forgetful, {}, "returned None"),
        (off_the_board, {"space": None, "planes": 1, "compiled": True}, "raised IndexError"),
        (compiled_nan, {"extends": None, "compiled": True}, "gave NaN"),
        (allocating, {"extends": None, "compiled": True}, "cannot be compiled"),
    ],
)
def test_a_bad_observation_is_named(function, details, fault):
    register_observation(SNAKES, "bad", function, **{"extends": "planes", "space": PAIR} | details)
    with pytest.raises(mae.InputError, match=rf"observation 'bad' \(test_own_code:{function.__name__}\) ({fault})"):
        mae.make_batch(SNAKES, 2, 0, observation="bad").reset()


def dividing(game, snake):
    return 1 / (game.turn - 2)


@pytest.mark.parametrize(("function", "fault"), [(too_wide, "returned the shape"), (dividing, "gave NaN or an inf")])
def test_a_bad_reward_is_named_and_the_batch_then_asks_for_a_reset(function, fault):
    register_reward(SNAKES, "bad", function, compiled=function is dividing)
    batch = mae.make_batch(SNAKES, 2, 0, rewards={"bad": 1, "compiled-lead": 1})
    with pytest.raises(mae.InputError, match=rf"reward 'bad' \(test_own_code:{function.__name__}\) {fault}"):
        list(play(batch, 3))
    with pytest.raises(mae.InputError, match="call reset"):
        batch.step({})


@pytest.mark.parametrize(
    ("env", "name", "details", "fault"),
    [
        ("kuhn-v0", "mine", {"space": PAIR}, "takes no observations"),
        (SNAKES, "planes", {"space": PAIR}, "needs another name"),
        (SNAKES, "My Plane", {"space": PAIR}, "lower-case"),
        (SNAKES, "mine", {}, "either `planes` or `space`"),
        (SNAKES, "mine", {"planes": 1}, "`extends` must name"),
        (SNAKES, "mine", {"planes": 1, "extends": "plane"}, "did you mean 'planes'"),
        (SNAKES, "mine", {"planes": 1, "extends": "flat-num"}, "none to add them to"),
        (HUNT, "mine", {"planes": 1, "extends": "standard"}, "none to add them to"),
        (BOMBS, "status", {"space": PAIR, "extends": "planes"}, "has an array called"),
        (BOMBS, "mine", {"space": spaces.Discrete(2)}, "give it a Box"),
    ],
)
def test_a_bad_registration_is_refused(env, name, details, fault):
    with pytest.raises(mae.InputError, match=fault):  # noqa: PT012
        register_observation(env, name, too_wide, **details)
        mae.make_batch(env, 1, observation=name)


def test_an_unknown_name_says_to_import_its_module():
    with pytest.raises(mae.InputError, match=r"unknown observation 'elsewhere'.*--import"):
        mae.make_batch(BOMBS, 1, observation="elsewhere")


def test_an_edited_and_reloaded_function_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 20):
        (tmp_path / "edited.py").write_text(f"def reward(world, animal):\n    return {value}\n")
        importlib.invalidate_caches()
        register_reward(HUNT, "edited", importlib.reload(importlib.import_module("edited")).reward, compiled=True)
        *_, steps = play(mae.make_batch(HUNT, 1, 0, rewards={"edited": 1}, **SMALL_WORLD), 2)
        assert steps["hunter"].decisions.reward.max() == value
