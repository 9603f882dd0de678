"""The fields that every one of these games has in its record."""

from typing import Any, TypeAlias

import numpy as np

from games.compiler.compiling import helper

FIRST, SECOND, BOTH = 1, 2, 3  # sets of players, as bits

_COMMON = [
    ("rng", np.uint64),
    ("payoff", np.float64),  # the first player's, so far
    ("over", np.bool_),
    ("to_act", np.int8),
    ("illegal", np.int8),  # those that forfeited
]

# Type checkers cannot see the fields of a record.
State: TypeAlias = Any


def record_with(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype([*_COMMON, *fields], align=True)


@helper
def finish(game: State, payoff: float) -> None:
    game.payoff, game.over, game.to_act = payoff, True, 0


@helper
def no_outcomes(game: State) -> int:
    return 0


@helper
def deal_nothing(game: State, outcome: int) -> None:
    """With `no_outcomes`, for a game without chance."""


@helper
def sign_of(number: int) -> int:
    return (number > 0) - (number < 0)
