"""A round's snapshot, and the checked scene that its text and its picture are made from."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from games.bomberman import plain
from games.bomberman.state import CAUSES, FIRE_STEPS, MAX_AGENTS, MAX_SIZE, State, blast_row, blast_rows
from games.compiler.bits import is_in
from games.drawing.description import team_name
from games.drawing.palette import SEAT_COLOURS, Colour, printable
from games.teams import teams_of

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
    killers: list[int]  # on the step of its death, the seats whose fire it stood in
    team: str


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
            killers = [killer for victim, killer in state.kills if victim == seat]
            agents.append(
                AgentScene(
                    name,
                    SEAT_COLOURS[seat],
                    *agent.xy,
                    agent.score,
                    cause and printable(cause),
                    killers,
                    team_name(state.teams, seat),
                )
            )
        return cls(state.step, state.field, state.coins, state.bombs, set(state.fire), set(state.smoke), agents)


class _Snapshot(plain.Opening):
    field: list[Annotated[str, Field(pattern="^[#.x]*$", max_length=MAX_SIZE)]] = Field(
        min_length=1, max_length=MAX_SIZE
    )
    fire: plain.Points
    smoke: plain.Points
    causes: list[str | None]
    teams: list[list[int]] = Field([], max_length=MAX_AGENTS)
    kills: list[tuple[int, int]] = Field([], max_length=MAX_AGENTS**2)  # victim and killer, on the last step


def snapshot_of(game: State) -> dict[str, Any]:
    state, seats, size = plain.dump(game), range(game["num_agents"]), int(game["size"])
    fire, smoke = set[plain.Point](), set[plain.Point]()
    kills, victims = [], [seat for seat in seats if is_in(game["acted"] & ~game["living"], seat)]
    for owner in (seat for seat in seats if is_in(game["burning"], seat)):
        blast = _blast(size, int(game["blast_x"][owner]), int(game["blast_y"][owner]))
        if game["blast_age"][owner] < FIRE_STEPS:
            fire |= blast
            kills += [(seat, owner) for seat in victims if tuple(state["agents"][seat]["xy"]) in blast]
        else:
            smoke |= blast
    about: dict[str, Any] = {
        "causes": [CAUSES[game["cause"][seat]] for seat in seats],
        "scores": game["score"][: len(seats)].tolist(),
    }
    if teams := teams_of(game["mates"][: len(seats)]):
        about["teams"] = teams
        for team in teams:
            for seat in team:
                about["scores"][seat] = int(game["score"][team].sum())
    return state | {"fire": sorted(fire), "smoke": sorted(smoke - fire), "kills": kills, **about}


def _blast(size: int, x: int, y: int) -> set[tuple[int, int]]:
    rows = range(*blast_rows(size, x, y))
    return {(column, row) for row in rows for column in range(size) if is_in(blast_row(size, x, y, row), column)}
