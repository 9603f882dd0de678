"""Converts between a game's record and the plain data of `Game.state`."""

from typing import Annotated, Any

from pydantic import Field

from games.bomberman.config import Rules, empty_board
from games.bomberman.records import bombs, mark, points
from games.bomberman.state import MAX_AGENTS, MAX_SIZE, MIN_SIZE, Event, State, States, floor_row
from games.compiler.bits import is_in
from games.errors import InputError
from games.options import Checked

Point = tuple[int, int]
Points = Annotated[list[Point], Field(max_length=MAX_SIZE**2)]


class _Agent(Checked):
    xy: Point
    alive: bool = True
    score: int = 0
    can_bomb: bool = True


class Opening(Checked):
    field: list[str] = Field(min_length=MIN_SIZE, max_length=MAX_SIZE)
    agents: list[_Agent] = Field(min_length=1, max_length=MAX_AGENTS)
    coins: Points = []
    hidden_coins: Points = []
    step: int = 0
    bombs: list[Any] = []
    deadly_next: list[Any] = []


def load(opening: Opening, rules: Rules) -> States:
    is_fresh = all(agent.alive and agent.can_bomb and not agent.score for agent in opening.agents)
    if opening.step or opening.bombs or opening.deadly_next or not is_fresh:
        raise InputError("this state is not an opening, and lacks what lies under its crates; branch with copy()")
    _check_field(opening.field)
    games, places = empty_board(rules), [agent.xy for agent in opening.agents]
    for what, listed, ground in (
        ("agent", places, "."),
        ("coin", opening.coins, "."),
        ("hidden coin", opening.hidden_coins, "x"),
    ):
        _check_points(what, listed, ground, opening.field)
    crates = [(x, y) for y, row in enumerate(opening.field) for x, cell in enumerate(row) if cell == "x"]
    game = games[0]
    mark(game["crates"], crates)
    mark(game["coins"], [*opening.coins, *opening.hidden_coins])
    game["crate_count"], game["coin_count"] = len(crates), len(opening.coins)
    game["x"][: len(places)], game["y"][: len(places)] = zip(*places, strict=True)
    return games


def _check_field(field: list[str]) -> None:
    size = len(field)
    for y, (row, bare) in enumerate(zip(field, _field(size, [0] * size), strict=True)):
        if row.replace("x", ".") != bare:
            raise InputError(f"row {y} of the field should be {bare!r}, with x for any crate")


def _check_points(what: str, points: list[Point], ground: str, field: list[str]) -> None:
    for x, y in points:
        if not (0 <= x < len(field) and 0 <= y < len(field)) or field[y][x] != ground:
            raise InputError(f"{what} at {[x, y]} is not on a {'crate' if ground == 'x' else 'free cell'}")
    if len(set(points)) < len(points):
        raise InputError(f"two {what}s share a cell")


def dump(game: State) -> dict[str, Any]:
    size, agents = int(game["size"]), range(game["num_agents"])
    state = {
        "step": int(game["step"]),
        "field": _field(size, game["crates"].tolist()),
        "agents": [
            {
                "xy": [int(game["x"][agent]), int(game["y"][agent])],
                "alive": bool(is_in(game["living"], agent)),
                "score": int(game["score"][agent]),
                "can_bomb": bool(is_in(game["armed"], agent)),
            }
            for agent in agents
        ],
        "bombs": bombs(game),
        "coins": points(game["coins"] & ~game["crates"], size),
        "deadly_next": points(game["fire"], size),
    }
    return state if game["step"] else state | {"hidden_coins": points(game["coins"] & game["crates"], size)}


def _field(size: int, crates: list[int]) -> list[str]:
    return [
        "".join("#.x"[is_in(floor_row(size, y), x) + is_in(crates[y], x)] for x in range(size)) for y in range(size)
    ]


_BY_NAME = sorted((event.name, event.value) for event in Event)


def events(game: State) -> list[list[str] | None]:
    """Returns each seat's sorted events of the last step, or None for a seat that was dead before it."""
    return [
        [name for name, event in _BY_NAME for _ in range(counts[event])] if is_in(game["acted"], agent) else None
        for agent, counts in enumerate(game["events"][: game["num_agents"]].tolist())
    ]
