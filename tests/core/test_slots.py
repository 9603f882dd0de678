"""The core by [game, slot], saved states, observing apart from stepping, and a compiled game of one's own."""

import numpy as np
import pytest
from gymnasium import spaces
from playing import contents, play, random_actions

import multiagent_envs as mae
from multiagent_envs.core.registry import Entry

COMPILED = ["battlesnake-v0", "bomberman-v0", "leduc-v0", "loss-game-v0", "hunter-prey-v0", "ecosystem-v0"]


@pytest.mark.parametrize("name", COMPILED)
def test_a_saved_state_plays_on_alike_in_any_game(name):
    batch, other = mae.make_batch(name, 3, 0), mae.make_batch(name, 4, 1)
    *_, steps = play(batch, 3)
    saved = batch.get_state()
    future = [*map(contents, play(batch, 30, steps))]
    assert [*map(contents, play(batch, 30, batch.set_state(saved)))] == future

    batch.set_state(saved), other.reset()
    copies = other.set_state(batch.get_state([False, False, True]), [True, False, False, True])
    for role, (decisions, _) in steps.items():
        wanted, rows = decisions[decisions.game == 2], copies[role].decisions
        for game in (0, 3):
            copied = rows[rows.game == game]
            np.testing.assert_equal(
                (copied.obs, copied.reward, copied.agent), (wanted.obs, wanted.reward, wanted.agent)
            )
            assert (copied.slot // rows.role.slots == game).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [("battlesnake-v0", {"num_snakes": 3}), ("hunter-prey-v0", {"width": 9}), ("bomberman-v0", {"size": 63})],
)
def test_a_state_from_other_options_is_refused(name, options):
    batch, other = mae.make_batch(name, 2, 0), mae.make_batch(name, 2, 0, **options)
    batch.reset(), other.reset()
    with pytest.raises(mae.InputError, match="same game and options"):
        batch.set_state(other.get_state())


@pytest.mark.parametrize("name", COMPILED)
def test_observing_later_gives_the_same_rows(name):
    batch, twin = mae.make_batch(name, 4, 0), mae.make_batch(name, 4, 0)
    steps, _ = batch.reset(), twin.reset(observe=False)
    for index in range(25):
        actions = random_actions(batch, steps, index)
        steps, bare = batch.step(actions), twin.step(actions, observe=False)
        assert all(step.decisions.obs is None for step in bare.values())
        assert contents({role: [twin.observe(rows) for rows in step] for role, step in bare.items()}) == contents(steps)


def test_the_core_plays_on_fixed_shapes_into_the_callers_buffers():
    batch, twin = (mae.make_batch("battlesnake-v0", 5, 0) for _ in range(2))
    rows, core, observer = batch.reset()["snake"].decisions, twin.core, twin.view().observers["snake"]
    twin.reset()
    out, rng, ended = observer.allocate(20, 4), np.random.default_rng(0), 0
    for _ in range(40):
        actions = rng.integers(4, size=(5, 4))
        rows, endings = batch.step({"snake": actions[rows.game, rows.seat]})["snake"]
        core.step({"snake": actions})
        assert core.table["reward"][core.status == mae.ENDED].tolist() == endings.reward.tolist()
        core.reset(core.finished)
        core.observe(observer, "snake", np.arange(20), out)
        assert (out[0][core.status.ravel() == mae.ACTING] == rows.obs).all()
        ended += len(endings)
    assert ended > 20
    with pytest.raises(mae.InputError, match="snake_0 chose 4 in game 0"):
        core.step({"snake": np.full((5, 4), 4)})
    with pytest.raises(mae.InputError, match="allocates for 21 slots"):
        core.observe(observer, "snake", np.arange(21), out)
    with pytest.raises(mae.InputError, match="slots are 0 to 19"):
        core.observe(observer, "snake", np.array([20]))


# Players take turns to roll a die. One who rolls 0 is out, and each other roll pays its number to everyone.
def open_game(game):
    game.living = 0b111


def step(game, actions, rewards):
    roll = mae.random_below(game, 4)
    for player in range(3):
        rewards[player] = roll
    game.living &= ~((roll == 0) << game.to_act)
    game.turn += 1
    game.to_act = (game.to_act + 1) % 3
    while game.living and not game.living >> game.to_act & 1:
        game.to_act = (game.to_act + 1) % 3


def status(game, player):
    if not game.living >> player & 1:
        return mae.ENDED
    return mae.TRUNCATED if game.turn == 9 else mae.ACTING if player == game.to_act else mae.WAITING


def score(game, player):
    return game.living >> player & 1


def observe(game, player, seen, mask):
    seen[player], seen[3], mask[game.turn % 2] = 1, game.turn, False


class Dice(mae.CompiledBatch):
    options_type, takes_turns = mae.EnvOptions, True

    def __init__(self, options, settings):
        template = np.zeros(1, [("rng", np.uint64), ("turn", int), ("living", int), ("to_act", int)])
        observer = mae.Observer("turn", spaces.Box(0, 9, (4,)), observe)
        rules = mae.Rules(open_game, step, status, score)
        super().__init__(options, settings, rules, template, observer, spaces.Discrete(3), seats=3)


def test_a_compiled_game_gets_its_rows_from_its_rules_alone():
    make = Entry("dice-v0", Dice).make_batch
    assert mae.check_env(make) is None
    batch, times, cuts = make(200, 0, autoreset=False), np.zeros((200, 3)), 0
    steps = batch.reset()
    while len(steps["player"].decisions):
        steps = batch.step(random_actions(batch, steps, 0))
        for rows in steps["player"]:
            times[rows.game, rows.seat] += rows.elapsed
            assert (rows.obs[:, :3] == np.eye(3)[rows.seat]).all()
            assert (rows.action_mask.sum(axis=1) == 2).all()
        ended = steps["player"].endings
        assert (times[ended.game, ended.seat] == ended.obs[:, 3] - ended.seat).all()  # seat k first acts on turn k
        assert (ended.truncated == (batch.games["living"][ended.game] >> ended.seat & 1)).all()
        cuts += ended.truncated.sum()
    assert cuts == batch.outcome.score.sum() > 0
