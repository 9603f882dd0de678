"""A game's tree in sequence form, built from the rules kernels.

A sequence is a player's last choice: 0 before any, or else 1 + state * actions + action. A strategy is a pair of
[state, action] arrays. Cloned actions are merged, and only `visits` counts them apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import kernel
from games.errors import InputError
from games.zero_sum.walking import FRAME, NODE, TERMINAL, walker_for
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.tabular_policy import Table, as_bytes

MAX_TREE_BYTES = 4 << 30
Strategy = Sequence[NDArray[np.float64]]


class Side(NamedTuple):
    """One player's information states. Each comes after the one that leads to it."""

    obs: NDArray[np.float32]
    legal: NDArray[np.bool_]
    parent: NDArray[np.int32]  # a sequence


class Leaves(NamedTuple):
    sequences: NDArray[np.uint32]  # [player, terminal history]
    worth: NDArray[np.float64]  # the first player's payoff, times the chance


@dataclass(frozen=True)
class Tree:
    batch: Batch[Any]
    sides: tuple[Side, Side]
    leaves: Leaves
    node_sequences: NDArray[np.uint32]  # [player, node]
    clones: int

    def uniform(self) -> Strategy:
        return [side.legal / side.legal.sum(axis=1, keepdims=True) for side in self.sides]

    def states(self) -> Rows:
        """Every information state as a decision of game 0, the first player's first."""
        (role,) = self.batch.roles.values()
        seats = np.repeat([0, 1], [len(side.obs) for side in self.sides])
        table = np.zeros(len(seats), role.row_type)
        table["agent"] = table["seat"] = table["slot"] = seats
        masks = np.tile(np.concatenate([side.legal for side in self.sides]), self.clones)
        return Rows(role, table, np.concatenate([side.obs for side in self.sides]), masks)

    def merged(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """[state, action] values for all of `states()`, by player, with clones added up."""
        return np.split(values.reshape(len(values), self.clones, -1).sum(axis=1), [len(self.sides[0].obs)])

    def table(self, strategy: Strategy, env: str) -> Table:
        return Table(self.states().obs, np.concatenate(strategy), env, self.batch.options.saved())

    def strategy(self, table: Table) -> Strategy:
        chances = self.merged(table.look_up(self.batch, self.states()).astype(float))
        return [each / each.sum(axis=1, keepdims=True) for each in chances]


def can_walk(batch: Batch[Any]) -> bool:
    return bool(getattr(batch, "choices", 0)) and hasattr(batch, "root")


def build_tree(batch: Any) -> Tree:
    """Returns the game's tree. The nodes are counted first, so a tree that is too large is refused unbuilt."""
    if not can_walk(batch):
        raise InputError(f"{type(batch).__name__} has no game tree; kuhn-v0, leduc-v0 and oshi-zumo-v0 do")
    (role,) = batch.roles.values()
    width, choices, walk = role.observation_space.shape[0], batch.choices, walker_for(batch.rules)
    node_bytes = 100 + 3 * 4 * width + 5 * 8 * choices  # to sort the states, and for a solver
    limit = MAX_TREE_BYTES // node_bytes
    path, frames = np.repeat(batch.root, batch.depth + 1), np.zeros(batch.depth + 1, FRAME)

    def walk_with_room(count: int, decisions: int) -> tuple[Any, ...]:
        arrays = np.zeros(count, NODE), np.zeros((decisions, width), np.float32), np.zeros((decisions, choices), bool)
        return walk(path, frames, choices, limit, *arrays), *arrays

    sizes = walk_with_room(0, 0)[0]
    if sizes[0] > limit:
        raise InputError(
            f"the tree has over {limit:,} nodes, which would not fit in {MAX_TREE_BYTES >> 30} GiB; use psro or nxdo"
        )
    _, nodes, obs, legal = walk_with_room(*sizes)
    deciding = (nodes["player"] >= 0).nonzero()[0]
    state_of_node = np.zeros(len(nodes), np.int64)
    firsts = []
    for player in range(2):
        own = (nodes["player"][deciding] == player).nonzero()[0]
        _, first, state = np.unique(as_bytes(obs[own]), return_index=True, return_inverse=True)
        state_of_node[deciding[own]] = first.argsort().argsort()[state]
        firsts.append(own[np.sort(first)])
    sequences = np.zeros((2, len(nodes)), np.uint32)
    _trace_sequences(nodes, state_of_node, choices, sequences)
    one, other = (
        Side(obs[at], legal[at], sequences[player, deciding[at]].astype(np.int32)) for player, at in enumerate(firsts)
    )
    ends = nodes["player"] == TERMINAL
    leaves = Leaves(np.ascontiguousarray(sequences[:, ends]), nodes["chance"][ends] * nodes["payoff"][ends])
    return Tree(batch, (one, other), leaves, sequences, role.mask_size // choices)


@kernel
def _trace_sequences(nodes: Any, state_of_node: Any, choices: int, sequences: Any) -> None:
    for index in range(1, len(nodes)):
        parent = nodes[index].parent
        sequences[0, index], sequences[1, index] = sequences[0, parent], sequences[1, parent]
        if nodes[parent].player >= 0:
            sequences[nodes[parent].player, index] = 1 + state_of_node[parent] * choices + nodes[index].action
