import numpy as np
import pytest
from pettingzoo.test import state_test
from playing import play

import multiagent_envs as mae
from multiagent_envs import InputError

GAMES = [name for name in mae.names() if name.split("-")[0] in {"battlesnake", "bomberman", "kuhn", "leduc"}]
GAMES += ["oshi-zumo-v0", "loss-game-v0", "hunter-prey-v0", "hunters-v0", "ecosystem-v0"]


@pytest.mark.parametrize("name", GAMES)
def test_every_game_has_a_state_that_stays_in_its_space_and_moves(name):
    batch = mae.make_batch(name, 3, 0)
    state = mae.global_state(batch)
    seen = [state.read() for _ in play(batch, 30)]
    assert all(len(states) == 3 and all(map(state.space.contains, states)) for states in seen)
    assert len({states[0].tobytes() for states in seen}) > 3


def test_it_shows_both_cards_of_poker():
    batch = mae.make_batch("kuhn-v0", 200, 0)
    seen = batch.reset()["player"].decisions.obs
    assert (len(np.unique(seen, axis=0)), len(np.unique(mae.global_state(batch).read(), axis=0))) == (3, 6)


def test_it_shows_each_snake_and_the_food_where_they_are():
    batch = mae.make_batch("battlesnake-v0", 1, 0, width=7, height=9, observation="outlook")
    for _ in play(batch, 60):
        planes = mae.global_state(batch).read()[0, : 6 * 63].reshape(6, 9, 7)
        snapshot = batch.state()
        assert {(x, y) for y, x in np.argwhere(planes[0])} == {*map(tuple, snapshot["food"])}
        for plane, snake in zip(planes[2:], snapshot["snakes"], strict=True):
            body = list(dict.fromkeys(map(tuple, snake["body"]))) if snake else []
            assert sorted(((x, y) for y, x in np.argwhere(plane)), key=lambda cell: -int(plane[cell[::-1]])) == body


def test_it_shows_bombermans_crates_and_hidden_coins():
    batch = mae.make_batch("bomberman-v0", 1, 0)
    batch.reset()
    crates, coins = mae.global_state(batch).read()[0, : 2 * 17 * 17].reshape(2, -1) > 0
    assert (crates.sum(), (crates & coins).sum()) == (batch.games["crate_count"][0], 9)


def test_it_counts_every_animal():
    batch = mae.make_batch("ecosystem-v0", 1, 0)
    for _ in play(batch, 20):
        counts = np.expm1(mae.global_state(batch).read()[0, : 2 * 256]).reshape(2, -1).sum(1)
        assert counts == pytest.approx(list(batch.census().values()), rel=1e-4)


def test_a_board_cannot_outgrow_its_state():
    batch = mae.make_batch("battlesnake-v0", 1, 0, observation="outlook")
    batch.set_effective_map_size(19)
    with pytest.raises(InputError, match="room for 11 x 11"):
        mae.global_state(batch)


def test_there_is_none_before_a_reset():
    with pytest.raises(InputError, match="call reset"):
        mae.global_state(mae.make_batch("battlesnake-v0", 1)).read()


@pytest.mark.parametrize("name", ["battlesnake-v0", "bomberman-v0", "loss-game-v0"])
def test_pettingzoo_accepts_it_and_it_survives_being_lifted_back(name):
    state_test(mae.make_aec(name, seed=0), env := mae.make_parallel(name, seed=0), num_cycles=5)
    lifted = mae.lift(env)
    lifted.reset(0)
    np.testing.assert_array_equal(mae.global_state(lifted).read()[0], env.state())
