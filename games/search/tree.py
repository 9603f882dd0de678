"""A search tree for simultaneous moves, whose nodes back up a logit equilibrium.

A node is a position, and has a child for each joint action that has been tried there. A simulation walks down from the
root. At each node one player explores by PUCT, and the others draw their actions from their current strategies. The
first new position gets priors and values from the model. On the way back up, each node takes one step of smooth
fictitious play on its children's values, so that its strategies approach

    strategy(action) ~ prior(action) ** trust * exp(Q(action) / temperature),

where Q is an action's value against the other players' strategies. A node's value is the one that those strategies
earn. So, unlike in decoupled UCT, a blunder that was tried only to explore does not count towards any value.
Albatross (Mahlau et al., 2024) backs up logit equilibria too, over a tree of fixed depth.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import helper, large_helper, specialised
from games.compiler.intrinsics import clear, copy_record, count_bits, lowest_bit
from games.compiler.randomness import draw_share, draw_word

ACTION_BITS = 3  # a joint action is one integer, so a game has up to 8 actions and 21 players
ROOT = NO_NODE = 0  # the root is nobody's child or sibling
LEAST_PROBABILITY = 1e-6


class Model(NamedTuple):
    """A game as the search sees it. Numba compiles both functions. A game's record needs the field `rng`."""

    # `step(game, actions, rewards, *step_args)`, as in the game's `Rules`.
    step: Callable[..., None]
    # `assess(game, priors, values, *assess_args)` fills `priors[player, action]` and `values[player]`, which start at
    # zero. An action whose prior is zero is never tried. If all priors are zero, the search goes no deeper.
    assess: Callable[..., None]
    actions: int


class Settings(NamedTuple):
    """All are floats. `temperature` and `exploration` are in units of reward."""

    temperature: float = 0.03
    trust: float = 0.7  # the exponent of the priors in a strategy
    exploration: float = 0.5  # PUCT's constant
    evenness: float = 0.2  # the share of exploration that ignores the priors
    discount: float = 0.997
    doubt: float = 0.2  # the weight of a node's own estimate, for the replies that have not been tried
    least_step: float = 0.05  # of fictitious play, so that a strategy can follow a value that changes late


HEADER = np.dtype([("rng", np.uint64), ("chance", np.uint64), ("size", np.int64)])
NODE = np.dtype(
    [
        ("joint_action", np.int64),  # that led here
        *((name, np.int32) for name in ("parent", "child", "sibling", "visits")),
        ("choosers", np.int32),  # a bit for each player that has several actions
        ("is_final", np.bool_),
    ],
    align=True,
)


class Tree(NamedTuple):
    """Working memory for one search at a time. The search is new while the header's `size` is 0."""

    header: Any
    nodes: Any
    seats: Any  # what each [node, player] knows
    trial: Any  # the game that a simulation plays
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    priors: NDArray[np.float64]
    values: NDArray[np.float64]
    tried: NDArray[np.float64]  # by [player, action], the probability of the replies that have been tried
    earned: NDArray[np.float64]  # likewise, their payoffs times their probabilities


def make_tree(model: Model, game_type: np.dtype[Any], players: int, capacity: int) -> Tree:
    """Returns an empty tree with room for `capacity` nodes."""
    seat = np.dtype(
        [
            *((name, np.float32, model.actions) for name in ("prior", "bias", "strategy", "q", "visits")),
            *((name, np.float32) for name in ("reward", "estimate", "value")),  # the model gave the estimate
        ]
    )
    return Tree(
        np.zeros(1, HEADER),
        np.zeros(capacity, NODE),
        np.zeros((capacity, players), seat),
        np.zeros(1, game_type),
        np.zeros(players, np.int64),
        np.zeros(players),
        np.zeros((players, model.actions)),
        np.zeros(players),
        *np.zeros((2, players, model.actions)),
    )


