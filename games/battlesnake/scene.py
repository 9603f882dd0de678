"""A game's snapshot, and the checked scene that its text and its picture are made from."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

from pydantic import Field

from games.battlesnake import plain
from games.battlesnake.config import Point, Size
from games.battlesnake.state import CAUSES, MAX_SNAKES, State
from games.compiler.bits import is_in
from games.drawing.description import team_name
from games.drawing.palette import SEAT_COLOURS, Colour, printable
from games.options import Checked
from games.teams import teams_of

HAZARD: Colour = (92, 42, 66)
FOOD: Colour = (255, 84, 104)


def snapshot_of(game: State) -> dict[str, Any]:
    seats, living = range(game["num_snakes"]), game["living"]
    scores = [int(game["turn"] if is_in(living, seat) else game["survived"][seat]) for seat in seats]
    teams = teams_of(game["mates"][: len(seats)])
    scores = [max(scores[mate] for mate in seats if mate == seat or is_in(game["mates"][seat], mate)) for seat in seats]
    size = {"width": int(game["width"]), "height": int(game["height"])}
    about: dict[str, Any] = {"causes": [CAUSES[game["cause"][seat]] for seat in seats], "scores": scores}
    if teams:
        about["teams"] = teams
    if deaths := plain.deaths(game):
        about["deaths"] = [death | {"body": plain.body_of(game, death["snake"])} for death in deaths]
    return {**size, **plain.dump(game), **about}


class _Snake(plain.Snake):
    body: list[Point] = Field(min_length=1, max_length=4096)


class _Death(Checked):
    """A death on the turn that led to a snapshot."""

    snake: int = 0
    by: int | None = Field(None, ge=0)
    body: list[Point] = Field([], max_length=4096)  # after the fatal move


_NO_DEATH = _Death.model_construct()


class _Snapshot(plain.Position):
    width: Size
    height: Size
    snakes: list[_Snake | None] = Field(max_length=MAX_SNAKES)  # type: ignore[assignment]
    causes: list[str | None]
    teams: list[list[int]] = Field([], max_length=MAX_SNAKES)
    deaths: list[_Death] = Field([], max_length=MAX_SNAKES)


class SnakeScene(NamedTuple):
    name: str
    colour: Colour
    body: list[Point]  # head first; empty once dead
    heading: Point
    health: int
    cause: str | None
    corpse: list[Point]  # on the turn of its death, its body after the fatal move
    killer: int | None  # on that turn, the seat of the snake that it ran into
    team: str


class Scene(NamedTuple):
    width: int
    height: int
    turn: int
    food: list[Point]
    hazards: list[Point]
    snakes: list[SnakeScene]

    @classmethod
    def of(cls, snapshot: Mapping[str, Any], names: Sequence[str] | None) -> Self:
        state, snakes = _Snapshot.parse(snapshot), []
        deaths = {death.snake: death for death in state.deaths}
        for seat, (snake, cause) in enumerate(zip(state.snakes, state.causes, strict=True)):
            body, death = snake.body if snake else [], deaths.get(seat, _NO_DEATH)
            snakes.append(
                SnakeScene(
                    name=names[seat] if names else f"snake_{seat}",
                    colour=SEAT_COLOURS[seat],
                    body=body,
                    heading=_heading(body or death.body, state),
                    health=snake.health if snake else 0,
                    cause=cause and printable(cause),
                    corpse=death.body,
                    killer=death.by,
                    team=team_name(state.teams, seat),
                )
            )
        return cls(state.width, state.height, state.turn, state.food, state.hazards or [], snakes)


def _heading(body: list[Point], state: _Snapshot) -> Point:
    for (x, y), (neck_x, neck_y) in pairwise(body[:2]):
        step = (x - neck_x + 1) % state.width - 1, (y - neck_y + 1) % state.height - 1
        if abs(step[0]) + abs(step[1]) == 1:
            return step
    return 0, 1
