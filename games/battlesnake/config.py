"""What a user may choose about a game, and the empty board that follows from it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from games.battlesnake.maps import MAPS, OfficialMap
from games.battlesnake.maps import Point as Point
from games.battlesnake.state import (
    GAME,
    MAX_CROSSING_TEAM,
    MAX_LAYERS,
    MAX_SIZE,
    MAX_SNAKES,
    MIN_SIZE,
    NOBODY,
    ROWS,
    STRIDE,
    WALL,
    Opening,
    Schedule,
    States,
    cell_at,
)
from games.errors import InputError, known
from games.options import ANY_CASE, Options
from games.teams import Teams, mates_by_seat, team_of_seat

Size = Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]
Ruleset = Literal["standard", "solo", "wrapped", "constrictor", "wrapped_constrictor", "royale"]
MAX_HAZARDS = MAX_SIZE**2 * MAX_LAYERS
MAX_MIX = 1000
SQUAD_SWITCHES = ("allow_body_collisions", "shared_elimination", "shared_health", "shared_length")


class Map(Options):
    """An official map, or one's own. Points are (x, y) from the bottom left, and a hazard is listed once a layer."""

    name: str = "standard"
    hazards: tuple[Point, ...] = Field((), max_length=MAX_HAZARDS)
    starts: tuple[Point, ...] = Field((), max_length=MAX_SNAKES)
    royale: bool = False

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        value = {"name": value} if isinstance(value, str) else value
        if not isinstance(value, Mapping):
            return value
        name = known("map", value.get("name", "standard"), MAPS)
        if name not in ("standard", "royale", "empty") and any(value.get(key) for key in value if key != "name"):
            raise InputError(f"{name} cannot be changed; only standard, royale and empty take hazards and starts")
        name = "royale" if name == "standard" and value.get("royale") is True else name
        return {**value, "name": name} | ({"royale": True} if name == "royale" else {})

    @property
    def official(self) -> OfficialMap:
        return MAPS[self.name]


