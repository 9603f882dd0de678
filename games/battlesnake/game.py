"""One game as a forward model on plain data."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from games.battlesnake import plain
from games.battlesnake.config import Rules, opening_board
from games.battlesnake.opening import open_game
from games.battlesnake.rules import is_decided, play_turn
from games.battlesnake.state import MOVES, States
from games.compiler.compiling import kernel
from games.compiler.randomness import seed_streams
from games.errors import InputError
from games.forward_model import ForwardModel

_MOVE_NUMBERS = {name: number for number, name in enumerate(MOVES)}


class Game(ForwardModel[Rules]):
    """A game of Battlesnake. `Game(seed=0, num_snakes=2)` starts from a random opening."""

    def __init__(self, seed: int | None = None, **options: Any) -> None:
        self.rules = Rules.parse(options)
        self._games = opening_board(_without_mix(self.rules))
        self._games["rng"] = seed_streams(seed, 1)
        _open(self._games)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], seed: int | None = None, **options: Any) -> Self:
        """Carry on from a position in the format of `state()`."""
        position = plain.Position.parse(state)
        rules = Rules.parse({"num_snakes": len(position.snakes), **options})
        if rules.num_snakes != len(position.snakes):
            raise InputError(f"num_snakes is {rules.num_snakes}, but the state lists {len(position.snakes)}")
        return cls._around(plain.load(position, _without_mix(rules)), rules, seed)

    @property
    def over(self) -> bool:
        return _is_over(self._games)

    def state(self) -> dict[str, Any]:
        """`turn`, `food`, `hazards`, and `snakes`: `health` and `body`, head first, or None once dead."""
        return plain.dump(self._games[0])

    def step(self, moves: Sequence[str | None]) -> list[dict[str, Any]]:
        """Play a move a seat, and return the deaths. None repeats a snake's heading."""
        self._require_one_a_seat(moves, self.rules.num_snakes, "moves")
        game = self._games[0]
        numbers = game["heading"].tolist()
        for seat, move in enumerate(moves):
            if isinstance(move, str) and move in _MOVE_NUMBERS:
                numbers[seat] = _MOVE_NUMBERS[move]
            elif move is not None:
                raise InputError(f"snake {seat} chose {move!r}; moves are {', '.join(MOVES)} or None")
        game["move"] = numbers
        return plain.deaths(game) if _play(self._games) else []


def _without_mix(rules: Rules) -> Rules:
    if rules.mix:
        raise InputError("mix is for a batch of games; give a Game the options of one entry")
    return rules


@kernel
def _open(games: States) -> None:
    open_game(games[0])


@kernel
def _play(games: States) -> bool:
    """Play a turn, and say whether a snake died."""
    play_turn(games[0])
    return games[0].moved != games[0].living


@kernel
def _is_over(games: States) -> bool:
    return is_decided(games[0])
