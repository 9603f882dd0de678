"""SplitMix64 streams. A stream is the `rng` field of any record, so it is copied and pickled with its game."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.compiler.compiling import helper
from games.compiler.intrinsics import count_bits, lowest_bit
from games.errors import InputError

STREAM = np.dtype([("rng", np.uint64)])


def seed_streams(seed: int | None, count: int) -> NDArray[np.uint64]:
    """Starting values for `count` streams. The first ones are the same whatever `count` is."""
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise InputError(f"seed is {seed!r}; it must be a whole number from 0, or None")
    return np.random.SeedSequence(seed).generate_state(count, np.uint64).view(np.uint64)


def bot_streams(seed: int | None, count: int) -> NDArray[Any]:
    """Inverted, or a bot given its batch's seed would draw the same numbers as the games."""
    return (~seed_streams(seed, count)).view(STREAM)


def child_seed(seed: int, index: int) -> int:
    """A seed for one of several users of `seed`, unrelated to the others' and to those of nearby seeds."""
    return int(np.random.SeedSequence(seed, spawn_key=[index]).generate_state(1, np.uint64)[0])


@helper
def draw_word(stream: Any) -> int:
    """64 random bits."""
    stream.rng += np.uint64(0x9E3779B97F4A7C15)
    bits = stream.rng
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@helper
def draw(stream: Any, limit: int) -> int:
    """A whole number from 0 to `limit` - 1, for a limit up to 2**31."""
    return (((draw_word(stream) >> 32) & 0xFFFFFFFF) * limit) >> 32


@helper
def draw_share(stream: Any) -> float:
    """From 0 up to 1."""
    return (draw_word(stream) & (2**53 - 1)) / 2**53


@helper
def draw_bit(stream: Any, bits: int) -> int:
    """The position of one of the set bits."""
    for _ in range(draw(stream, count_bits(bits))):
        bits &= bits - 1
    return lowest_bit(bits)


@helper
def shuffle(stream: Any, values: Any, start: int, stop: int) -> None:
    for last in range(stop - 1, start, -1):
        other = start + draw(stream, last - start + 1)
        values[last], values[other] = values[other], values[last]
