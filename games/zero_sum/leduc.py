"""Leduc poker. Actions are taken modulo 3, so that fold, call and raise may each have clones."""

from typing import Any

import numpy as np

from games.compiler.compiling import helper
from games.compiler.intrinsics import copy_bytes
from games.zero_sum.state import FIRST, State, finish, record_with, sign_of

FOLD, CALL, RAISE = range(3)
CARDS, LETTERS = ("Js", "Jh", "Qs", "Qh", "Ks", "Kh"), "cr"
PUBLIC, MAX_RAISES, MAX_MOVES, WORST = 2, 2, 4, 13
RECORD = record_with(
    ("dealt", np.int8),
    ("card", np.int8, 3),
    ("round", np.int8),
    ("raises", np.int8),
    ("stake", np.int8, 2),  # beyond the ante
    ("moves", np.int8, 2),
    ("history", np.uint16),  # as observed: for each move of each round, a bit for a call and one for a raise
    ("folded", np.bool_),  # only for display, since a fold ends the game
)
_CARD, _PUBLIC, _HISTORY, OBSERVATION_SIZE = 2, 8, 14, 30  # after the seat
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").astype(np.float32)  # of each byte
_BITS_BYTES = 8 * _BITS.itemsize


@helper
def outcomes(game: State) -> int:
    return 6 - game.dealt if game.dealt < 2 + game.round else 0


@helper
def deal(game: State, outcome: int) -> None:
    """Deals a card. `outcome` is its index among the cards that are left."""
    if game.dealt:
        other = game.card[game.dealt - 1]
        outcome += outcome >= min(game.card[0], other)
        outcome += game.dealt == 2 and outcome >= max(game.card[0], other)
    game.card[game.dealt] = outcome
    game.dealt += 1
    game.to_act = FIRST


@helper
def is_legal(game: State, player: int, action: int) -> bool:
    kind, faces_a_bet = action % 3, game.stake[player] < game.stake[1 - player]
    return (kind == CALL) | ((kind == FOLD) & faces_a_bet) | ((kind == RAISE) & (game.raises < MAX_RAISES))


@helper
def play(game: State, player: int, action: int) -> None:
    kind = action % 3
    if kind == FOLD:
        game.folded = True
        finish(game, (1 + game.stake[player]) * (2 * player - 1))
        return
    game.history |= kind << 2 * (game.round * MAX_MOVES + game.moves[game.round])
    game.to_act = 1 << (1 - player)
    game.moves[game.round] += 1
    game.stake[player] = game.stake[1 - player] + (kind == RAISE) * (2 << game.round)
    game.raises += kind == RAISE
    if kind == CALL and game.moves[game.round] > 1:
        if game.round:
            finish(game, (1 + game.stake[0]) * sign_of(strength(game, 0) - strength(game, 1)))
        game.round, game.raises = 1, 0


@helper
def strength(game: State, player: int) -> int:
    rank = game.card[player] // 2
    return rank + 3 * (rank == game.card[PUBLIC] // 2)


@helper
def observe(game: State, player: int, seen: Any) -> None:
    seen[player] = seen[_CARD + game.card[player]] = 1
    seen[_PUBLIC + game.card[PUBLIC]] = game.dealt > PUBLIC
    for round_ in range(2):
        copy_bytes(seen, _HISTORY + 8 * round_, _BITS, 8 * (game.history >> 8 * round_ & 0xFF), _BITS_BYTES)


def name_of(seen: Any) -> str:
    """Names an observation by its card, first round, public card and second round: `Qh rc Ks c`."""
    first, second = (
        "".join(LETTERS[at % 2] for at in np.flatnonzero(moves)) for moves in seen[_HISTORY:].reshape(2, -1)
    )
    public = [CARDS[card] for card in np.flatnonzero(seen[_PUBLIC:_HISTORY])]
    return " ".join([CARDS[seen[_CARD:_PUBLIC].argmax()], first, *public, second]).strip()


def _rounds_of(game: State) -> list[list[str]]:
    """Returns the moves of each round by name."""
    rounds = (int(game["history"]) >> np.arange(0, 4 * MAX_MOVES, 2) & 3).reshape(2, -1)
    names = [[("", "call", "raise")[kind] for kind in moves if kind] for moves in rounds]
    if game["folded"]:
        names[game["round"]].append("fold")
    return names


def table_of(game: State) -> dict[str, Any]:
    """Returns the hand as `picture.Poker` reads it."""
    return {
        "kind": "poker",
        "hands": [CARDS[card] for card in game["card"][:PUBLIC]],
        "public": [CARDS[game["card"][PUBLIC]] if game["dealt"] > PUBLIC else None],
        "stakes": (1 + game["stake"]).tolist(),
        "rounds": _rounds_of(game),
        "is_shown": bool(game["over"] and not game["folded"] and not game["illegal"]),
    }


def lines_of(game: State) -> tuple[str, list[str]]:
    """Returns the history of the hand, and a line for each player."""
    first, second = map(", ".join, _rounds_of(game))
    public = f"; {CARDS[game['card'][PUBLIC]]} shown; {second}" if game["dealt"] > PUBLIC else ""
    hands = [f"{CARDS[game['card'][player]]}, {1 + game['stake'][player]} in the pot" for player in range(2)]
    return f"Leduc poker: {first or 'dealt'}{public}".removesuffix("; "), hands
