"""The nearest animal of the other species, by Manhattan distance, through a grid of buckets.

Of two at one distance, the one further up is nearer, and then the one further left.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from games.compiler.compiling import helper, large_helper
from games.compiler.intrinsics import clear
from games.hunter_prey.state import HUNTER, MAX_SIZE, PREY, Record, Worlds, living

RUN = 32  # this many animals are compared at once; comparing some from beyond the buckets does no harm
FEW = 3 * RUN  # up to this many animals, it is quicker to compare them all than to sort them
A_BUCKET = 2  # a bucket holds at least this many animals on average, and under four times as many
_FAR = 4 * MAX_SIZE - 1
_WHOLE_WORLD = MAX_SIZE.bit_length()
_NOTHING, _NO_OFFSET = _FAR << 16, 2 * MAX_SIZE << 1  # keys
_OFFSET_BITS = 0xFFFF  # of a key; inverting them and adding 2 gives the key of the opposite offset
_unsigned = np.uint64  # as an index, it spares Numba's check for a negative one


class Index(NamedTuple):
    """Working memory. Animals are sorted by bucket, in reading order, so a row of buckets is one run."""

    xs: Any
    ys: Any
    starts: Any
    keys: Any

    @classmethod
    def for_population(cls, most: int) -> Self:
        return cls(*np.zeros((4, most + RUN), np.int32))


@large_helper
def sense_nearest(state: Worlds, game: int, index: Index) -> None:
    """Sets `near_dx` and `near_dy` for the living, and for those that have just died."""
    laws, hunters, prey = state.laws[0], living(state, game, HUNTER), living(state, game, PREY)
    few, many = (hunters, prey) if len(hunters) < len(prey) else (prey, hunters)
    are_paired = 0 < len(few) <= FEW and not laws.wrapped
    if are_paired:
        sense_each_other(few, many, index)
    for species in (HUNTER, PREY):
        others, own = living(state, game, 1 - species), living(state, game, species)
        unsensed = own[: 0 if are_paired else len(own)]
        fallen = state.fallen[game, species, : state.worlds[game].fallen[species]]
        seekers = len(unsensed) + len(fallen)
        if not seekers:
            continue
        shift = build_index(others, laws, index) if len(others) > FEW and seekers > RUN else line_up(others, index)
        for animals in (unsensed, fallen):
            for animal in animals:
                key = find_nearest(index, shift, laws, animal.x, animal.y) if len(others) else _NO_OFFSET
                note_nearest(animal, key)


@helper
def key_at(index: Index, place: int, x: int, y: int) -> Any:
    """Packs the offset from (x, y) to an indexed animal, so that the nearer animal has the lesser key.

    Keys are 32 bits wide, so that the processor takes many at a time.
    """
    dx, dy = np.int32(index.xs[_unsigned(place)] - x), np.int32(index.ys[_unsigned(place)] - y)
    return np.int32((abs(dx) + abs(dy)) << 16 | (dy + 2 * MAX_SIZE) << 1 | (dx > 0))


@helper
def note_nearest(animal: Record, key: Any) -> None:
    distance, dy = key >> 16, ((key & _OFFSET_BITS) >> 1) - 2 * MAX_SIZE
    animal.near_dx, animal.near_dy = (distance - abs(dy)) * (2 * (key & 1) - 1), dy


@helper
def sense_each_other(few: Any, many: Any, index: Index) -> None:
    """Compares every pair once, for both of its animals."""
    line_up(many, index)
    padded = (len(many) + RUN - 1) // RUN * RUN
    for place in range(padded):
        index.keys[place] = _NOTHING
    for animal in few:
        x, y, least = animal.x, animal.y, np.int32(_NOTHING)
        for place in range(padded):
            key = key_at(index, place, x, y)
            least, index.keys[place] = min(least, key), min(index.keys[place], np.int32(key ^ _OFFSET_BITS))
        note_nearest(animal, least)
    for place, animal in enumerate(many):
        note_nearest(animal, index.keys[place] + 2)


@helper
def buckets_along(size: int, shift: int) -> int:
    return ((size - 1) >> shift) + 1


@helper
def build_index(animals: Any, laws: Record, index: Index) -> int:
    """Sorts the animals into square buckets. Returns the shift: a bucket's side is `1 << shift`."""
    shift = 0
    while buckets_along(laws.width, shift) * buckets_along(laws.height, shift) > max(len(animals) // A_BUCKET, 1):
        shift += 1
    columns = buckets_along(laws.width, shift)
    starts = index.starts[: columns * buckets_along(laws.height, shift) + 2]
    clear(starts)
    for animal in animals:
        bucket = _unsigned((animal.y >> shift) * columns + (animal.x >> shift) + 2)
        # Where a bucket is one cell, one of a crowd stands for all.
        starts[bucket] = starts[bucket] + 1 if shift else 1
    for at in range(2, len(starts)):
        starts[at] += starts[at - 1]
    count = starts[-1]
    for animal in animals:
        bucket = _unsigned((animal.y >> shift) * columns + (animal.x >> shift) + 1)
        index.xs[_unsigned(starts[bucket])], index.ys[_unsigned(starts[bucket])] = animal.x, animal.y
        starts[bucket] += shift != 0
    for at in range((len(starts) - 1) * (shift == 0)):
        starts[at] = starts[at + 1]
    pad(index, count)
    return shift


@helper
def line_up(animals: Any, index: Index) -> int:
    """Puts all the animals into one bucket, and returns its shift."""
    for place, animal in enumerate(animals):
        index.xs[place], index.ys[place] = animal.x, animal.y
    index.starts[0], index.starts[1] = 0, len(animals)
    pad(index, len(animals))
    return _WHOLE_WORLD


@helper
def pad(index: Index, count: int) -> None:
    x, y = index.xs[0], index.ys[0]
    for place in range(count, count + RUN):
        index.xs[_unsigned(place)], index.ys[_unsigned(place)] = x, y


@helper
def find_nearest(index: Index, shift: int, laws: Record, x: int, y: int) -> int:
    """Returns the nearest animal's key. On a wrapped world, it also looks across each edge that is near enough."""
    best = search(index, shift, laws, x, y, _NOTHING)
    if laws.wrapped:
        for turn in range(9):
            from_x, from_y = x + (turn % 3 - 1) * laws.width, y + (turn // 3 - 1) * laws.height
            outside = max(-from_x, from_x - laws.width + 1, 0) + max(-from_y, from_y - laws.height + 1, 0)
            if 0 < outside <= best >> 16:
                best = widen(index, shift, laws, from_x, from_y, best)
    return best


@helper
def search(index: Index, shift: int, laws: Record, x: int, y: int, best: int) -> int:
    """Looks first in the nine buckets around (x, y), which nearly always hold the nearest animal."""
    columns, rows = buckets_along(laws.width, shift), buckets_along(laws.height, shift)
    if shift == _WHOLE_WORLD or index.starts[columns * rows] <= FEW:
        return scan_run(index, 0, index.starts[columns * rows], x, y, best)
    column, row, side = x >> shift, y >> shift, 1 << shift
    first, last = max(column - 1, 0), min(column + 1, columns - 1)
    for beside in range(-1, 2):
        best = scan(index, min(max(row + beside, 0), rows - 1) * columns, first, last, x, y, best)
    within_x, within_y = x & (side - 1), y & (side - 1)
    margin = side + min(within_x, side - 1 - within_x, within_y, side - 1 - within_y)
    return best if best >> 16 <= margin else widen(index, shift, laws, x, y, best)


@large_helper
def widen(index: Index, shift: int, laws: Record, x: int, y: int, best: int) -> int:
    """Searches outwards row by row, through only the buckets that could hold an animal as near as `best`."""
    columns, rows = buckets_along(laws.width, shift), buckets_along(laws.height, shift)
    home = min(max(y >> shift, 0), rows - 1)
    for step in (-1, 1):
        row = home + (step > 0)
        while 0 <= row < rows:
            slack = (best >> 16) - max((row << shift) - y, y - ((row + 1) << shift) + 1, 0)
            if slack < 0:
                break
            first, last = max((x - slack) >> shift, 0), min((x + slack) >> shift, columns - 1)
            if first <= last:
                best = scan(index, row * columns, first, last, x, y, best)
            row += step
    return best


@helper
def scan(index: Index, row_start: int, first: int, last: int, x: int, y: int, best: int) -> int:
    start, stop = index.starts[_unsigned(row_start + first)], index.starts[_unsigned(row_start + last + 1)]
    return scan_run(index, start, stop, x, y, best)


@helper
def scan_run(index: Index, start: int, stop: int, x: int, y: int, best: int) -> int:
    least = np.int32(best)
    while True:
        for place in range(RUN):
            least = min(least, key_at(index, start + place, x, y))
        start += RUN
        if start >= stop:
            return np.int64(least)  # type: ignore[return-value]
