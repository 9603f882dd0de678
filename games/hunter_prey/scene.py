"""A world's snapshot, reduced until it fits, and the checked scene that its text and its picture are made from."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from games.drawing.palette import Colour
from games.hunter_prey.state import GRASS_CHANNEL, HUNTER, PREY, SPECIES, Worlds
from games.options import Checked

LONGEST_SIDE = 220
COLOURS: Sequence[Colour] = ((255, 96, 96), (120, 200, 255))  # by species
GRASS: Colour = (44, 92, 62)
Cell = tuple[int, int] | None


def snapshot_of(state: Worlds, game: int) -> dict[str, Any]:
    """A cell is a digit: 1 for grass, plus 2 for prey or 4 for a hunter."""
    laws, world = state.laws[0], state.worlds[game]
    width, height, counts = int(laws["width"]), int(laws["height"]), world["count"].tolist()
    scale = -(-max(width, height) // LONGEST_SIDE)
    cells = np.zeros((-(-height // scale), -(-width // scale)), np.uint8)
    for species, digit in ((PREY, 2), (HUNTER, 4)):
        animals = state.animals[game, species, : counts[species]]
        cells[animals["y"] // scale, animals["x"] // scale] = digit
    if laws["regrowth"]:
        cells += state.ground[game, ::scale, ::scale, GRASS_CHANNEL] > 0
    about = {"counts": counts, "capacity": state.animals.shape[2], "seats": state.natures["seat"].tolist()}
    about["eldest"] = [
        [int(eldest["x"]) // scale, int(eldest["y"]) // scale] if count else None
        for eldest, count in zip(state.animals[game, :, 0], counts, strict=True)
    ]
    return {"step": int(world["step"]), "rows": [row.tobytes().decode() for row in cells + ord("0")], **about}


class _Snapshot(Checked):
    step: int
    rows: list[Annotated[str, Field(pattern="^[0-5]+$", max_length=LONGEST_SIDE)]] = Field(
        min_length=1, max_length=LONGEST_SIDE
    )
    counts: tuple[int, int]
    capacity: int
    seats: tuple[int, int]
    eldest: tuple[Cell, Cell] = (None, None)


class Scene(NamedTuple):
    step: int
    cells: Any  # [row, column] of the snapshot's digits
    names: list[str]
    counts: Sequence[int]
    capacity: int
    seats: Sequence[int]  # negative for a scripted species
    eldest: Sequence[Cell]  # where each species' oldest animal is

    @classmethod
    def of(cls, snapshot: Mapping[str, Any], names: Sequence[str] | None) -> Self:
        state = _Snapshot.parse(snapshot)
        cells = np.array([np.frombuffer(row.encode(), np.uint8) for row in state.rows]) - ord("0")
        labels = [
            f"{name}: {names[seat]}" if names and seat >= 0 else name
            for name, seat in zip(SPECIES, state.seats, strict=True)
        ]
        return cls(state.step, cells, labels, state.counts, state.capacity, state.seats, state.eldest)
