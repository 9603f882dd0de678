"""One game as a forward model on plain data."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, Self

from games.battlesnake import plain
from games.battlesnake.config import Rules, opening_board
from games.battlesnake.opening import open_game
from games.battlesnake.rules import is_decided, play_turn
from games.battlesnake.state import MOVES, States
from games.compiling import kernel
from games.errors import InputError
from games.randomness import seed_streams

_MOVE_NUMBERS = {name: number for number, name in enumerate(MOVES)}


class Game:
    """A game of Battlesnake. `Game(seed=0, num_snakes=2)` starts from a random opening."""

    def __init__(self, seed: int | None = None, **options: Any) -> None:
        self.rules = Rules.parse(options)
        board = opening_board(self.rules)
        self._games = board.copy()
        self._games["rng"] = seed_streams(seed, 1)
        _open(self._games, board)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], seed: int | None = None, **options: Any) -> Self:
        """Carry on from a position in the format of `state()`."""
        position = plain.Position.parse(state)
        rules = Rules.parse({"num_snakes": len(position.snakes), **options})
        if rules.num_snakes != len(position.snakes):
            raise InputError(f"num_snakes is {rules.num_snakes}, but the state lists {len(position.snakes)}")
        games = plain.load(position, rules)
        games["rng"] = seed_streams(seed, 1)
        return cls._around(games, rules)

    @classmethod
    def _around(cls, games: States, rules: Rules) -> Self:
        game = cls.__new__(cls)
        game.rules, game._games = rules, games
        return game

    def copy(self) -> Self:
        """An independent game that carries on alike, chance included."""
        return self._around(self._games.copy(), self.rules)

    __copy__ = copy

    @property
    def over(self) -> bool:
        return _is_over(self._games)

    def state(self) -> dict[str, Any]:
        """`turn`, `food`, `hazards`, and `snakes`: `health` and `body`, head first, or None once dead."""
        return plain.dump(self._games[0])

    def step(self, moves: Sequence[str | None]) -> list[dict[str, Any]]:
        """Play a move a seat, and return the deaths. None repeats a snake's heading."""
        if self.over:
            raise InputError("the game is over")
        if isinstance(moves, str | Mapping) or not isinstance(moves, Sized) or len(moves) != self.rules.num_snakes:
            raise InputError(f"expected a list of {self.rules.num_snakes} moves, one a seat, but got {moves!r}")
        game = self._games[0]
        numbers = game["heading"].tolist()
        for seat, move in enumerate(moves):
            if isinstance(move, str) and move in _MOVE_NUMBERS:
                numbers[seat] = _MOVE_NUMBERS[move]
            elif move is not None:
                raise InputError(f"snake {seat} chose {move!r}; moves are {', '.join(MOVES)} or None")
        game["move"] = numbers
        return plain.deaths(game) if _play(self._games) else []


@kernel
def _open(games: States, boards: States) -> None:
    open_game(games[0], boards[0])


@kernel
def _play(games: States) -> bool:
    """Play a turn, and say whether a snake died."""
    play_turn(games[0])
    return games[0].moved != games[0].living


@kernel
def _is_over(games: States) -> bool:
    return is_decided(games[0])