@cache
def grower(model: Model) -> Callable[..., None]:
    """Returns `grow(root, tree, settings, step_args, assess_args, simulations)`, for compiled code to call."""
    step, assess = helper(model.step), large_helper(model.assess)

    def grow(root: Any, tree: Tree, settings: Settings, step_args: Any, assess_args: Any, simulations: int) -> None:
        header, game = tree.header[0], tree.trial[0]
        if header.size == 0:
            header.chance = draw_word(header)  # the game's own stream would tell the future
        for _ in range(simulations + (header.size == 0)):
            if header.size == len(tree.nodes):
                return
            begin_simulation(tree, root)
            node, joint_action, is_new = ROOT, 0, header.size == 0
            while not is_new and not tree.nodes[node].is_final:
                joint_action = choose_actions(tree, node, settings)
                step(game, tree.actions, tree.rewards, *step_args)
                child = find_child(tree, node, joint_action)
                node, is_new = child or node, child == NO_NODE
            if is_new:
                clear_assessment(tree)
                assess(game, tree.priors, tree.values, *assess_args)
                node = add_node(tree, node, joint_action, settings)
            while node != ROOT:
                node = tree.nodes[node].parent + 0
                tree.nodes[node].visits += 1
                update_node(tree, node, settings, max(2 / (tree.nodes[node].visits + 2), settings.least_step))

    return large_helper(specialised(grow, model.assess))


# A closure that names an intrinsic is never found in Numba's cache, so `grow` calls them through these two.
@helper
def begin_simulation(tree: Tree, root: Any) -> None:
    copy_record(tree.trial[0], root)
    tree.trial[0].rng = tree.header[0].chance


@helper
def clear_assessment(tree: Tree) -> None:
    clear(tree.priors)
    clear(tree.values)


@large_helper
def choose_actions(tree: Tree, node: int, settings: Settings) -> int:
    """Fills `tree.actions`, and returns them as a joint action. The players that have a choice explore in turn."""
    explorers, visits = tree.nodes[node].choosers + 0, tree.nodes[node].visits
    for _ in range(visits % max(count_bits(explorers), 1)):
        explorers &= explorers - 1
    clear(tree.rewards)
    joint_action = 0
    for player in range(len(tree.actions)):
        seat = tree.seats[node, player]
        if visits and explorers and player == lowest_bit(explorers):
            action = most_promising(seat, visits, settings)
        else:
            action = draw_action(seat.strategy, draw_share(tree.header[0]))
        seat.visits[action] += 1
        tree.actions[player] = action
        joint_action |= action << (ACTION_BITS * player)
    return joint_action


@helper
def most_promising(seat: Any, visits: int, settings: Settings) -> int:
    best_action, best, scale = 0, -np.inf, settings.exploration * np.sqrt(visits)
    for action in range(len(seat.prior)):
        share = (1 - settings.evenness) * seat.prior[action] + settings.evenness / len(seat.prior)
        score = seat.q[action] + scale * share / (1 + seat.visits[action])
        if seat.prior[action] > 0 and score > best:
            best_action, best = action, score
    return best_action


@helper
def draw_action(probs: Any, share: float) -> int:
    chosen = 0
    for action in range(len(probs)):
        chosen = action if probs[action] > 0 and share >= 0 else chosen
        share -= probs[action]
    return chosen


@helper
def action_of(joint_action: int, player: int) -> int:
    return (joint_action >> (ACTION_BITS * player)) & ((1 << ACTION_BITS) - 1)


@helper
def find_child(tree: Tree, node: int, joint_action: int) -> int:
    child = tree.nodes[node].child + 0
    while child != NO_NODE and tree.nodes[child].joint_action != joint_action:
        child = tree.nodes[child].sibling + 0
    return child


