"""What the batch protocol promises, checked on every registered environment."""

import copy
import pickle
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
import tree
from playing import VARIANTS, contents, play, random_actions

import multiagent_envs as mae
from multiagent_envs.player import RandomPlayer
from multiagent_envs.registry import lookup
from multiagent_envs.rows import concatenate, map_arrays, take


@pytest.fixture(params=VARIANTS, ids=lambda variant: "-".join([variant[0], *map(str, variant[1].values())]))
def make(request):
    name, options = request.param

    def make(num_games=4, seed=0, **settings):
        return mae.make_batch(name, num_games, seed, **options, **settings)

    make.name = name
    return make


def test_rows_fit_their_spaces(make):
    batch = make()
    for steps in play(batch, 60):
        assert steps.keys() == batch.roles.keys()
        for name, role in batch.roles.items():
            for rows in steps[name]:
                assert all(role.observation_space.contains(take(rows.obs, row)) for row in range(len(rows)))
                assert all(len(column) == len(rows) for column in [*tree.flatten(rows.obs), *rows.info.values()])
                assert (np.diff(rows.game) >= 0).all()
                assert ((rows.seat >= 0) & (rows.seat < batch.num_seats)).all()
                assert ((rows.slot >= 0) & (rows.slot < batch.num_games * role.slots)).all()
                assert (rows.action_mask is None) == (role.mask_size == 0)
                if role.mask_size:
                    assert rows.action_mask.shape == (len(rows), role.mask_size)
                    assert rows.action_mask.any(axis=1).all()
            assert not steps[name].decisions.truncated.any()


def test_every_agent_has_one_first_row_one_slot_and_one_ending(make):
    batch, living, numbered, episodes = make(), {}, set(), 0

    def meet(role, rows):
        agents = [(game, role, agent) for game, agent in zip(rows.game.tolist(), rows.agent.tolist(), strict=True)]
        assert len(set(agents)) == len(agents)
        for agent, slot, first in zip(agents, rows.slot, rows.first, strict=True):
            assert first == (agent not in numbered)
            if first:
                assert (role, slot) not in living.values()
                living[agent] = role, slot
                numbered.add(agent)
            assert living[agent] == (role, slot)
        return agents

    for steps in play(batch, 450):
        for role, step in steps.items():
            for agent in meet(role, step.endings):
                del living[agent]
        for game in np.flatnonzero(batch.finished):
            assert not any(agent[0] == game for agent in living)
            numbered -= {agent for agent in numbered if agent[0] == game}
            episodes += 1
        for role, step in steps.items():
            meet(role, step.decisions)
        deciding = {game for step in steps.values() for game in step.decisions.game}
        assert deciding == set(range(batch.num_games)) or ("high" in steps and len(steps["high"].decisions))
    assert episodes >= batch.num_games


def test_ranks_follow_scores(make):
    batch = make(16, autoreset=False)
    steps, ends = batch.reset(), np.zeros(16, int)
    while any(len(step.decisions) for step in steps.values()):
        steps = batch.step(random_actions(batch, steps, ends.sum() + len(str(contents(steps)))))
        ends += batch.finished
        assert not any(ends[step.decisions.game].any() for step in steps.values())
    assert (ends == 1).all()
    for scores, ranks in zip(*batch.outcome, strict=True):
        assert ranks.tolist() == [1 + sum(other > score for other in scores) for score in scores]
    with pytest.raises(mae.InputError, match="every game is over"):
        batch.step({})


def test_a_game_plays_alike_in_any_batch_and_on_any_threads(make, monkeypatch):
    monkeypatch.setattr("multiagent_envs.threads.MIN_GAMES_A_THREAD", 1)
    few, many = histories(make(3), 80), histories(make(7, threads=3, reuse_buffers=True), 160)
    for key, rows in few.items():
        assert rows == many[key][: len(rows)]
    assert sum(map(len, few.values())) > 100


