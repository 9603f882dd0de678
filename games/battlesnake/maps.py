"""The official engine's maps, by their official names."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from games.battlesnake import layouts
from games.battlesnake.state import MAX_SIZE, MAX_SNAKES, FoodRule, Opening, Schedule

Point = tuple[int, int]
_ODD_SQUARES = tuple((side, side) for side in range(7, MAX_SIZE + 1, 2))
_USUAL_SIZES = ((7, 7), (11, 11), (19, 19))


class Layout(NamedTuple):
    """What a map puts on a board of one size."""

    hazards: tuple[Point, ...] = ()  # a cell is listed once for each layer
    spots: tuple[Point, ...] = ()  # where food may spawn, or healing pools may lie
    spots_at_once: int = 0  # the most food on the spots, or the number of pools in each set
    first_food: tuple[Point, ...] = ()  # it is there only if `minimum_food` is above 0


class OfficialMap(NamedTuple):
    """A map's limits, and how it differs from `standard`."""

    sizes: tuple[tuple[int, int], ...] = ()  # widths and heights; with none, any size will do
    most_snakes: int = MAX_SNAKES
    layout: Callable[[int], Layout] = lambda width: Layout()
    opening: Opening | None = None  # how `starts` are dealt; None is the usual opening for the board
    starts: tuple[Point, ...] = ()
    food_rule: FoodRule = FoodRule.ANYWHERE
    schedule: Schedule = Schedule.NONE

    def has_hazards(self, width: int) -> bool:
        return bool(self.schedule or self.layout(width).hazards)


def _grid(xs: Iterable[int], ys: Iterable[int] | None = None) -> tuple[Point, ...]:
    return tuple((x, y) for x in xs for y in ys or xs)


def _rings(insets: Iterable[int], side: int) -> Layout:
    """Squares of hazard, each this many cells in from the edge."""
    cells = _grid(range(side))
    return Layout(tuple(cell for cell in cells if min(*cell, side - 1 - max(cell)) in insets))


def _pools(side: int) -> Layout:
    sets: list[tuple[Point, ...]] = [((3, 3),)]
    if side == 11:
        sets = [((3, 3), (7, 7)), ((3, 7), (7, 3)), ((3, 5), (7, 5)), ((5, 3), (5, 7))]
    elif side == 19:
        sets = [_grid((5, 13)), ((5, 10), (13, 10), (10, 5), (10, 13))]
    return Layout(spots=sum(sets, ()), spots_at_once=len(sets[0]))