class Rules(Options):
    ruleset: Annotated[Ruleset, ANY_CASE] = Field("standard", description="The official ruleset.")
    width: Size = Field(11, description="Columns, 3 to 25.")
    height: Size = Field(11, description="Rows, 3 to 25.")
    num_snakes: int = Field(4, ge=1, le=MAX_SNAKES, description="1 to 16. The default under `solo` is 1.")
    map: Annotated[Map, ANY_CASE] = Field(
        default="standard", validate_default=True, description="An official map's name, or your own map."
    )
    food_spawn_chance: int = Field(15, ge=0, le=100, description="New food lands on (this - 1)% of turns.")
    minimum_food: int = Field(1, ge=0, le=MAX_SIZE**2, description="Food is topped up to this every turn.")
    hazard_damage: int = Field(14, ge=-1000, le=1000, description="Health lost a layer. Negative heals.")
    shrink_every: int = Field(
        25, ge=1, le=10**9, description="Turns between royale's shrinks, and between some maps' changes."
    )
    teams: Teams = Field((), max_length=MAX_SNAKES, description="The seats of each team, such as `[[0, 1], [2, 3]]`.")
    allow_body_collisions: bool = Field(False, description="Team-mates may cross each other's bodies.")
    shared_elimination: bool = Field(False, description="When a snake dies, so do its team-mates.")
    shared_health: bool = Field(False, description="Each snake has the best health in its team.")
    shared_length: bool = Field(False, description="Each snake grows to the greatest length in its team.")
    mix: tuple[dict[str, Any], ...] = Field(
        (), max_length=MAX_MIX, description="Changes to the options above. Each episode is played under one, at random."
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_in_implied(cls, values: Any) -> Any:
        return _implied_by(values) | values if isinstance(values, dict) else values

    @model_validator(mode="after")
    def _map_fits(self) -> Self:
        self.require_on_board("map hazard", self.map.hazards)
        self.require_on_board("map start", self.map.starts)
        if len(set(self.map.starts)) < len(self.map.starts):
            raise InputError("the map lists a start cell twice")
        name, official = self.map.name, self.map.official
        if official.sizes and (self.width, self.height) not in official.sizes:
            sizes = ", ".join(f"{width} x {height}" for width, height in official.sizes)
            raise InputError(f"the board is {self.width} x {self.height}, but map {name} is for {sizes}")
        if self.num_snakes > official.most_snakes:
            raise InputError(f"num_snakes is {self.num_snakes}, but map {name} takes at most {official.most_snakes}")
        if self.ruleset == "royale" and official.has_hazards(self.width):
            raise InputError(f"the official ruleset royale erases the hazards of map {name}; use another ruleset")
        if "constrictor" in self.ruleset and official.schedule == Schedule.MAZE:
            raise InputError(f"map {name} needs its food, which ruleset {self.ruleset} clears; use ruleset solo")
        return self

    @model_validator(mode="after")
    def _teams_fit(self) -> Self:
        team_of_seat(self.teams, self.num_snakes)
        for switch in SQUAD_SWITCHES:
            if getattr(self, switch) and not self.teams:
                raise InputError(f"{switch} needs teams, such as teams=[[0, 1], [2, 3]]")
        if self.allow_body_collisions and max(map(len, self.teams)) > MAX_CROSSING_TEAM:
            raise InputError(f"allow_body_collisions is for teams of at most {MAX_CROSSING_TEAM} snakes")
        return self

    @model_validator(mode="after")
    def _mix_fits(self) -> Self:
        most = max(rules.num_snakes for rules in self.variants())
        if most != self.num_snakes:
            raise InputError(f"num_snakes is {self.num_snakes}; it must be the most that mix has, which is {most}")
        return self

    def variants(self) -> list["Rules"]:
        """Returns the rules under each entry of `mix`, or just these rules if there is no mix."""
        shared, variants = {name: getattr(self, name) for name in Rules.model_fields if name != "mix"}, []
        for number, entry in enumerate(self.mix):
            try:
                if fixed := entry.keys() & {"mix", "teams"}:
                    raise InputError(f"{min(fixed)} cannot differ between a batch's games")
                variants.append(Rules.parse(shared | _implied_by(entry) | entry))
            except InputError as error:
                raise InputError(f"mix.{number}: {error}") from None
        return variants or [self]

    def with_every_seat_filled(self) -> Self:
        """Returns these rules without the entries of `mix` that have fewer snakes than seats."""
        pairs = zip(self.mix, self.variants(), strict=False)
        full = tuple(entry for entry, rules in pairs if rules.num_snakes == self.num_snakes)
        return self.model_copy(update={"mix": full}) if self.mix else self

    @property
    def first_hazards(self) -> tuple[Point, ...]:
        return self.map.hazards + self.map.official.layout(self.width).hazards

    def is_on_board(self, point: Point) -> bool:
        return 0 <= point[0] < self.width and 0 <= point[1] < self.height

    def require_on_board(self, what: str, points: Iterable[Point]) -> None:
        for point in points:
            if not self.is_on_board(point):
                raise InputError(f"{what} {list(point)} is off the {self.width} x {self.height} board")


def _implied_by(values: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that follow from a ruleset and a map: one snake for solo play, and a map's only size."""
    name = values.get("map")
    name = name.get("name") if isinstance(name, Mapping) else getattr(name, "name", name)
    official, implied = MAPS.get(str(name).strip().lower(), MAPS["standard"]), {}
    if official.most_snakes == 1 or str(values.get("ruleset")).strip().lower() == "solo":
        implied["num_snakes"] = 1
    if len(official.sizes) == 1:
        implied["width"], implied["height"] = official.sizes[0]
    return implied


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
    _set_teams(game, rules)
    _set_schedules(game, rules)
    game["owner"] = WALL
    game["owner"].reshape(ROWS, STRIDE)[1 : rules.height + 1, 1 : rules.width + 1] = NOBODY
    for point, layers in Counter(hazards).items():
        if layers > MAX_LAYERS:
            raise InputError(f"hazard {list(point)} has {layers} layers; the limit is {MAX_LAYERS}")
        game["hazard"][cell_at(*point)] = layers
        game["has_hazards"] = True
    return games


def _set_teams(game: Any, rules: Rules) -> None:
    game["has_teams"], game["mates"][: rules.num_snakes] = (
        bool(rules.teams),
        mates_by_seat(rules.teams, rules.num_snakes),
    )
    for switch in SQUAD_SWITCHES:
        game[switch] = getattr(rules, switch)


def _set_schedules(game: Any, rules: Rules) -> None:
    official = rules.map.official
    layout = official.layout(rules.width)
    game["food_rule"], game["schedule"], game["period"] = official.food_rule, official.schedule, rules.shrink_every
    game["has_hazards"] = official.schedule != Schedule.NONE
    game["spot_count"], game["spots_at_once"] = len(layout.spots), layout.spots_at_once
    game["spots"][: len(layout.spots)] = [cell_at(*point) for point in layout.spots]


def opening_board(rules: Rules) -> States:
    """Returns a board without snakes for each of the rules' variants. Every episode begins as a copy of one."""
    boards = [_opening_board(variant) for variant in rules.variants()]
    return np.concatenate(boards, dtype=GAME)


def _opening_board(rules: Rules) -> States:
    board = empty_board(rules, rules.first_hazards)
    if rules.minimum_food and "constrictor" not in rules.ruleset:
        put_food(board[0], rules.map.official.layout(rules.width).first_food)
    opening, starts = _plan_opening(rules)
    board["opening"] = opening
    board["starts"][0, : len(starts)] = [cell_at(*point) for point in starts]
    return board


def put_food(game: Any, points: Iterable[Point]) -> None:
    """Lays this food on a board that has none."""
    rows = [0] * ROWS
    for x, y in points:
        rows[y + 1] |= 1 << (x + 1)
    game["food"], game["food_count"] = rows, sum(map(int.bit_count, rows))


def _plan_opening(rules: Rules) -> tuple[Opening, list[Point]]:
    size, snakes = rules.width, rules.num_snakes
    is_square = rules.width == rules.height
    official = rules.map.official
    if official.opening == Opening.GIVEN:  # as few groups of four as will do
        return Opening.GIVEN, list(official.starts[: 4 * math.ceil(snakes / 4)])
    if official.opening is not None:
        return official.opening, list(official.starts)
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
