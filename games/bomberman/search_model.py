"""Bomberman for the tree search: a network gives the priors and values of the agent and of the others near it."""

from typing import Any

import numpy as np

from games.bomberman.forager import actions_for_coins
from games.bomberman.observing import ObservingFunction, observe_window
from games.bomberman.outlook import NUM_ACTIONS
from games.bomberman.state import Event, State, States
from games.bomberman.stepping import step
from games.compiler.bits import is_in
from games.compiler.compiling import helper
from games.compiler.intrinsics import lowest_bit
from games.search.network import Network, list_inputs, masked_softmax, run_network
from games.search.tree import Model

NEAR = 7  # steps at the root; those further off play as `coin_collector` does, and the search does not branch on them
VALUE = NUM_ACTIONS  # the network's outputs are the logits, and then the value
# The value of being dead, beyond the reward for dying. A discounted value leaves out most of a round's later points.
DEAD = -2.0
# The others are taken to be fallible. Their rewards weigh little, so they keep close to their priors, and a share of
# those priors is spread evenly over their allowed actions.
RIVALS_WEIGHT, RIVALS_NOISE = 0.05, 0.2
FINDERS_SHARE = 0.5  # of the coins that an agent uncovers, the share that the search expects it to collect

helper(step)


def play_step(game: State, actions: Any, rewards: Any, terms: Any, searcher: int) -> None:
    step(game, actions, rewards, terms)
    for agent in range(game.num_agents):
        rewards[agent] *= 1.0 if agent == searcher else RIVALS_WEIGHT


def assess(game: State, priors: Any, values: Any, searcher: int, near: int, network: Network, work: Any) -> None:
    """`near` has a bit for each agent that the network plays, the searcher among them."""
    board, status, mask, planes, masking = work
    goes_on = not game.over and is_in(game.living, searcher)
    for agent in range(game.num_agents):
        weight, noise = (1.0, 0.0) if agent == searcher else (RIVALS_WEIGHT, RIVALS_NOISE)
        if not is_in(game.living, agent):
            values[agent] = weight * DEAD
        elif goes_on and is_in(near, agent):
            observe_window(game, agent, board, status, mask, planes, masking)
            run_network(network, list_inputs(network, status, board.size, list_inputs(network, board, 0, 0)))
            values[agent] = weight * network.outputs[VALUE]
            masked_softmax(network.outputs, mask, priors[agent])
            add_noise(priors[agent], mask, noise)
        elif goes_on:
            priors[agent, lowest_bit(actions_for_coins(game, agent))] = 1


@helper
def add_noise(probs: Any, mask: Any, noise: float) -> None:
    even = noise / mask.sum()
    for action in range(NUM_ACTIONS):
        probs[action] = (1 - noise) * probs[action] + even * mask[action]


MODEL = Model(play_step, assess, NUM_ACTIONS)


def working_memory(sight: ObservingFunction) -> tuple[Any, ...]:
    """Returns the last argument of `assess`, for an observation that has a window."""
    board, status = np.zeros(sight.board_shape, np.uint8), np.zeros(sight.status_size, np.float32)
    return board, status, np.zeros(NUM_ACTIONS, bool), *sight.arguments


def agents_near(games: States, agent: int) -> int:
    """Returns a bit for each living agent within `NEAR` steps of this one, and for itself. `games` holds one game."""
    x, y = games["x"][0].astype(int), games["y"][0].astype(int)
    is_near = abs(x - x[agent]) + abs(y - y[agent]) <= NEAR
    return int(games["living"][0] & is_near @ (1 << np.arange(len(x))))


def without_hidden_coins(games: States, terms: Any) -> tuple[States, Any]:
    """Returns a copy of one game without its hidden coins, and reward terms that pay for those coins by the crate."""
    games, terms = games.copy(), terms.copy()
    hidden = np.bitwise_count(games["coins"] & games["crates"]).sum()
    games["coins"] &= ~games["crates"]
    terms["events"][0, Event.CRATE_DESTROYED] += FINDERS_SHARE * hidden / max(games["crate_count"][0], 1)
    terms["is_shaped"] = True
    return games, terms
