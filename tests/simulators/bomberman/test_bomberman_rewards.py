"""The flat rewards, and those of the hierarchy."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from rounds import as_game, bot_play

import multiagent_envs as mae
from games.bomberman.state import ACTIONS, BOMB, WAIT
from multiagent_envs.envs.bomberman.options import EVENTS
from multiagent_envs.players.sampling import RandomPlayer

SMALL = {"size": 7, "scenario": "loot-crate", "max_steps": 70}


def returns(batch, role, count, bot="coin_collector"):
    """Yields each finished round's returns, elapsed times, scores and length."""
    totals, times = np.zeros((2, batch.num_games, batch.num_seats))

    def add(rows):
        totals[rows.game, rows.seat] += rows.reward
        times[rows.game, rows.seat] += rows.elapsed

    for steps in bot_play(batch, bot, count):
        decisions, endings = steps[role]
        add(endings)
        assert not endings.truncated.any()
        for game in np.flatnonzero(batch.finished):
            yield (
                totals[game].copy(),
                times[game].copy(),
                batch.outcome.score[game],
                endings.info["step"][endings.game == game],
            )
            totals[game] = times[game] = 0
        add(decisions)


@pytest.mark.parametrize("bot", ["coin_collector", "random", "tactician"])
@pytest.mark.parametrize(("name", "role"), [("bomberman-v0", "agent"), ("bomberman-options-v0", "high")])
def test_returns_are_own_points_less_the_others_mean_and_sum_to_zero(name, role, bot):
    rounds = list(returns(mae.make_batch(name, 16, 0, **SMALL), role, 500, bot))
    assert sum(scores.any() for _, _, scores, _ in rounds) > 10
    for totals, times, scores, lengths in rounds:
        np.testing.assert_allclose(totals, scores - (scores.sum() - scores) / 3, atol=1e-9)
        assert abs(totals.sum()) < 1e-9
        assert times.tolist() == lengths.tolist()


def test_one_seat_earns_its_own_points():
    rounds = list(returns(mae.make_batch("bomberman-v0", 4, 0, num_agents=1, **SMALL), "agent", 200))
    assert [totals[0] for totals, *_ in rounds] == [scores[0] for _, _, scores, _ in rounds] != []


@pytest.mark.parametrize("settle", ["round", "death"])
def test_every_event_can_be_shaped_and_the_dead_settle_as_asked(settle):
    values = {event: 1.5**index for index, event in enumerate(EVENTS)}
    paid_late = 0
    for seed in range(25):
        batch = mae.make_batch(
            "bomberman-v0", 1, seed, autoreset=False, points="none", rewards=values, settle=settle, **SMALL
        )
        player, rng = mae.make_player("coin_collector", batch, seed), np.random.default_rng(seed)
        rows, owed = batch.reset()["agent"].decisions, Counter()
        while len(rows):
            actions = np.where(rng.random(len(rows)) < 0.15, rng.integers(6, size=len(rows)), player.act(rows))
            acted, (rows, endings) = rows.seat.tolist(), batch.step({"agent": actions})["agent"]
            state, counts = batch.state(), batch.games["events"][0]
            for seat, agent in enumerate(state["agents"]):
                owed[seat] += counts[seat] @ list(values.values())
                owed[seat] += values["survived_round"] * (agent["alive"] and not len(rows))
                paid_late += seat not in acted and counts[seat].any()
            for row in [*rows.table, *endings.table]:
                assert row["reward"] == pytest.approx(owed.pop(row["seat"]))
            gone = [seat for seat in acted if seat not in rows.seat]
            assert endings.seat.tolist() == (gone if settle == "death" else [] if len(rows) else [0, 1, 2, 3])
    assert paid_late


def test_a_batch_plays_as_the_forward_model_does():
    batch = mae.make_batch("bomberman-v0", 1, 0, autoreset=False, **SMALL)
    player, rows = mae.make_player("tactician", batch, 0), batch.reset()["agent"].decisions
    game = as_game(batch, 0)
    while len(rows):
        chosen = dict(zip(rows.seat.tolist(), player.act(rows), strict=True))
        rows = batch.step({"agent": list(chosen.values())})["agent"].decisions
        game.step([ACTIONS[chosen.get(seat, WAIT)] for seat in range(4)], batch.games["order"][0].tolist())
        assert (game.state(), game.over) == (batch.state(), not len(rows))


