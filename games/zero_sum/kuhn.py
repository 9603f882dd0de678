"""Kuhn poker: three cards, an ante of 1, and a bet of 1."""

from typing import Any

import numpy as np

from games.compiler.compiling import helper
from games.zero_sum.state import FIRST, State, finish, record_with, sign_of

PASS, BET = range(2)
CARDS, LETTERS = "JQK", "pb"
RECORD = record_with(("dealt", np.int8), ("card", np.int8, 2), ("moves", np.int8), ("history", np.int8, 3))
_CARD, _HISTORY, OBSERVATION_SIZE = 2, 5, 11  # after the seat


@helper
def outcomes(game: State) -> int:
    return 3 - game.dealt if game.dealt < 2 else 0


@helper
def deal(game: State, outcome: int) -> None:
    game.card[game.dealt] = outcome + (game.dealt == 1 and outcome >= game.card[0])
    game.dealt += 1
    game.to_act = FIRST


@helper
def is_legal(game: State, player: int, action: int) -> bool:
    return True


@helper
def play(game: State, player: int, action: int) -> None:
    faces_a_bet = game.moves > 0 and game.history[game.moves - 1] == BET
    game.history[game.moves], game.to_act = action, 1 << (1 - player)
    game.moves += 1
    if faces_a_bet and action == PASS:
        finish(game, 2 * player - 1)
    elif faces_a_bet or (game.moves == 2 and action == PASS):
        finish(game, (1 + faces_a_bet) * sign_of(game.card[0] - game.card[1]))


@helper
def observe(game: State, player: int, seen: Any) -> None:
    seen[player] = seen[_CARD + game.card[player]] = 1
    for move in range(game.moves):
        seen[_HISTORY + 2 * move + game.history[move]] = 1


def name_of(seen: Any) -> str:
    """Names an observation by its card, and then the moves: `Q pb`."""
    moves = "".join(LETTERS[place % 2] for place in np.flatnonzero(seen[_HISTORY:]))
    return f"{CARDS[seen[_CARD:_HISTORY].argmax()]} {moves}".strip()


def _moves_of(game: State) -> list[str]:
    return [("pass", "bet")[action] for action in game["history"][: game["moves"]]]


def table_of(game: State) -> dict[str, Any]:
    """Returns the hand as `picture.Poker` reads it."""
    moves = _moves_of(game)
    return {
        "kind": "poker",
        "hands": [CARDS[card] for card in game["card"]],
        "stakes": [1 + moves[player::2].count("bet") for player in range(2)],
        "rounds": [moves],
        "is_shown": bool(game["over"]) and moves[-2:] != ["bet", "pass"],
    }


def lines_of(game: State) -> tuple[str, list[str]]:
    return f"Kuhn poker: {', '.join(_moves_of(game)) or 'dealt'}", [CARDS[card] for card in game["card"]]
