"""The `outlook` observation as one function: the centred planes, and what lies beyond them."""

from typing import Any

from games.battlesnake.outlook import fill_outlook, prepare_outlook
from games.battlesnake.planes import list_marks, observe_planes
from games.battlesnake.state import State


def prepare_with_outlook(game: State, marks: Any, floods: Any) -> None:
    list_marks(game, marks)
    prepare_outlook(game, floods[0])


def observe_with_outlook(
    game: State, snake: int, outlook: Any, planes: Any, mask: Any, marks: Any, floods: Any, heuristics: int
) -> None:
    observe_planes(game, snake, planes, mask, marks, heuristics, True)
    fill_outlook(game, snake, mask, floods[0], outlook)
