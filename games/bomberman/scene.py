"""What the text and the picture both show."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from games.bomberman import plain
from games.bomberman.state import CAUSES, FIRE_STEPS, MAX_SIZE, State, blast_row, blast_rows
from games.compiler.bits import is_in
from games.drawing.palette import SEAT_COLOURS, Colour, printable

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
    coins: list[plain.Point]
    bombs: list[dict[str, Any]]
    fire: set[tuple[int, int]]
    smoke: set[tuple[int, int]]
    agents: list[AgentScene]

    @classmethod
    def of(cls, snapshot: Mapping[str, Any], names: Sequence[str] | None) -> Self:
        state, agents = _Snapshot.parse(snapshot), []
        for seat, (agent, cause) in enumerate(zip(state.agents, state.causes, strict=True)):
            name = names[seat] if names else f"agent_{seat}"
            agents.append(AgentScene(name, SEAT_COLOURS[seat], *agent.xy, agent.score, cause and printable(cause)))
        return cls(state.step, state.field, state.coins, state.bombs, set(state.fire), set(state.smoke), agents)


class _Snapshot(plain.Opening):
    field: list[Annotated[str, Field(pattern="^[#.x]*$", max_length=MAX_SIZE)]] = Field(
        min_length=1, max_length=MAX_SIZE
    )
    fire: plain.Points
    smoke: plain.Points
    causes: list[str | None]


def snapshot_of(game: State) -> dict[str, Any]:
    state, seats, size = plain.dump(game), range(game["num_agents"]), int(game["size"])
    fire, smoke = set[plain.Point](), set[plain.Point]()
    for seat in (seat for seat in seats if is_in(game["burning"], seat)):
        cells = fire if game["blast_age"][seat] < FIRE_STEPS else smoke
        cells |= _blast(size, int(game["blast_x"][seat]), int(game["blast_y"][seat]))
    about = {"causes": [CAUSES[game["cause"][seat]] for seat in seats], "scores": game["score"][: len(seats)].tolist()}
    return state | {"fire": sorted(fire), "smoke": sorted(smoke - fire), **about}


def _blast(size: int, x: int, y: int) -> set[tuple[int, int]]:
    rows = range(*blast_rows(size, x, y))
    return {(column, row) for row in rows for column in range(size) if is_in(blast_row(size, x, y, row), column)}
