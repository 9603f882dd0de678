"""What the forward models share: one game's record, and the rules that it was made under."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sized
from copy import copy
from typing import Any, Generic, Self, TypeVar

from games.compiler.randomness import seed_streams
from games.errors import InputError

RulesType = TypeVar("RulesType")


class ForwardModel(ABC, Generic[RulesType]):
    rules: RulesType
    _games: Any  # an array of one record

    @property
    @abstractmethod
    def over(self) -> bool: ...

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.rules, twin._games = self.rules, self._games.copy()
        return twin

    def copy(self) -> Self:
        """An independent game that carries on alike, chance included."""
        return copy(self)

    @classmethod
    def _around(cls, games: Any, rules: RulesType, seed: int | None) -> Self:
        game = object.__new__(cls)
        game.rules, game._games = rules, games
        games["rng"] = seed_streams(seed, 1)
        return game

    def _require_one_a_seat(self, choices: Any, seats: int, what: str) -> None:
        if self.over:
            raise InputError("the game is over")
        if isinstance(choices, str | Mapping) or not isinstance(choices, Sized) or len(choices) != seats:
            raise InputError(f"expected a list of {seats} {what}, one a seat, but got {choices!r}")
