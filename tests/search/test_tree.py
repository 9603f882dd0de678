"""The compiled network against NumPy, and the tree against games whose equilibria are known."""

from itertools import pairwise

import numpy as np
import pytest

from games.compiler.compiling import kernel
from games.search.network import compile_network, list_inputs, run_network
from games.search.searcher import Searcher
from games.search.tree import Model, Settings


@kernel
def run_on_parts(network, floats, counts):
    run_network(network, list_inputs(network, counts, floats.size, list_inputs(network, floats, 0, 0)))


@pytest.mark.parametrize("seed", range(20))
def test_the_compiled_network_equals_numpy(seed):
    rng = np.random.default_rng(seed)
    floats, counts = rng.normal(size=rng.integers(1, 200)), rng.integers(0, 3, (2, rng.integers(1, 70)))
    floats[rng.random(len(floats)) < 0.5] = 0
    widths = [floats.size + counts.size, *rng.choice([1, 7, 63, 64, 65, 200], rng.integers(1, 5))]
    layers = [(rng.normal(size=(out, into)) / into**0.5, rng.normal(size=out)) for into, out in pairwise(widths)]
    hidden = np.concatenate([floats, counts.ravel()])
    for weights, biases in layers:
        hidden = np.maximum(expected := weights @ hidden + biases, 0)
    network = compile_network(layers)
    run_on_parts(network, floats.astype(np.float32), counts.astype(np.uint8))
    np.testing.assert_allclose(network.outputs[: widths[-1]], expected, atol=1e-4)


# A game of matrices: in each state, a joint action pays the first player, and leads to a state. State -1 is the end.
GAME = np.dtype([("rng", np.uint64), ("state", np.int64)])


def step(game, actions, rewards, payoffs, successors):
    rewards[0] = payoffs[game.state, actions[0], actions[1]]
    rewards[1] = -rewards[0]
    game.state = successors[game.state, actions[0], actions[1]]


def assess(game, priors, values):
    if game.state >= 0:
        priors[:] = 1 / 3


def solve(payoffs, successors=-1, nodes=3000, seed=0, **settings):
    payoffs = np.array(payoffs, float)
    searcher = Searcher(Model(step, assess, 3), Settings(**{"discount": 1.0, "least_step": 0.0, **settings}))
    searcher.start(np.zeros(1, GAME), 2, (payoffs, np.zeros(payoffs.shape, np.int64) + successors), (), seed)
    return searcher.run(nodes)


ROCK_WINS_DOUBLE = [[0, -1, 2], [1, 0, -1], [-2, 1, 0]]


def test_it_mixes_where_only_a_mixture_is_safe():
    result = solve([ROCK_WINS_DOUBLE], temperature=0.05)
    np.testing.assert_allclose(result.strategies, [[0.25, 0.5, 0.25]] * 2, atol=0.1)
    np.testing.assert_allclose(result.values, 0, atol=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_the_strategies_are_logit_responses_to_each_other(seed):
    matrix = np.random.default_rng(seed).uniform(-1, 1, (3, 3))
    first, second = solve([matrix], temperature=0.5, exploration=50.0).strategies
    for strategy, q in ((first, matrix @ second), (second, -first @ matrix)):
        np.testing.assert_allclose(strategy, np.exp(q / 0.5) / np.exp(q / 0.5).sum(), atol=0.01)


def test_it_declines_a_bait_that_only_one_reply_punishes():
    """The first move pays 0.3 at once. It leads to a state where two replies lose, but the third wins."""
    payoffs = [[[0.3] * 3, [0] * 3, [-0.5] * 3], [[1, 1, -1]] * 3]
    successors = np.array([[[1] * 3, [-1] * 3, [-1] * 3], [[-1] * 3] * 3])
    result = solve(payoffs, successors)
    assert result.strategies[0, 1] > 0.99
    np.testing.assert_allclose(result.q[0], [-0.7, 0, -0.5], atol=0.1)  # the mean over replies would give 0.63


def test_a_seed_repeats_a_search():
    first, again, other = (solve([ROCK_WINS_DOUBLE], nodes=6, seed=seed) for seed in (1, 1, 2))
    assert first.nodes == 6
    assert first.q.tolist() == again.q.tolist() != other.q.tolist()
