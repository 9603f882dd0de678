"""What the text and the picture both show."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

from pydantic import Field

from games.battlesnake import plain
from games.battlesnake.config import Point, Size
from games.battlesnake.state import CAUSES, MAX_SNAKES, State
from games.compiler.bits import is_in
from games.drawing.palette import SEAT_COLOURS, Colour, printable

HAZARD: Colour = (92, 42, 66)
FOOD: Colour = (255, 84, 104)


def snapshot_of(game: State) -> dict[str, Any]:
    seats, living = range(game["num_snakes"]), game["living"]
    scores = [int(game["turn"] if is_in(living, seat) else game["survived"][seat]) for seat in seats]
    size = {"width": int(game["width"]), "height": int(game["height"])}
    return {**size, **plain.dump(game), "causes": [CAUSES[game["cause"][seat]] for seat in seats], "scores": scores}


class _Snake(plain.Snake):
    body: list[Point] = Field(min_length=1, max_length=4096)


class _Snapshot(plain.Position):
    width: Size
    height: Size
    snakes: list[_Snake | None] = Field(max_length=MAX_SNAKES)  # type: ignore[assignment]
    causes: list[str | None]


class SnakeScene(NamedTuple):
    name: str
    colour: Colour
    body: list[Point]  # head first; empty once dead
    heading: Point
    health: int
    cause: str | None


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
        for seat, (snake, cause) in enumerate(zip(state.snakes, state.causes, strict=True)):
            body, name = snake.body if snake else [], names[seat] if names else f"snake_{seat}"
            snakes.append(
                SnakeScene(
                    name,
                    SEAT_COLOURS[seat],
                    body,
                    _heading(body, state),
                    snake.health if snake else 0,
                    cause and printable(cause),
                )
            )
        return cls(state.width, state.height, state.turn, state.food, state.hazards or [], snakes)


def _heading(body: list[Point], state: _Snapshot) -> Point:
    for (x, y), (neck_x, neck_y) in pairwise(body[:2]):
        step = (x - neck_x + 1) % state.width - 1, (y - neck_y + 1) % state.height - 1
        if abs(step[0]) + abs(step[1]) == 1:
            return step
    return 0, 1
