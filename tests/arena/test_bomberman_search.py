"""The searching Bomberman player."""

import numpy as np
import pytest

import multiagent_envs as mae

NAME = "bomberman-v0"
SMALL = {"size": 9, "max_steps": 40}


def midgame(**options):
    batch = mae.make_batch(NAME, 12, 0, **SMALL, **options)
    bot, rows = mae.make_player("coin_collector", batch, 0), batch.reset()["agent"].decisions
    for _ in range(16):
        rows = batch.step({"agent": bot.act(rows)})["agent"].decisions
    return batch, rows


def test_it_saves_a_careless_guide():
    searching, alone = (
        mae.evaluate(NAME, [name, "coin_collector"], 12, size=7, max_steps=40).players[0].causes_of_death
        for name in ("random+search:30nodes", "random")
    )
    assert 2 * sum(searching.values()) < sum(alone.values())


def test_a_budget_in_nodes_repeats_and_sees_neither_the_future_nor_the_hidden_coins():
    batch, rows = midgame()

    def actions(seed):
        return mae.make_player("baseline+search:80nodes", batch, seed, sample=True).act(rows).tolist()

    first, games = actions(1), batch.games
    games["rng"] += 12345
    for game in games:  # the same number of coins, under the first crates
        count = np.bitwise_count(game["coins"] & game["crates"]).sum()
        game["coins"] &= ~game["crates"]
        for y, x in np.argwhere(game["crates"][:, None] >> np.arange(9) & 1)[:count]:
            game["coins"][y] |= 1 << x
    assert first == actions(1) != actions(2)


def test_a_budget_in_time_plays_allowed_actions_and_reports_the_networks_outputs():
    batch, rows = midgame()
    actions, outputs = mae.make_player("baseline+search:2", batch, 0).choose(rows)
    assert rows.action_mask[np.arange(len(rows)), actions].all()
    assert outputs[0].probs.shape == (len(rows), 6)


def test_a_wrong_budget_is_refused():
    with pytest.raises(mae.InputError, match="milliseconds"):
        mae.evaluate(NAME, ["baseline+search:soon"], 1)


def test_the_outlook_has_no_path_to_a_team_mate():
    def closeness(teams):
        batch = mae.make_batch(NAME, 8, 0, size=9, scenario="empty", num_agents=3, window=3, teams=teams)
        status = batch.reset()["agent"].decisions.obs["status"].reshape(8, 3, -1)
        x, y = (batch.games[axis].astype(int) for axis in "xy")
        return status[:, 0, 6 + 14], abs(x - x[:, :1]) + abs(y - y[:, :1])

    seen, steps = closeness([[0, 1], [2]])
    assert (steps[:, 1] < steps[:, 2]).any()
    np.testing.assert_allclose(seen, 4 / (3 + steps[:, 2]), rtol=1e-6)
