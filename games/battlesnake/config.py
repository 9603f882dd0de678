"""What a user may choose about a game, and the empty board that follows from it."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from games.battlesnake.state import (
    GAME,
    MAX_LAYERS,
    MAX_SIZE,
    MAX_SNAKES,
    MIN_SIZE,
    NOBODY,
    ROWS,
    STRIDE,
    WALL,
    Opening,
    States,
    cell_at,
)
from games.errors import InputError, unknown
from games.options import ANY_CASE, Options

Point = tuple[int, int]
Size = Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]
Ruleset = Literal["standard", "solo", "wrapped", "constrictor", "wrapped_constrictor", "royale"]
MAX_HAZARDS = MAX_SIZE**2 * MAX_LAYERS


class Map(Options):
    """Points are (x, y) from the bottom left. A hazard is listed once for each layer."""

    hazards: tuple[Point, ...] = Field((), max_length=MAX_HAZARDS)
    starts: tuple[Point, ...] = Field((), max_length=MAX_SNAKES)
    royale: bool = False


NAMED_MAPS: dict[str, dict[str, bool]] = {"standard": {}, "royale": {"royale": True}}


class Rules(Options):
    ruleset: Annotated[Ruleset, ANY_CASE] = Field("standard", description="The official ruleset.")
    width: Size = Field(11, description="Columns, 3 to 25.")
    height: Size = Field(11, description="Rows, 3 to 25.")
    num_snakes: int = Field(4, ge=1, le=MAX_SNAKES, description="1 to 16. The default under `solo` is 1.")
    map: Annotated[Map, ANY_CASE] = Field(
        default="standard", validate_default=True, description="`standard`, `royale`, or your own."
    )
    food_spawn_chance: int = Field(15, ge=0, le=100, description="New food lands on (this - 1)% of turns.")
    minimum_food: int = Field(1, ge=0, le=MAX_SIZE**2, description="Food is topped up to this every turn.")
    hazard_damage: int = Field(14, ge=-1000, le=1000, description="Health lost a layer. Negative heals.")
    shrink_every: int = Field(25, ge=1, le=10**9, description="Turns between royale's shrinks.")

    @model_validator(mode="before")
    @classmethod
    def _solo_means_one_snake(cls, values: Any) -> Any:
        if isinstance(values, dict) and str(values.get("ruleset")).strip().lower() == "solo":
            return {"num_snakes": 1, **values}
        return values

    @field_validator("map", mode="before")
    @classmethod
    def _look_up_map(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.lower() not in NAMED_MAPS:
            raise unknown("map", value, NAMED_MAPS)
        return NAMED_MAPS[value.lower()]

    @model_validator(mode="after")
    def _map_fits(self) -> Self:
        self.require_on_board("map hazard", self.map.hazards)
        self.require_on_board("map start", self.map.starts)
        if len(set(self.map.starts)) < len(self.map.starts):
            raise InputError("the map lists a start cell twice")
        return self

    def is_on_board(self, point: Point) -> bool:
        return 0 <= point[0] < self.width and 0 <= point[1] < self.height

    def require_on_board(self, what: str, points: Iterable[Point]) -> None:
        for point in points:
            if not self.is_on_board(point):
                raise InputError(f"{what} {list(point)} is off the {self.width} x {self.height} board")


def empty_board(rules: Rules, hazards: Iterable[Point]) -> States:
    """An array of one game with its rules, walls and hazards, but no snakes or food."""
    games = np.zeros(1, GAME)
    game = games[0]
    for name in ("width", "height", "num_snakes", "food_spawn_chance", "minimum_food", "hazard_damage"):
        game[name] = getattr(rules, name)
    for trait in ("wrapped", "constrictor", "solo"):
        game[trait] = trait in rules.ruleset
    game["solo"] |= rules.num_snakes == 1
    game["shrink_every"] = rules.shrink_every if rules.ruleset == "royale" or rules.map.royale else 0
    game["safe_edge"] = (rules.height - 1, 0, 0, rules.width - 1)
    game["by"] = NOBODY
    game["owner"] = WALL
    game["owner"].reshape(ROWS, STRIDE)[1 : rules.height + 1, 1 : rules.width + 1] = NOBODY
    for point, layers in Counter(hazards).items():
        if layers > MAX_LAYERS:
            raise InputError(f"hazard {list(point)} has {layers} layers; the limit is {MAX_LAYERS}")
        game["hazard"][cell_at(*point)] = layers
        game["has_hazards"] = True
    return games


def opening_board(rules: Rules) -> States:
    """An empty board that also knows where snakes may start. Every episode begins as a copy of it."""
    board = empty_board(rules, rules.map.hazards)
    opening, starts = _plan_opening(rules)
    board["opening"] = opening
    board["starts"][0, : len(starts)] = [cell_at(*point) for point in starts]
    return board


def _plan_opening(rules: Rules) -> tuple[Opening, list[Point]]:
    size, snakes = rules.width, rules.num_snakes
    is_square = rules.width == rules.height
    if rules.map.starts:
        _require_room(rules, len(rules.map.starts), "the map has")
        return Opening.GIVEN, list(rules.map.starts)
    if is_square and size >= 7 and snakes <= 8:
        near, middle, far = 1, (size - 1) // 2, size - 2
        corners = [(x, y) for x in (near, far) for y in (near, far)]
        return Opening.CORNERS_AND_EDGES, [*corners, (near, middle), (far, middle), (middle, near), (middle, far)]
    if is_square and size >= 11:
        low = (size // 2 // 3, size // 2 - size // 2 // 3)
        high = tuple(size - 1 - line for line in low)
        quadrants = ((low, low), (high, low), (low, high), (high, high))
        return Opening.QUADRANTS, [(x, y) for xs, ys in quadrants for x in xs for y in ys]
    centre_is_even = ((rules.width - 1) // 2 + (rules.height - 1) // 2) % 2 == 0
    room = (rules.width * rules.height + 1) // 2 - centre_is_even
    _require_room(rules, min(room, 8) if is_square and size < 7 else room, f"a {size} x {rules.height} board has")
    return Opening.RANDOM, []


def _require_room(rules: Rules, room: int, subject: str) -> None:
    if rules.num_snakes > room:
        raise InputError(f"num_snakes is {rules.num_snakes}, but {subject} start cells for {room}")