def _drawn(
    picture: str,
    most_snakes: int,
    opening: Opening,
    starts: tuple[Point, ...],
    food_rule: FoodRule,
    spots_at_once: int = 0,
    first_food: tuple[Point, ...] = (),
) -> OfficialMap:
    rows = picture.split()[::-1]
    marks = {(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
    hazards = tuple(cell for cell, mark in marks.items() for _ in range({"#": 1, "@": 2}.get(mark, 0)))
    layout = Layout(hazards, tuple(cell for cell, mark in marks.items() if mark == "*"), spots_at_once, first_food)
    return OfficialMap(((len(rows[0]), len(rows)),), most_snakes, lambda width: layout, opening, starts, food_rule)


def _castle(picture: str, most_food: int, *groups: tuple[Point, ...]) -> OfficialMap:
    """Each group has four start cells. A game uses as few groups as it can."""
    starts = sum(groups, ())
    return _drawn(picture, len(starts), Opening.GIVEN, starts, FoodRule.CASTLE, most_food)


def _bridges(picture: str, most_snakes: int, *quadrants: tuple[Point, ...]) -> OfficialMap:
    """Snakes are dealt to the quadrants in this order, from a random one on."""
    return _drawn(picture, most_snakes, Opening.QUADRANTS, sum(quadrants, ()), FoodRule.OFF_HAZARDS)


def _midpoints(side: int) -> tuple[Point, ...]:
    return _grid((1, side - 2), (side // 2,)) + _grid((side // 2,), (1, side - 2))


_on_odd_squares = partial(OfficialMap, _ODD_SQUARES)

MAPS: dict[str, OfficialMap] = {
    "standard": OfficialMap(),
    "empty": OfficialMap(food_rule=FoodRule.NONE),
    "royale": OfficialMap(),
    "arcade_maze": _drawn(
        layouts.ARCADE_MAZE,
        6,
        Opening.FIRST_FOUR,
        (*_grid((4, 14), (7, 17)), (9, 9), (9, 13)),
        FoodRule.ARCADE,
        first_food=((9, 11),),
    ),
    "healing_pools": OfficialMap(_USUAL_SIZES, 8, _pools, schedule=Schedule.POOLS),
    "sinkholes": OfficialMap(_USUAL_SIZES, 8, schedule=Schedule.SINKHOLE),
    "snail_mode": OfficialMap(schedule=Schedule.TRAILS),
    "solo_maze": OfficialMap((*_USUAL_SIZES, (19, 21), (25, 25)), 1, food_rule=FoodRule.NONE, schedule=Schedule.MAZE),
    "hz_inner_wall": _on_odd_squares(layout=partial(_rings, [1])),
    "hz_rings": _on_odd_squares(layout=lambda side: _rings(range(1, side // 2 - 1, 2), side)),
    "hz_columns": _on_odd_squares(layout=lambda side: Layout(_grid(range(1, side, 2)))),
    "hz_spiral": _on_odd_squares(schedule=Schedule.SPIRAL),
    "hz_scatter": _on_odd_squares(schedule=Schedule.SCATTER),
    "hz_grow_box": _on_odd_squares(schedule=Schedule.GROW_BOX),
    "hz_expand_box": _on_odd_squares(schedule=Schedule.EXPAND_BOX),
    "hz_expand_scatter": _on_odd_squares(schedule=Schedule.EXPAND_SCATTER),
    "hz_hazard_pits": OfficialMap(
        ((11, 11),), 4, opening=Opening.FIRST_FOUR, starts=_grid((1, 9)), schedule=Schedule.PITS
    ),
    "hz_castle_wall": _castle(layouts.CASTLE_WALL, 2, _grid((1, 9)), _midpoints(11)),
    "hz_castle_wall_lg": _castle(layouts.CASTLE_WALL_LG, 2, _grid((1, 17)), _midpoints(19)),
    "hz_castle_wall_xl": _castle(
        layouts.CASTLE_WALL_XL, 4, _grid((1, 23), (5, 19)), _grid((5, 19), (1, 23)), _midpoints(25)
    ),
    "hz_rivers_bridges": _bridges(
        layouts.RIVERS_BRIDGES, 8, ((1, 1), (3, 3)), ((9, 9), (7, 7)), ((1, 9), (3, 9)), ((9, 1), (7, 3))
    ),
    "hz_rivers_bridges_lg": _bridges(
        layouts.RIVERS_BRIDGES_LG, 12, _grid((1, 5)), _grid((13, 17), (1, 5)), _grid((1, 5), (13, 17)), _grid((13, 17))
    ),
    "hz_rivers_bridges_xl": _bridges(
        layouts.RIVERS_BRIDGES_XL, 12, _grid((1, 9)), _grid((15, 23)), _grid((15, 23), (1, 9)), _grid((1, 9), (15, 23))
    ),
    "hz_islands_bridges": _bridges(
        layouts.ISLANDS_BRIDGES, 4, ((3, 1), (1, 3)), ((9, 7), (7, 9)), ((3, 9), (1, 7)), ((7, 1), (9, 3))
    ),
    "hz_islands_bridges_lg": _bridges(
        layouts.ISLANDS_BRIDGES_LG, 16, _grid((2, 6)), _grid((12, 16), (2, 6)), _grid((12, 16)), _grid((2, 6), (12, 16))
    ),
}
