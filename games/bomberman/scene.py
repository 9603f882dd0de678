"""What the text and the picture both show."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from games.bits import is_in
from games.bomberman import plain
from games.bomberman.state import CAUSES, FIRE_STEPS, State, blast_row, blast_rows
from games.palette import SEAT_COLOURS, Colour

WALL: Colour = (62, 70, 100)
CRATE: Colour = (158, 108, 66)
COIN: Colour = (255, 214, 84)
FIRE: Colour = (255, 112, 56)
SMOKE: Colour = (58, 56, 72)


class AgentScene(NamedTuple):
    name: str
    colour: Colour
    x: int
    y: int
    score: int
    cause: str | None


class Scene(NamedTuple):
    step: int
    field: list[str]
    coins: list[list[int]]
    bombs: list[dict[str, Any]]
    fire: set[tuple[int, int]]
    smoke: set[tuple[int, int]]
    agents: list[AgentScene]

    @classmethod
    def of(cls, game: State, names: Sequence[str] | None) -> Self:
        state, agents, size = plain.dump(game), [], int(game["size"])
        fire: set[tuple[int, int]] = set()
        smoke: set[tuple[int, int]] = set()
        for seat, agent in enumerate(state["agents"]):
            name, (x, y) = names[seat] if names else f"agent_{seat}", agent["xy"]
            agents.append(AgentScene(name, SEAT_COLOURS[seat], x, y, agent["score"], CAUSES[game["cause"][seat]]))
            if is_in(game["burning"], seat):
                cells = fire if game["blast_age"][seat] < FIRE_STEPS else smoke
                cells |= _blast(size, int(game["blast_x"][seat]), int(game["blast_y"][seat]))
        return cls(state["step"], state["field"], state["coins"], state["bombs"], fire, smoke - fire, agents)


def _blast(size: int, x: int, y: int) -> set[tuple[int, int]]:
    rows = range(*blast_rows(size, x, y))
    return {(column, row) for row in rows for column in range(size) if is_in(blast_row(size, x, y, row), column)}
