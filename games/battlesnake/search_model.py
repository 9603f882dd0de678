"""Battlesnake for the tree search: a network gives each snake's priors and value, from that snake's observation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from games.battlesnake.features import FEATURES, NOTES, observe_features, prepare_features
from games.battlesnake.flood import FLOOD
from games.battlesnake.masks import CERTAIN_DEATH
from games.battlesnake.observing import observe_with_outlook, prepare_with_outlook
from games.battlesnake.outlook import OUTLOOK
from games.battlesnake.planes import MARKS, Plane
from games.battlesnake.rules import is_decided
from games.battlesnake.state import MOVES, State
from games.battlesnake.stepping import step
from games.battlesnake.territory import nearest_rival, steps_between
from games.compiler.bits import is_in
from games.compiler.compiling import helper, specialised
from games.compiler.intrinsics import count_bits, lowest_bit
from games.search.network import Network, list_inputs, masked_softmax, run_network
from games.search.tree import Model

EVERYONE = -1  # in place of the snake that searches
NEAR = 6  # steps between heads; a rival that is further off plays only its likeliest move, unless it is the nearest
VALUE = len(MOVES)  # the network's outputs are the logits, and then the value
NO_TURN_LIMIT = 2**31 - 1

for _function in (step, prepare_features, observe_features, prepare_with_outlook, observe_with_outlook):
    helper(_function)


def play_expected(game: State, actions: Any, rewards: Any, reward_values: Any) -> None:
    """A turn on which no food appears by chance, since the search would steer towards food that it had made up."""
    game.food_spawn_chance = 0
    step(game, actions, rewards, True, NO_TURN_LIMIT, reward_values)


def _assessor(prepare: Callable[..., None], list_observation: Callable[..., int]) -> Callable[..., None]:
    def assess(game: State, priors: Any, values: Any, searcher: int, network: Network, mask: Any, work: Any) -> None:
        if is_decided(game):
            return
        prepare(game, work)
        for snake in range(game.num_snakes):
            if is_in(game.living, snake):
                run_network(network, list_observation(game, snake, network, mask, work))
                values[snake] = network.outputs[VALUE]
                if searcher == EVERYONE or is_in(game.living, searcher):
                    masked_softmax(network.outputs, mask, priors[snake])
        balance_duel(game, values)
        for snake in range(0 if searcher == EVERYONE else game.num_snakes):
            if is_distant(game, searcher, snake):
                keep_likeliest(priors[snake])

    return specialised(assess, list_observation)


@helper
def balance_duel(game: State, values: Any) -> None:
    """A duel is zero-sum, so each snake's value corrects the other's."""
    if count_bits(game.living) == 2 and not game.solo and not game.has_teams:
        first, second = lowest_bit(game.living), lowest_bit(game.living & (game.living - 1))
        values[first] = (values[first] - values[second]) / 2
        values[second] = -values[first]


@helper
def is_distant(game: State, snake: int, rival: int) -> bool:
    return steps_between(game, game.head[snake], game.head[rival]) > NEAR and rival != nearest_rival(game, snake)


@helper
def keep_likeliest(probs: Any) -> None:
    likeliest = 0
    for action in range(len(probs)):
        likeliest = action if probs[action] > probs[likeliest] else likeliest
    for action in range(len(probs)):
        probs[action] = action == likeliest and probs[action] > 0


@helper
def _prepare_features(game: State, work: Any) -> None:
    prepare_features(game, work[1], work[2])


@helper
def _list_features(game: State, snake: int, network: Network, mask: Any, work: Any) -> int:
    features, notes, floods = work
    observe_features(game, snake, features, mask, notes, floods, CERTAIN_DEATH)
    return list_inputs(network, features, 0, 0)


@helper
def _prepare_outlook(game: State, work: Any) -> None:
    prepare_with_outlook(game, work[2], work[3])


@helper
def _list_outlook(game: State, snake: int, network: Network, mask: Any, work: Any) -> int:
    outlook, planes, marks, floods = work
    observe_with_outlook(game, snake, outlook, planes, mask, marks, floods, CERTAIN_DEATH)
    return list_inputs(network, planes, OUTLOOK, list_inputs(network, outlook, 0, 0))


# By the observation that the network was trained on. The actions turn with the snake's head.
MODELS = {
    "features": Model(play_expected, _assessor(_prepare_features, _list_features), len(MOVES)),
    "outlook": Model(play_expected, _assessor(_prepare_outlook, _list_outlook), len(MOVES)),
}


def working_memory(observation: str, window: int = 0) -> tuple[Any, ...]:
    """Returns the arguments of a model's `assess` that follow the searching snake and the network."""
    mask, floods = np.zeros(len(MOVES), bool), np.zeros(1, FLOOD)
    if observation == "features":
        return mask, (np.zeros(FEATURES, np.float32), np.zeros(1, NOTES), floods)
    planes = np.zeros((len(Plane), window, window), np.uint8)
    return mask, (np.zeros(OUTLOOK, np.float32), planes, np.zeros(1, MARKS), floods)


def observation_size(observation: str, window: int) -> int:
    return FEATURES if observation == "features" else OUTLOOK + len(Plane) * window**2
