"""What the text and the picture both show."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from games.battlesnake import plain
from games.battlesnake.state import CAUSES, STEP_X, STEP_Y, State

Colour = tuple[int, int, int]

BACKGROUND: Colour = (17, 20, 32)
CELL: Colour = (32, 37, 56)
HAZARD: Colour = (92, 42, 66)
FOOD: Colour = (255, 84, 104)
SNAKE_COLOURS: Sequence[Colour] = (
    (64, 221, 152), (78, 168, 255), (255, 196, 61), (196, 130, 255),
    (255, 138, 76), (72, 226, 232), (255, 140, 200), (188, 226, 80),
    (226, 230, 240), (132, 128, 255), (200, 156, 116), (40, 164, 150),
    (255, 236, 160), (150, 176, 208), (206, 78, 190), (104, 168, 72),
)  # fmt: skip


class SnakeScene(NamedTuple):
    name: str
    colour: Colour
    body: list[list[int]]  # head first; empty once dead
    heading: tuple[int, int]
    health: int
    length: int
    cause: str | None


class Scene(NamedTuple):
    width: int
    height: int
    turn: int
    food: list[list[int]]
    hazards: list[list[int]]
    snakes: list[SnakeScene]

    @classmethod
    def of(cls, game: State, names: Sequence[str] | None) -> Self:
        state = plain.dump(game)
        snakes = [
            SnakeScene(
                names[seat] if names else f"snake_{seat}",
                SNAKE_COLOURS[seat],
                snake["body"] if snake else [],
                (int(STEP_X[game["heading"][seat]]), int(STEP_Y[game["heading"][seat]])),
                snake["health"] if snake else 0,
                int(game["length"][seat]),
                CAUSES[game["cause"][seat]],
            )
            for seat, snake in enumerate(state["snakes"])
        ]
        return cls(int(game["width"]), int(game["height"]), state["turn"], state["food"], state["hazards"], snakes)
