"""Oshi-Zumo. The first player pushes the token to the right."""

from typing import Any

import numpy as np

from games.compiler.compiling import helper
from games.zero_sum.state import BOTH, State, deal_nothing, finish, no_outcomes, record_with, sign_of

MAX_COINS, MAX_HORIZON = 1000, 1000
_BIDS = 6  # after the seat, the purses, the token and the time


def record_for(horizon: int) -> np.dtype[Any]:
    """Its length is rounded up, since each length needs kernels of its own."""
    room = 8 if horizon <= 8 else 128 if horizon <= 128 else MAX_HORIZON
    rules = ((name, np.int16) for name in ("coins", "size", "horizon"))
    return record_with(
        *rules, ("round", np.int16), ("token", np.int16), ("purse", np.int16, 2), ("bids", np.int16, (room, 2))
    )


def observation_size(horizon: int) -> int:
    return _BIDS + 2 * horizon


outcomes, deal = no_outcomes, deal_nothing


@helper
def is_legal(game: State, player: int, action: int) -> bool:
    return action <= game.purse[player]


@helper
def play(game: State, player: int, action: int) -> None:
    """A bid stays hidden, and unpaid, until both are in."""
    bids = game.bids[game.round]
    bids[player] = action
    game.to_act &= ~(1 << player)
    if game.to_act:
        return
    game.purse[0], game.purse[1] = game.purse[0] - bids[0], game.purse[1] - bids[1]
    game.token += sign_of(bids[0] - bids[1])
    game.round, game.to_act = game.round + 1, BOTH
    if abs(game.token) > game.size or game.round == game.horizon or game.purse[0] + game.purse[1] == 0:
        finish(game, sign_of(game.token))


@helper
def observe(game: State, player: int, seen: Any) -> None:
    """Every number is from 0 to 1, and the player's own side comes first."""
    seen[player], seen[2], seen[3] = 1, game.purse[player] / game.coins, game.purse[1 - player] / game.coins
    seen[4], seen[5] = (1 + game.token * (1 - 2 * player) / (game.size + 1)) / 2, game.round / game.horizon
    for round_ in range(game.round):
        seen[_BIDS + 2 * round_] = (game.bids[round_, player] + 1) / (game.coins + 1)
        seen[_BIDS + 2 * round_ + 1] = (game.bids[round_, 1 - player] + 1) / (game.coins + 1)


def name_of(seen: Any, coins: int) -> str:
    """Names an observation by its seat and each round's bids, its own first: `1: 0-2 1-1`."""
    bids = np.rint(seen[_BIDS:] * (coins + 1) - 1).astype(int).reshape(-1, 2)
    return " ".join([f"{int(seen[1])}:", *(f"{own}-{other}" for own, other in bids if own >= 0)])


def table_of(game: State) -> dict[str, Any]:
    """Returns the match as `picture.Ring` reads it."""
    bids = game["bids"][game["round"] - 1].tolist() if game["round"] else None
    numbers = {name: game[name].tolist() for name in ("coins", "size", "round", "token", "purse")}
    return {"kind": "ring", **numbers, "bids": bids}


def lines_of(game: State) -> tuple[str, list[str]]:
    track = "".join("O" if cell == game["token"] else "." for cell in range(-game["size"], game["size"] + 1))
    last = [f", bid {bid}" if game["round"] else "" for bid in game["bids"][game["round"] - 1]]
    return f"Oshi-Zumo, round {game['round']}: [{track}]", [
        f"{game['purse'][player]} coins{last[player]}" for player in range(2)
    ]