@pytest.mark.parametrize(
    ("window", "changes"),
    [
        (None, {}),
        (5, {}),
        (None, {"destroy": {"game": 0.5, "success": 3, "step": 0}, "kill": {"timeout": 0, "death": -4}}),
    ],
)
def test_options_are_offered_seen_paid_and_ended_as_defined(window, changes):
    """The flat game plays the same actions beside the hierarchy, and tells what each low agent should get."""
    options = {**SMALL, "size": 9, "window": window}
    batch = mae.make_batch("bomberman-options-v0", 6, 0, low_rewards=changes, **options)
    usual = {"success": 1, "timeout": -1, "death": -1, "step": -0.01, "game": 0}
    flat = mae.make_batch("bomberman-v0", 6, 0, settle="death", **options)
    views = {name: flat.view(observation=name, window=window) for name in ("collect", "destroy", "kill")}
    gains = {"collect": "collected", "destroy": "destroyed", "kill": "killed"}
    chooser, bot = RandomPlayer(batch, 0), mae.make_player("coin_collector", flat, 0)
    steps, base, chosen, ages, seen = batch.reset(), flat.reset()["agent"], {}, Counter(), Counter()
    unreset = flat  # a view shows a game as it stands, so endings are observed in a copy that was not reset
    for _ in range(300):
        results = {
            slot: rows[index : index + 1]
            for rows in base
            for index, slot in enumerate(rows.slot)
            if not rows.first[index]
        }
        low_rows = defaultdict(list)
        for name in views:
            low_rows[name].append((steps[name].endings, True))
        high = steps["high"].decisions
        if len(high):
            same = base.decisions[np.isin(base.decisions.slot, high.slot)]
            offered = np.stack([same.info[name] > 0 for name in ("coins", "crates", "rivals")], axis=1)
            assert (high.action_mask == (offered | ~offered.any(axis=1, keepdims=True))).all()
            assert all((high.obs[key] == same.obs[key]).all() for key in same.obs)
            picks = chooser.act(high)
            steps = batch.step({"high": picks})
            assert not batch.took_time
            chosen = {slot: list(views)[pick] for slot, pick in zip(high.slot, picks, strict=True)}
        for name, view in views.items():
            for rows, has_ended in [*low_rows[name], (steps[name].decisions, False)]:
                for row in (rows[index : index + 1] for index in range(len(rows))):
                    slot = row.slot[0]
                    if row.first[0]:
                        assert (chosen.pop(slot), row.reward[0], row.elapsed[0]) == (name, 0, 0)
                        ages[name, slot], result = 0, base.decisions[base.decisions.slot == slot]
                    else:
                        result, ages[name, slot] = results[slot], ages[name, slot] + 1
                        won = result.info[gains[name]][0] > 0
                        died = result.info["cause"][0]
                        is_late = ages[name, slot] == 20
                        terms = usual | changes.get(name, {})
                        reward = terms["death" if died else "success" if won else "timeout" if is_late else "step"]
                        reward += terms["game"] * result.reward[0]
                        assert row.reward[0] == pytest.approx(
                            reward + 0.01 * (name == "kill") * result.info["destroyed"][0]
                        )
                        assert has_ended == bool(won or died or is_late or slot in base.endings.slot)
                        seen[name, "died" if died else "won" if won else "late" if is_late else "on"] += 1
                    is_final = not row.first[0] and slot in base.endings.slot
                    expected = (unreset.view(observation=name, window=window) if is_final else view).observe(result)
                    assert all((row.obs[key] == expected.obs[key]).all() for key in row.obs)
                    expected.action_mask[0, BOMB] &= name != "collect"
                    assert (row.action_mask == expected.action_mask).all()
        assert not chosen
        actions = bot.act(base.decisions)
        steps = batch.step({name: actions[np.isin(base.decisions.slot, steps[name].decisions.slot)] for name in views})
        unreset = flat.copy()
        unreset.step({"agent": actions}, autoreset=False)
        base = flat.step({"agent": actions})["agent"]
    assert {kind for _, kind in seen} == {"died", "won", "late", "on"}
    assert all(seen[name, "won"] for name in views)


def test_a_view_shows_endings_as_the_batch_does():
    batch = mae.make_batch("bomberman-v0", 4, 0, **SMALL)
    view, player, endings = batch.view(), mae.make_player("random", batch, 0), 0
    rows = batch.reset()["agent"].decisions
    while len(rows):
        rows, ended = batch.step({"agent": player.act(rows)}, autoreset=False)["agent"]
        assert (view.observe(ended).obs["board"] == ended.obs["board"]).all()
        endings += len(ended)
    assert endings == 4 * batch.num_seats


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kil": {}}, "did you mean 'kill'"),
        ({"kill": {"deth": 1}}, "did you mean 'death'"),
        ({"kill": 1}, "dictionary"),
    ],
)
def test_wrong_low_rewards_are_refused(changes, message):
    with pytest.raises(mae.InputError, match=message):
        mae.make_batch("bomberman-options-v0", 1, low_rewards=changes)
