import numpy as np
import pytest
from playing import contents, random_actions

import multiagent_envs as mae


def started(name="battlesnake-v0", num_games=1):
    batch = mae.make_batch(name, num_games, seed=0)
    return batch, batch.reset()


@pytest.mark.parametrize(
    "actions",
    [(0, 1, 2, 3), np.arange(4, dtype=np.uint8), np.arange(4.0), np.arange(8)[::2] // 2, [np.array(0), 1, 2, 3]],
)
def test_any_form_of_whole_numbers_is_accepted(actions):
    assert contents(started()[0].step({"snake": actions})) == contents(started()[0].step({"snake": [0, 1, 2, 3]}))


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 0, 7, 0], "snake_2 chose 7; actions are 0 to 3"),
        (np.array([0, -1, 0, 0]), "snake_1 chose -1"),
        (np.array([0, 256, 0, 0]), "snake_1 chose 256"),
        ([0, 0, 0, 1.5], "snake_3 chose 1.5"),
        ([float("nan"), 0, 0, 0], "snake_0 chose nan"),
        ([0, "up", 0, 0], "snake_1 chose 'up'"),
        ([0, None, 0, 0], "snake_1 chose None"),
        ([0, [1, 2], 0, 0], r"snake_1 chose \[1, 2\]"),
        ([0, 0, 0, 10**30], "snake_3 chose 1000"),
        ([0, 0, 0], r"role 'snake' must be of shape \(4,\).*got shape \(3,\)"),
    ],
)
def test_the_error_names_the_culprit(actions, message):
    with pytest.raises(mae.InputError, match=message):
        started()[0].step({"snake": actions})


def test_the_error_names_the_game_and_the_part():
    batch, steps = started("pond-v0", 3)
    actions = random_actions(batch, steps, 0)
    actions["heron"]["aim"][5] = 2.5
    with pytest.raises(mae.InputError, match=r"heron_1 chose \[2.5\] for \['aim'\] in game 2"):
        batch.step(actions)


def test_a_batch_too_large_for_memory_is_refused():
    with pytest.raises(mae.InputError, match="the limit is 16 GiB"):
        mae.make_batch("battlesnake-v0", 4_000_000)
