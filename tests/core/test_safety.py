"""Ordinary use of a batch never corrupts it: interrupts, changes to returned rows, pickles and changing boards."""

import pickle
import subprocess
import sys

import pytest
from playing import contents, play, random_actions, untrained

import multiagent_envs as mae
from multiagent_envs import wrappers

NAMES = ["battlesnake-v0", "bomberman-v0", "bomberman-options-v0", "leduc-v0", "hunter-prey-v0", "pond-v0"]


def interrupted(work, calls):
    """Raises KeyboardInterrupt after the work has made `calls` Python calls. Returns whether it made so many."""

    def count_down(*_):
        nonlocal calls
        calls -= 1
        if calls < 0:
            raise KeyboardInterrupt

    sys.settrace(count_down)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


@pytest.mark.parametrize("name", [*NAMES, "wrapped"])
def test_after_an_interrupt_a_batch_carries_on_or_asks_for_a_reset(name):
    batch = mae.make_batch("battlesnake-v0" if name == "wrapped" else name, 8, 0)
    batch = mae.wrap(batch, time_limit=3, frame_skip=2) if name == "wrapped" else batch
    *_, steps = play(batch, 2)
    opening, outcomes = contents(batch.copy().reset(1)), set()
    actions = random_actions(batch, steps, 0)
    expected = contents(batch.copy().step(actions))
    for calls in range(0, 1000, 3):
        twin = batch.copy()
        if not interrupted(lambda twin=twin: twin.step(actions), calls):
            break
        twin.render("ansi")
        try:
            outcomes.add(contents(twin.step(actions)) == expected)
        except mae.InputError as error:
            outcomes.add(str(error))
        assert contents(twin.reset(1)) == opening
    assert outcomes == {True, "the last step or reset was interrupted, and its rows are lost; call reset()"}


@pytest.mark.parametrize("name", NAMES[:-1])
@pytest.mark.parametrize("change", [4096, -1])
def test_a_player_refuses_rows_that_were_moved_to_other_games(name, change):
    batch = mae.make_batch(name, 4, 0)
    rows = next(step.decisions for step in batch.reset().values() if len(step.decisions))
    rows.game[:] += change
    rows.slot[:] += change * rows.role.slots
    for bot in {"random", "safe_random", "peaceful", "scripted"} & set(mae.core.registry.lookup(name).bots):
        with pytest.raises(mae.InputError, match="another batch"):
            mae.make_player(bot, batch, 0).act(rows)


@pytest.mark.parametrize("name", NAMES)
def test_a_batch_unpickled_from_read_only_buffers_leaves_them_alone(name):
    batch, buffers = mae.wrap(mae.make_batch(name, 4, 0), statistics=True), []
    *_, steps = play(batch, 2)
    data = pickle.dumps(batch, 5, buffer_callback=buffers.append)
    frozen = [bytes(buffer.raw()) for buffer in buffers]
    before = [bytearray(buffer) for buffer in frozen]
    twin = pickle.loads(data, buffers=frozen)
    assert [*map(contents, play(twin, 20, steps))] == [*map(contents, play(batch, 20, steps))]
    assert frozen == before


def test_unseeded_copies_made_before_the_first_reset_play_different_games():
    for seed, are_alike in ((None, False), (3, True)):
        data = pickle.dumps(mae.wrap(mae.make_batch("battlesnake-v0", 8, seed), time_limit=9))
        assert (contents(pickle.loads(data).reset()) == contents(pickle.loads(data).reset())) == are_alike


@pytest.mark.parametrize("observation", ["flat-51s", "planes", "bordered-num", "padded-planes"])
def test_a_player_refuses_a_board_that_has_outgrown_its_observation(observation):
    batch = mae.make_batch("battlesnake-v0", 4, 0, width=7, height=7, observation="centred-planes")
    player = mae.make_player(untrained(width=7, height=7, observation=observation, max_size=9), batch)
    assert len(player.act(batch.reset()["snake"].decisions)) == 16
    batch.set_effective_map_size(19)
    with pytest.raises(mae.InputError, match="does not fit a board of width 19"):
        player.act(batch.reset()["snake"].decisions)


def test_a_refused_step_leaves_frame_skip_as_it_was():
    batch, twin = (wrappers.FrameSkip(mae.make_batch("oshi-zumo-v0", 2, 0, on_illegal="raise"), 2) for _ in range(2))
    for each in (batch, twin):
        each.reset()
        each.step({"player": [1] * 4})
    with pytest.raises(mae.InputError, match="mask does not allow"):
        batch.step({"player": [4] * 4})
    assert contents(batch.step({"player": [1, 0, 0, 1]})) == contents(twin.step({"player": [1, 0, 0, 1]}))
    batch.reset()
    with pytest.raises(mae.InputError, match="mask does not allow"):  # only when it is repeated
        batch.step({"player": [3] * 4})
    with pytest.raises(mae.InputError, match="call reset"):
        batch.step({"player": [0] * 4})


def test_a_name_can_be_registered_again_unless_it_is_the_suites():
    for limit in (2, 3):
        mae.register_wrapped("again-v0", "battlesnake-v0", time_limit=limit)
        for name, options in (("again-v0", {}), ("masked-again-v0", {"population": ["random"]})):
            batch = mae.make_batch(name, 50, 0, **options)
            assert max(step["snake"].endings.info["turn"].max(initial=0) for step in play(batch, 6)) == limit
    with pytest.raises(mae.InputError, match="taken"):
        mae.register_wrapped("kuhn-v0", "leduc-v0")


def test_a_users_own_games_module_is_named(tmp_path):
    (tmp_path / "games.py").touch()
    done = subprocess.run(
        [sys.executable, "-c", "import multiagent_envs"], cwd=tmp_path, capture_output=True, text=True
    )
    assert f"{tmp_path / 'games.py'} hides" in done.stderr.splitlines()[-1]
