"""Values, best responses, exploitability and CFR+, as compiled passes over a tree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import helper, kernel
from restricted.tree import Leaves, Strategy, Tree

Masks = Sequence[NDArray[np.bool_]]


class Response(NamedTuple):
    value: float  # to the one who responds
    picks: NDArray[np.bool_]  # [state, action], true once a state


def plan_of(tree: Tree, player: int, chances: NDArray[Any]) -> NDArray[np.float64]:
    """For each of the player's sequences, the product of its own chances on the way there."""
    plan = np.empty(1 + chances.size)
    _fill_plan(tree.sides[player].parent, np.ascontiguousarray(chances, float), plan)
    return plan


def value_of(tree: Tree, strategy: Strategy) -> float:
    """To the first player."""
    first, second = (plan_of(tree, player, strategy[player])[tree.leaves.sequences[player]] for player in range(2))
    return float((first * second * tree.leaves.worth).sum())


def best_response(tree: Tree, player: int, strategy: Strategy, allowed: Masks | None = None) -> Response:
    side, rival_plan = tree.sides[player], plan_of(tree, 1 - player, strategy[1 - player])
    values, picks = np.empty(1 + side.legal.size), np.zeros_like(side.legal)
    _respond(
        tree.leaves, player, side.parent, side.legal if allowed is None else allowed[player], rival_plan, values, picks
    )
    return Response(float(values[0]), picks)


def exploitability(tree: Tree, strategy: Strategy, allowed: Masks | None = None) -> float:
    """The mean of the two best responses' gains."""
    return sum(best_response(tree, player, strategy, allowed).value for player in range(2)) / 2


def count_nodes(tree: Tree, branches: Sequence[NDArray[Any]]) -> float:
    """The size of the tree in which each [state, action] has this many edges."""
    first, second = (plan_of(tree, player, branches[player])[tree.node_sequences[player]] for player in range(2))
    return float((first * second).sum())


def visits_to_respond(tree: Tree, strategy: Strategy, allowed: Masks | None = None) -> float:
    """For both best responses. Each goes down all its own edges, clones included, and those that the other plays."""
    own = [side.legal * tree.clones for side in tree.sides] if allowed is None else allowed
    return count_nodes(tree, [own[0], strategy[1] > 0]) + count_nodes(tree, [strategy[0] > 0, own[1]])


class CFRPlus:
    """With alternating updates and linear averaging, on the whole game or on the actions `allowed`."""

    def __init__(self, tree: Tree, allowed: Masks | None = None) -> None:
        self._tree, self.iterations = tree, 0
        self._allowed = tuple(side.legal for side in tree.sides) if allowed is None else tuple(allowed)
        self.regrets, self.totals = (tuple(np.zeros(mask.shape) for mask in self._allowed) for _ in range(2))
        reached = [
            plan_of(tree, player, mask)[tree.leaves.sequences[player]] > 0 for player, mask in enumerate(self._allowed)
        ]
        kept = reached[0] & reached[1]
        self._leaves = Leaves(np.ascontiguousarray(tree.leaves.sequences[:, kept]), tree.leaves.worth[kept])
        self.visits_an_iteration = 2 * count_nodes(
            tree, [mask * (tree.clones if allowed is None else 1) for mask in self._allowed]
        )

    def iterate(self, count: int) -> None:
        parents = tuple(side.parent for side in self._tree.sides)
        chances = tuple(np.empty(mask.shape) for mask in self._allowed)
        plans, values = (tuple(np.empty(1 + mask.size) for mask in self._allowed) for _ in range(2))
        _iterate(
            self._leaves,
            parents,
            self._allowed,
            self.regrets,
            self.totals,
            chances,
            plans,
            values,
            self.iterations,
            count,
        )
        self.iterations += count

    @property
    def strategy(self) -> Strategy:
        return [normalised(totals, allowed) for totals, allowed in zip(self.totals, self._allowed, strict=True)]


def normalised(weights: NDArray[Any], allowed: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Rows that sum to 1. One without weight is spread evenly over what is allowed."""
    chances = np.empty(weights.shape)
    _normalise(np.ascontiguousarray(weights, float), allowed, chances)
    return chances


@helper
def fill_plan(parent: Any, chances: Any, plan: Any) -> None:
    plan[0], choices = 1, chances.shape[1]
    for state in range(len(chances)):
        for action in range(choices):
            plan[1 + state * choices + action] = plan[parent[state]] * chances[state, action]


@helper
def fill_leaf_values(leaves: Leaves, player: int, rival_plan: Any, values: Any) -> None:
    for sequence in range(len(values)):
        values[sequence] = 0
    own, rival, sign = leaves.sequences[player], leaves.sequences[1 - player], 1 - 2 * player
    for leaf in range(len(leaves.worth)):
        values[own[leaf]] += sign * leaves.worth[leaf] * rival_plan[rival[leaf]]


@helper
def normalise(weights: Any, allowed: Any, chances: Any) -> None:
    for state in range(len(weights)):
        total, count = 0.0, 0
        for action in range(weights.shape[1]):
            total, count = total + weights[state, action], count + allowed[state, action]
        for action in range(weights.shape[1]):
            chances[state, action] = weights[state, action] / total if total > 0 else allowed[state, action] / count


@kernel
def _fill_plan(parent: Any, chances: Any, plan: Any) -> None:
    fill_plan(parent, chances, plan)


@kernel
def _normalise(weights: Any, allowed: Any, chances: Any) -> None:
    normalise(weights, allowed, chances)


@kernel
def _respond(leaves: Leaves, player: int, parent: Any, allowed: Any, rival_plan: Any, values: Any, picks: Any) -> None:
    fill_leaf_values(leaves, player, rival_plan, values)
    choices = allowed.shape[1]
    for state in range(len(allowed) - 1, -1, -1):
        best, most = 0, -np.inf
        for action in range(choices):
            if allowed[state, action] and values[1 + state * choices + action] > most:
                best, most = action, values[1 + state * choices + action]
        picks[state, best] = True
        values[parent[state]] += most


@kernel
def _iterate(
    leaves: Leaves,
    parents: Any,
    allowed: Any,
    regrets: Any,
    totals: Any,
    chances: Any,
    plans: Any,
    values: Any,
    done: int,
    count: int,
) -> None:
    for player in range(2):
        normalise(regrets[player], allowed[player], chances[player])
        fill_plan(parents[player], chances[player], plans[player])
    for iteration in range(done + 1, done + count + 1):
        for player in range(2):
            fill_leaf_values(leaves, player, plans[1 - player], values[player])
            add_regrets(parents[player], allowed[player], chances[player], values[player], regrets[player])
            total, plan, choices = totals[player], plans[player], totals[player].shape[1]
            for state in range(len(total)):
                for action in range(choices):
                    total[state, action] += iteration * plan[1 + state * choices + action]
            normalise(regrets[player], allowed[player], chances[player])
            fill_plan(parents[player], chances[player], plan)


@helper
def add_regrets(parent: Any, allowed: Any, chances: Any, values: Any, regrets: Any) -> None:
    choices = allowed.shape[1]
    for state in range(len(allowed) - 1, -1, -1):
        first, expected = 1 + state * choices, 0.0
        for action in range(choices):
            expected += chances[state, action] * values[first + action]
        for action in range(choices):
            regrets[state, action] = (
                max(regrets[state, action] + values[first + action] - expected, 0) * allowed[state, action]
            )
        values[parent[state]] += expected
