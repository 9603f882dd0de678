"""Version 1 of the Battlesnake API: reading a request, and writing one."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, NotRequired, get_args

from pydantic import Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from games.battlesnake import config, plain
from games.battlesnake.config import MAX_HAZARDS, Rules
from games.battlesnake.state import MAX_CROSSING_TEAM, MAX_HEALTH, MAX_SIZE, MAX_SNAKES, MIN_SIZE, States
from games.drawing.palette import SEAT_COLOURS
from games.errors import InputError
from games.options import describe_fault
from games.teams import team_of_seat

TIMEOUT_MS = 500
RULESETS = get_args(config.Ruleset)
SQUAD_SETTINGS = {to_camel(switch): switch for switch in config.SQUAD_SWITCHES}
Id = Annotated[str, Field(max_length=256)]
Side = Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]


class Point(TypedDict):
    x: int
    y: int


class Identified(TypedDict):
    id: Id


class Snake(Identified):
    health: Annotated[int, Field(ge=1, le=MAX_HEALTH)]
    body: Annotated[list[Point], Field(min_length=1, max_length=2 * MAX_SIZE**2)]
    name: NotRequired[str]
    squad: NotRequired[str | None]


class Board(TypedDict):
    width: Side
    height: Side
    food: Annotated[list[Point], Field(max_length=MAX_SIZE**2)]
    hazards: NotRequired[Annotated[list[Point], Field(max_length=MAX_HAZARDS)] | None]
    snakes: Annotated[list[Snake], Field(max_length=MAX_SNAKES)]


class Royale(TypedDict, total=False):
    shrinkEveryNTurns: int


class Settings(TypedDict, total=False):
    foodSpawnChance: int
    minimumFood: int
    hazardDamagePerTurn: int
    royale: Royale
    squad: dict[str, Any]


class Ruleset(TypedDict, total=False):
    name: str
    settings: Settings


class Game(Identified, total=False):
    ruleset: Ruleset
    map: str
    timeout: int


class EndRequest(TypedDict):
    """At `/end`, `you` may be dead and off the board."""

    game: Identified
    you: Identified


class Request(TypedDict):
    game: Game
    turn: Annotated[int, Field(ge=0, le=10**9)]
    board: Board
    you: Identified


_READERS: dict[Any, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (Request, EndRequest, Game)}


def read(data: bytes | str, kind: Any = Request) -> Any:
    """Parses and checks a request, ignoring unknown fields."""
    try:
        return _READERS[kind].validate_json(data)
    except ValidationError as error:
        raise InputError(describe_fault(error.errors(include_url=False)[0])) from None


def points(listed: Sequence[Point] | None) -> list[tuple[int, int]]:
    return [(point["x"], point["y"]) for point in listed or ()]


def snakes_of(request: Request) -> dict[str, Snake]:
    """Returns the snakes by id. In squads that our rules cannot describe, a snake that overlaps another is left out."""
    snakes, you = {}, request["you"]["id"]
    for place, snake in enumerate(request["board"]["snakes"]):
        if snake["id"] in snakes:
            raise InputError(f"board.snakes.{place}.id is {snake['id']!r}, which another snake has too")
        snakes[snake["id"]] = snake
    if you not in snakes:
        raise InputError(f"you.id is {you!r}, which is not among board.snakes")
    is_squad = request["game"].get("ruleset", {}).get("name") == "squad"
    if is_squad and not _teams_of(request["game"], [*map(squad_of, snakes.values())]).get("allow_body_collisions"):
        taken = set(points(snakes[you]["body"]))
        for name, cells in ((name, points(snake["body"])) for name, snake in list(snakes.items()) if name != you):
            taken.update(cells) if taken.isdisjoint(cells) else snakes.pop(name)
    return snakes


def squad_of(snake: Mapping[str, Any] | None) -> str:
    """Returns the name of a snake's squad, which is empty if it has none."""
    return str(snake.get("squad") or "") if snake else ""


def options_of(game: Game, squads: Sequence[str]) -> dict[str, Any]:
    """Returns a game's rules as the environment's options, but for the board's size. `squads` are by seat.

    An unknown ruleset counts as standard, and a setting that is out of range takes the nearest value in range. Of the
    maps only royale is kept. The others decide where food and hazards appear next, which a request does not show.
    """
    ruleset = game.get("ruleset", {})
    name, settings = ruleset.get("name", "").lower().replace("-", "_"), ruleset.get("settings", {})
    return _teams_of(game, squads) | {
        "num_snakes": len(squads),
        "ruleset": name if name in RULESETS else "standard",
        "map": "royale" if game.get("map") == "royale" else "standard",
        "food_spawn_chance": min(max(settings.get("foodSpawnChance", 15), 0), 100),
        "minimum_food": min(max(settings.get("minimumFood", 1), 0), MAX_SIZE**2),
        "hazard_damage": min(max(settings.get("hazardDamagePerTurn", 14), -1000), 1000),
        "shrink_every": min(max(settings.get("royale", {}).get("shrinkEveryNTurns") or 25, 1), 10**9),
    }


