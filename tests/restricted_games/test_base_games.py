import math

import numpy as np
import pyspiel
import pytest
from playing import play, random_actions

import multiagent_envs as mae
from restricted.exact import value_of
from restricted.tree import build_tree


@pytest.mark.parametrize(
    ("name", "options"), [("kuhn-v0", {}), ("leduc-v0", {"clones": 3}), ("oshi-zumo-v0", {"coins": 3, "horizon": 3})]
)
def test_random_play_stays_in_the_tree_and_earns_its_value(name, options):
    batch = mae.make_batch(name, 60_000, 0, autoreset=False, **options)
    tree, steps, returns = build_tree(batch), batch.reset(), np.zeros((60_000, 2))
    table, player = tree.table(tree.uniform(), name), mae.make_player("random", batch, 0)
    while len(rows := steps["player"].decisions):
        legal = table.look_up(batch, rows)[:, : batch.choices] > 0
        assert (np.tile(legal, tree.clones) == rows.action_mask).all()
        steps = batch.step({"player": player.act(rows)})
        for each in steps["player"]:
            returns[each.game, each.seat] += each.reward
    assert (returns == batch.outcome.score).all()
    assert (returns.sum(axis=1) == 0).all()
    assert returns[:, 0].mean() == pytest.approx(value_of(tree, tree.uniform()), abs=4 * returns.std() / 60_000**0.5)


@pytest.mark.parametrize(
    ("preset", "numbers"), [("small", (4, 1, 6)), ("medium", (25, 3, 50)), ("large", (50, 3, 100))]
)
def test_oshi_zumo_plays_as_openspiel_does(preset, numbers):
    game = pyspiel.load_game("oshi_zumo(coins={},size={},horizon={})".format(*numbers))
    rng = np.random.default_rng(0)
    batch = mae.make_batch("oshi-zumo-v0", 1, preset=preset, autoreset=False)
    for _ in range(150):
        state, rows = game.new_initial_state(), batch.reset()["player"].decisions
        while not state.is_terminal():
            assert [mask.nonzero()[0].tolist() for mask in rows.action_mask] == [
                state.legal_actions(player) for player in range(2)
            ]
            bids = [int(rng.choice(state.legal_actions(player)[:4])) for player in range(2)]
            state.apply_actions(bids)
            rows = batch.step({"player": bids})["player"].decisions
        assert (len(rows), batch.outcome.score[0].tolist()) == (0, state.returns())


@pytest.mark.parametrize("dimensions", [2, 16])
def test_the_loss_game(dimensions):
    batch = mae.make_batch("loss-game-v0", 1, 0, dimensions=dimensions, autoreset=False)
    steps, point = batch.reset(), np.zeros(dimensions)
    for move in range(10):
        actions = random_actions(batch, steps, move)["player"].astype(float)
        point += (
            sum(length * np.array([math.cos(angle), math.sin(angle)]) for angle, length in actions)
            if dimensions == 2
            else actions.sum(axis=0)
        )
        height = np.sin(point).sum() if dimensions == 2 else np.sin(point.sum()) + np.sin(point).mean()
        steps = batch.step({"player": actions})
        rows = steps["player"][move == 9]
        assert rows.reward == pytest.approx([height, -height])
        assert rows.obs[1] == pytest.approx([0, 1, 0.9 - move / 10, height, *point], abs=1e-5)
        assert not rows.truncated.any()


@pytest.mark.parametrize(
    ("name", "script", "rewards", "flags"),
    [
        ("leduc-v0", [[0]], [-13, 13], [True, False]),
        ("leduc-v0", [[2], [2], [2]], [-13, 13], [True, False]),
        ("leduc-v0", [[1], [0]], [13, -13], [False, True]),
        ("oshi-zumo-v0", [[1, 2], [0, 3]], [1, -1], [False, True]),
        ("oshi-zumo-v0", [[2, 2], [3, 3]], [0, 0], [True, True]),
    ],
)
def test_an_illegal_action_forfeits_or_raises(name, script, rewards, flags):
    lenient, strict = (mae.make_batch(name, 1, 0, on_illegal=mode) for mode in ("forfeit", "raise"))
    for batch in (lenient, strict):
        next(play(batch, 0))
        for actions in script[:-1]:
            batch.step({"player": actions})
    endings, before = lenient.step({"player": script[-1]})["player"].endings, strict.games.tobytes()
    assert (endings.reward.tolist(), endings.info["illegal"].tolist()) == (rewards, flags)
    with pytest.raises(mae.InputError, match=f"player_{flags.index(True)} chose .*mask"):
        strict.step({"player": script[-1]})
    assert strict.games.tobytes() == before


@pytest.mark.parametrize(("name", "options"), [("leduc-v0", {"clones": 2}), ("oshi-zumo-v0", {})])
def test_the_random_bot_plays_each_allowed_action_alike(name, options):
    batch = mae.make_batch(name, 4000, 0, **options)
    player, rows = mae.make_player("random", batch, 0), batch.reset()["player"].decisions
    for _ in range(4):
        actions, chances = player.act(rows), rows.action_mask / rows.action_mask.sum(axis=1, keepdims=True)
        assert rows.action_mask[np.arange(len(rows)), actions].all()
        assert np.bincount(actions, minlength=chances.shape[1]) / len(rows) == pytest.approx(chances.mean(0), abs=0.03)
        rows = batch.step({"player": actions})["player"].decisions
