"""CFR+, PSRO and XDO on a game's whole tree."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog
from scipy.sparse import csr_array

from restricted.exact import (
    CFRPlus,
    Masks,
    best_response,
    count_nodes,
    exploitability,
    normalised,
    plan_of,
    value_of,
    visits_to_respond,
)
from restricted.tree import Strategy, Tree

Arrays = dict[str, NDArray[Any]]
SOLVED = 1e-12
MAX_INNER_ITERATIONS = 1 << 17


class Standing(NamedTuple):
    iterations: int
    exploitability: float
    value: float  # to the first player
    node_visits: float  # as if clones were not merged; or, with trained responses, agent steps
    margin: float = 0.0  # half the width of a sampled exploitability's 95% interval


class Solver(Protocol):
    def advance(self, most: int) -> Standing:
        """Takes at least one iteration, and at most `most`."""

    def player(self) -> Any:
        """Returns the strategy so far, as a `Table`, a `Policy` or a `Mixture`."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays, standing: Standing) -> None: ...


class _OnTree:
    strategy: Strategy

    def __init__(self, tree: Tree, env: str) -> None:
        self._tree, self._env, self._iterations, self._visits = tree, env, 0, 0.0

    def player(self) -> Any:
        return self._tree.table(self.strategy, self._env)

    def _standing(self) -> Standing:
        return Standing(
            self._iterations,
            exploitability(self._tree, self.strategy),
            value_of(self._tree, self.strategy),
            self._visits,
        )

    def _responses(self, strategy: Strategy) -> list[NDArray[np.bool_]]:
        self._visits += visits_to_respond(self._tree, strategy)
        return [best_response(self._tree, player, strategy).picks for player in range(2)]

    def _first_members(self) -> list[NDArray[np.bool_]]:
        """The best responses to uniform play."""
        return self._responses(self._tree.uniform())


class CFRPlusSolver(_OnTree):
    def __init__(self, tree: Tree, env: str) -> None:
        super().__init__(tree, env)
        self._cfr = CFRPlus(tree)

    def advance(self, most: int) -> Standing:
        """Strides grow with the count, so that a curve on a log scale is even, but stay short enough to interrupt."""
        self._cfr.iterate(max(min(most, self._iterations // 10, 10**8 // len(self._tree.leaves.worth)), 1))
        self.strategy, self._iterations = self._cfr.strategy, self._cfr.iterations
        self._visits = self._iterations * self._cfr.visits_an_iteration
        return self._standing()

    def state(self) -> Arrays:
        return {
            f"{name}.{player}": getattr(self._cfr, name)[player]
            for name in ("regrets", "totals")
            for player in range(2)
        }

    def restore(self, state: Arrays, standing: Standing) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
        self._cfr.iterations = self._iterations = standing.iterations
        self.strategy = self._cfr.strategy


def solve_restricted(tree: Tree, allowed: Masks, epsilon: float) -> tuple[Strategy, float]:
    """CFR+ until neither player can gain `epsilon` with the actions allowed. Also returns the node visits."""
    cfr, visits = CFRPlus(tree, allowed), 0.0
    while True:
        cfr.iterate(max(cfr.iterations // 4, 4))
        strategy = cfr.strategy
        visits += visits_to_respond(tree, strategy, allowed)
        if exploitability(tree, strategy, allowed) <= epsilon or cfr.iterations > MAX_INNER_ITERATIONS:
            return strategy, visits + cfr.iterations * cfr.visits_an_iteration


class XDO(_OnTree):
    """Epsilon is a fifth of the least exploitability so far."""

    def __init__(self, tree: Tree, env: str) -> None:
        super().__init__(tree, env)
        self._allowed, self._epsilon = self._first_members(), np.array(np.inf)

    def advance(self, most: int) -> Standing:
        self.strategy, visits = solve_restricted(self._tree, self._allowed, float(self._epsilon))
        self._iterations, self._visits = self._iterations + 1, self._visits + visits
        self._allowed = [
            mask | picks for mask, picks in zip(self._allowed, self._responses(self.strategy), strict=True)
        ]
        standing = self._standing()
        self._epsilon = np.minimum(self._epsilon, standing.exploitability / 5)
        return standing

    def state(self) -> Arrays:
        return {
            "epsilon": np.array(self._epsilon),
            **_by_player("allowed", self._allowed),
            **_by_player("strategy", self.strategy),
        }

    def restore(self, state: Arrays, standing: Standing) -> None:
        self._epsilon = state["epsilon"]
        self._allowed = _pair("allowed", state)
        self.strategy = _pair("strategy", state)
        self._iterations, self._visits = standing.iterations, standing.node_visits


class PSRO(_OnTree):
    def __init__(self, tree: Tree, env: str) -> None:
        super().__init__(tree, env)
        sizes = [1 + side.legal.size for side in tree.sides]
        self._payoffs = csr_array((tree.leaves.worth, tuple(tree.leaves.sequences)), shape=sizes)
        self._plans = [np.zeros((0, size), bool) for size in sizes]  # a row a member
        self._add(self._first_members())

    def advance(self, most: int) -> Standing:
        matrix = self._plans[0] @ (self._payoffs @ self._plans[1].T.astype(float))
        mixes = equilibrium(matrix)
        # Drawing one member for a whole episode is the same as playing these chances state by state.
        weights = [
            (mix @ plans)[1:].reshape(side.legal.shape)
            for mix, plans, side in zip(mixes, self._plans, self._tree.sides, strict=True)
        ]
        self.strategy = [normalised(each, side.legal) for each, side in zip(weights, self._tree.sides, strict=True)]
        self._iterations += 1
        self._add(self._responses(self.strategy))
        return self._standing()

    def _add(self, members: Masks) -> None:
        self._plans = [
            np.vstack([plans, plan_of(self._tree, player, members[player]) > 0])
            for player, plans in enumerate(self._plans)
        ]
        # Each new entry of the matrix is one walk of the tree that two members leave.
        self._visits += (2 * len(self._plans[0]) - 1) * count_nodes(self._tree, members)

    def state(self) -> Arrays:
        return _by_player("plans", self._plans) | _by_player("strategy", self.strategy)

    def restore(self, state: Arrays, standing: Standing) -> None:
        self._plans, self.strategy = _pair("plans", state), _pair("strategy", state)
        self._iterations, self._visits = standing.iterations, standing.node_visits


def equilibrium(matrix: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Solves a zero-sum matrix game whose entries the row player gains. Returns the two players' mixes."""
    rows, columns = matrix.shape
    costs, guarantees = np.append(np.zeros(rows), -1), np.hstack([-matrix.T, np.ones((columns, 1))])
    solution = linprog(
        costs, guarantees, np.zeros(columns), [np.append(np.ones(rows), 0)], [1], [(0, None)] * rows + [(None, None)]
    )
    return solution.x[:-1].clip(0), (-solution.ineqlin.marginals).clip(0)


def _by_player(name: str, arrays: Any) -> Arrays:
    return {f"{name}.{player}": array for player, array in enumerate(arrays)}


def _pair(name: str, state: Arrays) -> list[NDArray[Any]]:
    return [state[f"{name}.{player}"].copy() for player in range(2)]
