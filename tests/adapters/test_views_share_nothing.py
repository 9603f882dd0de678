"""A view shares no chance with its unseeded copies, and leaves the batch that it is given as it was."""

import pickle

import numpy as np
import pytest

import multiagent_envs as mae
from multiagent_envs.core.rows import leaves


@pytest.mark.parametrize("make", [mae.make, mae.make_parallel, mae.make_single])
def test_unseeded_copies_made_before_the_first_reset_play_different_games(make):
    saved = pickle.dumps(make("battlesnake-v0", width=9, height=12))
    first_observations = (pickle.loads(saved).reset()[0] for _ in range(4))
    assert len({b"".join(part.tobytes() for part in leaves(obs)) for obs in first_observations}) == 4


@pytest.mark.parametrize("make", [mae.make, mae.make_parallel, mae.make_aec, mae.make_single, mae.make_vector])
def test_a_batch_still_observes_and_restarts_after_a_view_has_used_it(make):
    used, fresh = (mae.make_batch("battlesnake-v0", 1) for _ in range(2))
    make(used).reset(seed=1)
    rows, expected = (batch.reset(seed=0)["snake"].decisions for batch in (used, fresh))
    for _ in range(30):
        np.testing.assert_equal(rows.obs, expected.obs)
        rows, expected = (batch.step({"snake": [0] * len(expected)})["snake"].decisions for batch in (used, fresh))
