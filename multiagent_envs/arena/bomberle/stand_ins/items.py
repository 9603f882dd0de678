"""The things on the board, without their pictures. Agents mostly use them to work out a blast."""

from dataclasses import InitVar, dataclass
from itertools import takewhile
from typing import Any

WALL = -1
Point = tuple[int, int]


class Item:
    pass


@dataclass(eq=False)
class _Placed(Item):
    pos: InitVar[Point]

    def __post_init__(self, pos: Point) -> None:
        self.x, self.y = pos


@dataclass(eq=False)
class Coin(_Placed):
    collectable: bool = False

    def get_state(self) -> Point:
        return self.x, self.y


@dataclass(eq=False)
class Bomb(_Placed):
    owner: Any
    timer: int
    power: int
    bomb_sprite: Any
    active: bool = True

    def get_state(self) -> tuple[Point, int]:
        return (self.x, self.y), self.timer

    def get_blast_coords(self, arena: Any) -> list[Point]:
        cells = [(self.x, self.y)]
        for dx, dy in (1, 0), (-1, 0), (0, 1), (0, -1):
            ray = [(self.x + dx * distance, self.y + dy * distance) for distance in range(1, self.power + 1)]
            cells += takewhile(lambda cell: arena[cell] != WALL, ray)
        return cells


@dataclass(eq=False)
class Explosion(Item):
    blast_coords: list[Point]
    screen_coords: Any
    owner: Any
    timer: int
    stage: int | None = 0  # fire, then smoke, then nothing

    def is_dangerous(self) -> bool:
        return self.stage == 0

    def next_stage(self) -> None:
        self.stage, self.timer = (1, 2) if self.stage == 0 else (None, self.timer)