def histories(batch, count):
    """The rows of each game, role and kind, with each game's actions drawn from a stream of its own."""
    players = [RandomPlayer(batch, game) for game in range(batch.num_games)]
    steps, seen = batch.reset(), defaultdict(list)
    for _ in range(count):
        actions = defaultdict(list)
        for (role, step), (game, player) in product(steps.items(), enumerate(players)):
            for kind, rows in step._asdict().items():
                if len(own := rows[rows.game == game]):
                    seen[game, role, kind] += contents({role: [own]})
                    actions[role] += [player.act(own)] if kind == "decisions" else []
        steps = batch.step({role: concatenate(parts) for role, parts in actions.items() if parts})
    return seen


def test_seeds(make):
    def record(batch, steps):
        return [contents(later) for later in play(batch, 30, steps)]

    batch = make(seed=5)
    first = record(batch, batch.reset())
    assert record(batch, batch.reset()) != first
    assert record(batch, batch.reset(seed=6)) != first
    assert record(batch, batch.reset(seed=5)) == first


@pytest.mark.parametrize("duplicate", [copy.deepcopy, copy.copy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_carries_on_alike(make, duplicate):
    batch = make()
    *_, steps = play(batch, 5)
    twin = duplicate(batch)
    assert [*map(contents, play(batch, 60, steps))] == [*map(contents, play(twin, 60, steps))]


def test_returned_arrays_belong_to_the_caller(make):
    kept = [(steps, contents(steps)) for steps in play(make(), 30)]
    assert all(contents(steps) == seen for steps, seen in kept)

    batch = make()
    steps = batch.reset()
    for index, (_, seen) in enumerate(kept):
        assert contents(steps) == seen
        actions = random_actions(batch, steps, index)
        for rows in (rows for step in steps.values() for rows in step):
            for array in [*tree.flatten(rows.obs), rows.game, rows.slot, rows.reward, batch.finished]:
                array[:] = 1
        steps = batch.step(actions)


def spoiled(actions):
    yield from (None, "up", [], take(actions, slice(1, None)), concatenate([actions, actions]))
    for value in (-(2**40), 2**40, np.nan, np.inf, "1", None):
        yield map_arrays(lambda array, value=value: np.full(array.shape, value), actions)
    yield map_arrays(lambda array: array[..., None, None], actions)


def test_a_refused_step_changes_nothing(make):
    batch, untouched = make(), make()
    with pytest.raises(mae.InputError, match="reset"):
        batch.step({})
    steps, _ = batch.reset(), untouched.reset()
    good = random_actions(batch, steps, 0)
    bad = [{}, [0], {**good, "stranger": [0]}]
    bad += [{**good, role: actions} for role in good if len(steps[role].decisions) for actions in spoiled(good[role])]
    for actions in bad:
        with pytest.raises(mae.InputError):
            batch.step(actions)
    assert [*map(contents, play(batch, 20, steps))] == [*map(contents, play(untouched, 20, steps))]


def test_a_misspelt_option_is_named(make):
    with pytest.raises(mae.InputError, match="unknown option 'colour'"):
        make(colour=1)


def test_rendering_shows_the_game_and_leaves_it_alone(make):
    batch, pictures = make(), set()
    for steps, unwatched in zip(play(batch, 4), play(make(), 4), strict=True):
        pixels = batch.render("rgb_array", game=1)
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
        pictures.add((pixels.tobytes(), batch.render("ansi", game=1)))
        assert contents(steps) == contents(unwatched)
    assert min(len({pixels for pixels, _ in pictures}), len({text for _, text in pictures})) > 1


def test_every_bot_plays_valid_actions(make):
    for bot in lookup(make.name).bot_names:
        batch = make()
        player, steps = mae.make_player(bot, batch, seed=0), batch.reset()
        for _ in range(40):
            steps = batch.step({role: player.act(step.decisions) for role, step in steps.items()})
        assert any(len(step.decisions) for step in steps.values())
