"""The searching snake: in matches, behind a server, and as a teacher."""

import subprocess
import sys
import threading
import time

import httpx
import numpy as np
import pytest
from playing import untrained
from servers import request_for, serving

import multiagent_envs as mae
from multiagent_envs.arena.battlesnake.searching import SearchingPlayer, load_snake
from multiagent_envs.arena.battlesnake.server import make_app
from multiagent_envs.arena.battlesnake.time_sharing import SearchQueue
from multiagent_envs.arena.search_budget import Budget
from multiagent_envs.learning.expert_iteration import train_with_search

NAME = "battlesnake-v0"
SMALL = {"width": 7, "height": 7, "num_snakes": 2}


def midgame(games=16, **options):
    batch = mae.make_batch(NAME, games, 0, **options)
    bot, rows = mae.make_player("territory", batch, 0), batch.reset()["snake"].decisions
    for _ in range(12):
        rows = batch.step({"snake": bot.act(rows)})["snake"].decisions
    return batch, rows


def test_searching_beats_the_network_alone():
    searching, alone = mae.evaluate(NAME, ["baseline+search:100nodes", "baseline"], 60, **SMALL).players
    assert searching.wins > 1.5 * alone.wins


def test_a_budget_in_nodes_repeats_and_does_not_see_the_future():
    batch, rows = midgame(8, ruleset="royale", shrink_every=7, minimum_food=9)

    def values(seed):
        return mae.make_player("baseline+search:60nodes", batch, seed).choose(rows).outputs[0].values.tolist()

    first = values(1)
    batch.games["rng"] += 12345
    assert first == values(1) != values(2)


@pytest.mark.parametrize("view", [{"observation": "features"}, {"observation": "outlook", "window": 7}])
def test_all_three_ways_to_run_a_network_agree(view):
    policy, (batch, rows) = untrained(**view), midgame(4)
    loaded, mlp = load_snake(policy)
    (expected,), (plain,) = (mae.make_player(each, batch).choose(rows).outputs for each in (policy, loaded))
    searches = SearchingPlayer(mlp, None, Budget(nodes=0), False, batch, 0).prepare(rows)
    found = [search(time.monotonic) for search in searches]
    for probs in (plain.probs, [each.priors for each in found]):
        np.testing.assert_allclose(probs, expected.probs, atol=1e-5)
    np.testing.assert_allclose(plain.values, expected.values, atol=1e-5)
    is_crowded = np.bincount(rows.game)[rows.game] > 2
    np.testing.assert_allclose(
        np.array([each.value for each in found])[is_crowded], plain.values[is_crowded], atol=1e-5
    )


@pytest.mark.parametrize(
    "options",
    [
        {"observation": "centred-planes"},
        {"observation": "features", "network": "lstm"},
        {"observation": "features", "seats": 4},
        {"observation": "features", "rewards": "simple"},
    ],
)
def test_the_search_does_not_use_a_network_that_it_would_misread(options):
    assert load_snake(untrained(**options))[1] is None


def test_a_search_samples_only_when_asked():
    """The search itself draws on its seed, so the seed is the same throughout."""
    batch, rows = midgame()

    def actions(sample):
        return mae.make_player("baseline+search:5nodes", batch, 1, sample).act(rows).tolist()

    assert actions(None) == actions(False) != actions(True) == actions(True)


def test_it_keeps_to_the_batchs_mask_functions():
    batch, rows = midgame(4, heuristics=[lambda state, seat: [False, True, True, True]])
    moves = mae.make_player("baseline+search:20nodes", batch, 0).act(rows)
    could_avoid = batch.view().observe(rows).action_mask[:, 0] == 0
    assert could_avoid.sum() > 8
    assert (moves[could_avoid] != 0).all()


@pytest.mark.parametrize("budget", ["1", "0nodes", "2000000nodes", "-5", "5 nodes", "1e3"])
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(mae.InputError, match="from 2 to"):
        mae.evaluate(NAME, [f"baseline+search:{budget}"], 1)


def test_a_search_makes_way_for_those_that_wait():
    queue, started, go_on = SearchQueue(1), threading.Event(), threading.Event()

    def first(deadline):
        alone = deadline()
        started.set()
        go_on.wait()
        return alone, deadline()

    now = time.monotonic()
    running = queue.submit(first, now + 8000)
    started.wait()
    waiting = [queue.submit(lambda deadline: deadline(), now + seconds) for seconds in (9000, 3000, 6000)]
    assert waiting.pop().cancel()
    go_on.set()
    ends = np.array([*running.result(), *(each.result() for each in waiting)]) - now
    np.testing.assert_allclose(ends, [8000, 3000 / 3, 3000 / 2, 3000], atol=100)


@pytest.mark.parametrize(
    ("player", "search", "seconds"),
    [("baseline", True, 0.04), ("baseline+search:10", True, 0.01), ("baseline", False, None), ("eater", True, None)],
)
def test_a_served_network_searches_for_half_the_timeout(player, search, seconds, monkeypatch):
    deadlines, submit = [], SearchQueue.submit
    monkeypatch.setattr(SearchQueue, "submit", lambda *args: deadlines.append(args[2]) or submit(*args))
    request = request_for(midgame(1)[0], 0, 0)
    request["game"]["timeout"] = 80
    with serving(make_app(player, search=search)) as url:
        sent = time.monotonic()
        assert "move" in httpx.post(f"{url}/move", json=request, trust_env=False, timeout=60).json()
        assert [sent <= deadline - seconds <= time.monotonic() for deadline in deadlines] == [True] * bool(seconds)


def test_serving_the_baseline_imports_no_torch():
    code = (
        "import sys; from multiagent_envs.arena.battlesnake.server import make_app; make_app('baseline');"
        "assert not {'torch', 'ray', 'multiagent_envs.learning'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_search_teaches_a_new_network_and_a_seed_repeats_it(tmp_path):
    settings = {"steps": 30_000, "num_games": 64, "minibatch_size": 256, **SMALL}
    first, again = (mae.load_policy(train_with_search(tmp_path / name, **settings)) for name in "ab")
    assert first.file_contents().to_bytes()[-10_000:] == again.file_contents().to_bytes()[-10_000:]
    assert mae.evaluate(NAME, [first, "safe_random"], 100).players[0].win_rate > 0.85
    with pytest.raises(mae.InputError, match="in use"):
        train_with_search(tmp_path / "a")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"observation": "planes"}, "its own observation"),
        ({"rewards": "simple"}, "its own rewards"),
        ({"init": "baseline", "hidden": [3]}, "hidden clashes"),
        ({"num_games": 10**9}, "over the limit"),
        ({"gamma": 1}, "gamma"),
    ],
)
def test_the_teacher_refuses_what_it_cannot_do(values, message, tmp_path):
    with pytest.raises(mae.InputError, match=message):
        train_with_search(tmp_path / "new", **values)
    assert not (tmp_path / "new").exists()