@large_helper
def add_node(tree: Tree, parent: int, joint_action: int, settings: Settings) -> int:
    """Makes a node of the tree's latest rewards, priors and values. A player without priors plays action 0."""
    index = tree.header[0].size
    node = tree.nodes[index]
    node.joint_action, node.parent, node.sibling = joint_action, parent, tree.nodes[parent].child
    node.child, node.visits, node.choosers, node.is_final = NO_NODE, 0, 0, True
    tree.nodes[parent].child = index
    tree.header[0].size += 1
    for player in range(len(tree.values)):
        seat, choices = tree.seats[index, player], 0
        seat.reward, seat.estimate, seat.value = tree.rewards[player], tree.values[player], tree.values[player]
        for action in range(len(seat.prior)):
            prior = tree.priors[player, action]
            seat.prior[action] = seat.strategy[action] = prior
            seat.bias[action] = settings.trust * np.log(prior) if prior > 0 else 0.0
            seat.q[action], seat.visits[action] = seat.estimate, 0
            choices += prior > 0
        if choices == 0:
            seat.prior[0] = seat.strategy[0] = 1
        node.choosers |= (choices > 1) << player
        node.is_final &= choices == 0
    return index


@large_helper
def update_node(tree: Tree, node: int, settings: Settings, step: float) -> None:
    """Values each action against the others' strategies, and moves each strategy by `step` towards its response."""
    clear(tree.tried)
    clear(tree.earned)
    child = tree.nodes[node].child + 0
    while child != NO_NODE:
        joint_action, probability = tree.nodes[child].joint_action, probability_of(tree, child)
        for player in range(len(tree.values)):
            action = np.uint64(action_of(joint_action, player))
            of_reply = probability / tree.seats[node, player].strategy[action]
            tree.tried[player, action] += of_reply
            tree.earned[player, action] += of_reply * payoff(tree, child, player, settings)
        child = tree.nodes[child].sibling + 0
    for player in range(len(tree.values)):
        seat = tree.seats[node, player]
        for choice in range(len(seat.q)):
            tried = tree.tried[player, choice]
            doubt = settings.doubt * max(1 - tried, 0.0)
            seat.q[choice] = (tree.earned[player, choice] + doubt * seat.estimate) / (tried + doubt)
        if (tree.nodes[node].choosers >> player) & 1:
            respond(seat, tree.priors[player], settings.temperature, step)
        seat.value = 0
        for choice in range(len(seat.q)):
            seat.value += seat.strategy[choice] * seat.q[choice]


@helper
def probability_of(tree: Tree, child: int) -> float:
    """The probability that its parent's strategies lead to a node."""
    node, probability = tree.nodes[child], 1.0
    for player in range(len(tree.values)):
        probability *= tree.seats[node.parent, player].strategy[np.uint64(action_of(node.joint_action, player))]
    return probability


@helper
def payoff(tree: Tree, child: int, player: int, settings: Settings) -> float:
    return tree.seats[child, player].reward + settings.discount * tree.seats[child, player].value


@helper
def respond(seat: Any, weights: Any, temperature: float, step: float) -> None:
    """Moves a strategy towards the logit response to its Q values. `weights` is working memory."""
    highest, total = -np.inf, 0.0
    for action in range(len(seat.q)):
        weights[action] = seat.bias[action] + seat.q[action] / temperature if seat.prior[action] > 0 else -np.inf
        highest = max(highest, weights[action])
    for action in range(len(seat.q)):
        weights[action] = (
            np.exp(np.float32(weights[action] - highest)) + LEAST_PROBABILITY if seat.prior[action] > 0 else 0.0
        )
        total += weights[action]
    for action in range(len(seat.q)):
        seat.strategy[action] += step * (weights[action] / total - seat.strategy[action])


@helper
def settle_root(tree: Tree, settings: Settings, steps: int) -> None:
    """Takes more steps of fictitious play at the root, so that its strategies catch up with the latest values."""
    for number in range(0 if tree.nodes[ROOT].child == NO_NODE else steps):
        update_node(tree, ROOT, settings, 2 / (number + 3))
