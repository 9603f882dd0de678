"""What the text and the picture both show."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from games.battlesnake import plain
from games.battlesnake.state import CAUSES, STEP_X, STEP_Y, State
from games.palette import SEAT_COLOURS, Colour

HAZARD: Colour = (92, 42, 66)
FOOD: Colour = (255, 84, 104)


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
                SEAT_COLOURS[seat],
                snake["body"] if snake else [],
                (int(STEP_X[game["heading"][seat]]), int(STEP_Y[game["heading"][seat]])),
                snake["health"] if snake else 0,
                int(game["length"][seat]),
                CAUSES[game["cause"][seat]],
            )
            for seat, snake in enumerate(state["snakes"])
        ]
        return cls(int(game["width"]), int(game["height"]), state["turn"], state["food"], state["hazards"], snakes)