def _teams_of(game: Game, squads: Sequence[str]) -> dict[str, Any]:
    """Returns the options for teams, or none if there are not two teams. A snake without a squad is a team of one."""
    names = [squad or seat for seat, squad in enumerate(squads)]
    if not any(squads) or len(set(names)) < 2:
        return {}
    teams = tuple(tuple(seat for seat, own in enumerate(names) if own == name) for name in dict.fromkeys(names))
    given = game.get("ruleset", {}).get("settings", {}).get("squad", {})
    switches = {switch: given.get(setting) is True for setting, switch in SQUAD_SETTINGS.items()}
    switches["allow_body_collisions"] &= max(map(len, teams)) <= MAX_CROSSING_TEAM
    return {"teams": teams, **switches}


def record_of(request: Request, snakes: Mapping[str, Snake], seats: Sequence[str]) -> States:
    """Builds the game state. `seats` lists the snakes' ids in seat order."""
    board, seated = request["board"], [snakes.get(name) for name in seats]
    options = options_of(request["game"], [*map(squad_of, seated)])
    rules = _rules(width=board["width"], height=board["height"], **options)
    bodies = [
        snake and plain.Segments(snake["health"], points(snake["body"]) * (1 + (len(snake["body"]) == 1)))
        for snake in seated
    ]
    try:
        return plain.place(request["turn"], points(board["food"]), points(board.get("hazards")), bodies, rules)
    except InputError as error:
        raise InputError(_name_field(str(error), request, seats)) from None


def _name_field(fault: str, request: Request, seats: Sequence[str]) -> str:
    if found := re.match(r"snake (\d+)('s)? ", fault):
        place = [snake["id"] for snake in request["board"]["snakes"]].index(seats[int(found[1])])
        return f"board.snakes.{place}.body: {fault[found.end() :]}"
    return f"board.{'food' if fault.startswith('food') else 'hazards'}: {fault}"


@lru_cache(256)
def _rules(**options: Any) -> Rules:
    return Rules.parse(options)


def write_game(game_id: str, options: Mapping[str, Any], timeout: int = TIMEOUT_MS) -> dict[str, Any]:
    """`options` are the environment's, as JSON data."""
    settings = {
        "foodSpawnChance": options["food_spawn_chance"],
        "minimumFood": options["minimum_food"],
        "hazardDamagePerTurn": options["hazard_damage"],
        "hazardMap": "",
        "hazardMapAuthor": "",
        "royale": {"shrinkEveryNTurns": options["shrink_every"]},
        "squad": {setting: options[switch] for setting, switch in SQUAD_SETTINGS.items()},
    }
    name = "squad" if options["teams"] and options["ruleset"] == "standard" else options["ruleset"]
    ruleset = {"name": name, "version": "multiagent-envs", "settings": settings}
    return {
        "id": game_id,
        "ruleset": ruleset,
        "map": "royale" if (name, options["map"]["name"]) == ("royale", "standard") else options["map"]["name"],
        "timeout": timeout,
        "source": "custom",
    }


def write_snake(seat: int, name: str, snake: Mapping[str, Any], squad: str = "") -> dict[str, Any]:
    body, looks = (
        _write_points(snake["body"]),
        {"color": "#{:02x}{:02x}{:02x}".format(*SEAT_COLOURS[seat]), "head": "default", "tail": "default"},
    )
    about = {
        "id": f"snake_{seat}",
        "name": name,
        "health": snake["health"],
        "body": body,
        "head": body[0],
        "length": len(body),
    }
    return about | {"latency": "0", "shout": "", "squad": squad, "customizations": looks}


def write_board(
    state: Mapping[str, Any], width: int, height: int, names: Sequence[str], teams: Sequence[Sequence[int]] = ()
) -> dict[str, Any]:
    """A team's squad is named by its number, from 1."""
    squads = [str(team + 1) for team in team_of_seat(teams, len(names))] if teams else [""] * len(names)
    snakes = [
        write_snake(seat, names[seat], snake, squads[seat]) for seat, snake in enumerate(state["snakes"]) if snake
    ]
    return {
        "width": width,
        "height": height,
        "food": _write_points(state["food"]),
        "hazards": _write_points(state["hazards"]),
        "snakes": snakes,
    }


def _write_points(cells: Sequence[Sequence[int]]) -> list[dict[str, int]]:
    return [{"x": x, "y": y} for x, y in cells]
