"""The state of games as a user's NumPy function is given it."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.driver import Indices


class SeatedArrays:
    """A game with one agent in each seat. Each array has a row for each agent asked about, and is made on first use."""

    seats_field: str  # the record's field that counts the seats

    def __init__(self, states: NDArray[Any], slots: Indices, seats: int, by_game: tuple[Any, ...] = ()) -> None:
        self._states = states
        self.game, self.seat = np.divmod(slots, seats)

    def __len__(self) -> int:
        return len(self.game)

    def own(self, by_seat: NDArray[Any]) -> NDArray[Any]:
        """Picks each agent's own entry from an array by [row, seat]."""
        return by_seat[np.arange(len(self)), self.seat]

    def field(self, name: str) -> NDArray[Any]:
        """Returns a field of the games' records, as a compiled function reads it."""
        return self._states[name][self.game]

    @cached_property
    def alive(self) -> NDArray[np.bool_]:
        return self._flags("living")

    @cached_property
    def rivals(self) -> NDArray[np.bool_]:
        return self.alive & ~self.mates & (self._seats != self.seat[:, None])

    @cached_property
    def mates(self) -> NDArray[np.bool_]:
        return bits_of(self._states["mates"][self.game, self.seat], len(self._seats))

    @cached_property
    def _seats(self) -> Indices:
        """A server's batch has more seats than its games use."""
        return np.arange(self.field(self.seats_field).max())

    def _numbers(self, name: str) -> NDArray[np.int64]:
        """The records' narrow types would overflow in a user's arithmetic."""
        return self.field(name).astype(np.int64)

    def _by_seat(self, name: str) -> NDArray[np.int64]:
        return self._states[name][:, : len(self._seats)][self.game].astype(np.int64)

    def _flags(self, name: str) -> NDArray[np.bool_]:
        return bits_of(self.field(name), len(self._seats))


def bits_of(words: NDArray[Any], count: int) -> NDArray[np.bool_]:
    """Returns the lowest bits of each word, along a new last axis."""
    as_bytes = np.ascontiguousarray(words, words.dtype.newbyteorder("<"))[..., None].view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=count, bitorder="little").view(bool)


def by_seat(name: str) -> Any:
    """Returns a property for a field of the records that has a number for each seat."""
    return cached_property(partial(SeatedArrays._by_seat, name=name))
