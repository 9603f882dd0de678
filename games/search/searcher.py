"""Running searches from Python: one position within a budget, or a turn of many games as a teacher."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import kernel, specialised
from games.compiler.driver import Job, for_games
from games.compiler.randomness import draw_share
from games.search.tree import (
    NO_NODE,
    ROOT,
    Model,
    Settings,
    Tree,
    action_of,
    grower,
    make_tree,
    payoff,
    probability_of,
    settle_root,
)

MAX_SEATS = 1 << 20  # nodes times players; a search ends when its tree is this large, which takes about 100 MB
SEATS_BETWEEN_CLOCKS = 80  # likewise; about a third of a millisecond
LEAST_SETTLING_STEPS, MOST_SETTLING_STEPS, TEACHER_SETTLING_STEPS = 32, 400, 6


class Result(NamedTuple):
    """What a search found at its root."""

    strategies: NDArray[np.float32]  # [player, action]
    q: NDArray[np.float32]  # [player, action]
    values: NDArray[np.float32]  # [player]
    nodes: int  # the simulations that it ran


class Searcher:
    """Searches one position at a time, so each thread needs its own. It holds no lock while its kernel runs."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, self._settings, self._run = model, settings, _search_kernel(model)
        self._tree: Any = None
        self._position: tuple[Any, ...] = ()

    def start(self, game: Any, players: int, step_args: Any, assess_args: Any, seed: int) -> None:
        """Begins a new tree at `game`, an array of one record. The arguments go to the model's two functions."""
        if self._tree is None or len(self._tree.values) != players:
            self._tree = make_tree(self._model, game.dtype, players, MAX_SEATS // players)
        self._tree.header[0] = seed, 0, 0
        self._position = game, self._tree, self._settings, step_args, assess_args
        self._run(*self._position, 0, 0)

    def priors(self, player: int) -> NDArray[np.float32]:
        """The player's priors at the root."""
        return self._tree.seats["prior"][ROOT, player]

    def has_choice(self, player: int) -> bool:
        """Whether the player has several actions at the root."""
        return bool(np.count_nonzero(self.priors(player)) > 1)

    def advise(self, player: int, probs: NDArray[Any]) -> None:
        """Replaces the player's priors at the root by these weights, unless they ban all that the model allows."""
        seat = self._tree.seats[ROOT, player]
        allowed = probs * (seat["prior"] > 0)
        if allowed.any():
            seat["prior"] = seat["strategy"] = allowed / allowed.sum()
            seat["bias"] = self._settings.trust * np.log(np.where(allowed > 0, allowed, 1))

    def run(self, nodes: int | None, deadline: Callable[[], float] | None = None) -> Result:
        """Runs `nodes` simulations, or until `time.monotonic()` reaches `deadline()`, whichever comes first.

        The same seed and number of simulations give the same result.
        """
        tree, left = self._tree, MAX_SEATS if nodes is None else nodes
        while left and tree.header["size"][0] < len(tree.nodes) and (deadline is None or time.monotonic() < deadline()):
            count = left if deadline is None else min(left, SEATS_BETWEEN_CLOCKS // len(tree.values))
            self._run(*self._position, count, 0)
            left -= count
        nodes = int(tree.nodes["visits"][ROOT])
        self._run(*self._position, 0, min(LEAST_SETTLING_STEPS + nodes // 8, MOST_SETTLING_STEPS))
        root = tree.seats[ROOT].copy()
        return Result(root["strategy"], root["q"], root["value"], nodes)


@cache
def _search_kernel(model: Model) -> Callable[..., None]:
    grow = grower(model)

    def search(games: Any, tree: Tree, settings: Settings, step_args: Any, args: Any, nodes: int, steps: int) -> None:
        grow(games[0], tree, settings, step_args, args, nodes)
        settle_root(tree, settings, steps)

    return kernel(specialised(search, model.assess))


class Lesson(NamedTuple):
    """What a short search of each game found, by [game, player]."""

    strategies: NDArray[np.float32]  # with a last axis of actions
    values: NDArray[np.float32]
    actions: NDArray[np.int64]  # drawn from the strategies, among the joint actions that were tried
    luck: NDArray[np.float32]  # how much better that draw is for the player than the average one


def teach(model: Model, games: Any, tree: Tree, settings: Settings, step_args: Any, args: Any, nodes: int) -> Lesson:
    """Searches each game for all its players at once. The tree's header holds the random stream."""
    shape = len(games), len(tree.values)
    lesson = Lesson(
        np.zeros((*shape, model.actions), np.float32),
        *(np.zeros(shape, kind) for kind in (np.float32, np.int64, np.float32)),
    )
    job = Job(_teacher(model), (tree, settings, step_args, args, nodes))
    for_games(job, games, np.arange(len(games)), tuple(lesson))
    return lesson


@cache
def _teacher(model: Model) -> Callable[..., None]:
    grow = grower(model)

    def teach_game(
        game: Any,
        strategies: Any,
        values: Any,
        actions: Any,
        luck: Any,
        tree: Tree,
        settings: Settings,
        step_args: Any,
        args: Any,
        nodes: int,
    ) -> None:
        tree.header[0].size = 0
        grow(game, tree, settings, step_args, args, nodes)
        settle_root(tree, settings, TEACHER_SETTLING_STEPS)
        child, drawn, total = tree.nodes[ROOT].child + 0, NO_NODE, 0.0
        while child != NO_NODE:
            probability = probability_of(tree, child)
            total += probability
            drawn = child if draw_share(tree.header[0]) * total <= probability else drawn
            for player in range(len(values)):  # a running mean of the payoffs
                luck[player] += (payoff(tree, child, player, settings) - luck[player]) * probability / total
            child = tree.nodes[child].sibling + 0
        for player in range(len(values)):
            seat = tree.seats[ROOT, player]
            values[player], actions[player] = seat.value, action_of(tree.nodes[drawn].joint_action, player)
            luck[player] = payoff(tree, drawn, player, settings) - luck[player]
            for action in range(len(seat.strategy)):
                strategies[player, action] = seat.strategy[action]

    return specialised(teach_game, model.assess)
