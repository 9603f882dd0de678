"""What a user may choose about a round."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from games.bomberman.records import blank_game
from games.bomberman.state import MAX_AGENTS, MAX_SIZE, MIN_SIZE, ROUND_STEPS, States
from games.errors import InputError
from games.options import ANY_CASE, Options
from games.teams import Teams, mates_by_seat, team_of_seat

DENSITY_BITS = 16


class Scenario(NamedTuple):
    crate_density: float
    coins: int


SCENARIOS = {
    "classic": Scenario(0.75, 9),
    "loot-crate": Scenario(0.75, 50),
    "coin-heaven": Scenario(0, 50),
    "empty": Scenario(0, 0),
}


class Rules(Options):
    scenario: Annotated[Literal["classic", "loot-crate", "coin-heaven", "empty"], ANY_CASE] = Field(
        "classic", description="Sets the crates and coins."
    )
    size: int = Field(17, ge=MIN_SIZE, le=MAX_SIZE, description="The board's side, walls included; odd, 7 to 63.")
    num_agents: int = Field(MAX_AGENTS, ge=1, le=MAX_AGENTS, description="1 to 4.")
    crate_density: float | None = Field(
        None, ge=0, le=1, description="The chance of a crate on a cell, in place of the scenario's."
    )
    coins: int | None = Field(
        None,
        ge=0,
        le=MAX_SIZE**2,
        description="The number of coins, in place of the scenario's. A cell holds at most one.",
    )
    max_steps: int = Field(ROUND_STEPS, ge=1, le=10**6, description="The round terminates here.")
    teams: Teams = Field((), max_length=MAX_AGENTS, description="The seats of each team, such as `[[0, 1], [2, 3]]`.")

    @model_validator(mode="after")
    def _size_is_odd(self) -> Self:
        if self.size % 2 == 0:
            raise InputError(f"size is {self.size}; it must be odd, for the walls to line up")
        return self

    @model_validator(mode="after")
    def _teams_fit(self) -> Self:
        team_of_seat(self.teams, self.num_agents)
        return self

    @property
    def stock(self) -> tuple[int, int]:
        """The chance of a crate, out of 2**DENSITY_BITS, and the number of coins."""
        usual = SCENARIOS[self.scenario]
        density = usual.crate_density if self.crate_density is None else self.crate_density
        return round(density * 2**DENSITY_BITS), usual.coins if self.coins is None else self.coins


def empty_board(rules: Rules) -> States:
    """An array of one game with these rules, whose agents are alive and armed but not yet placed."""
    games = blank_game(rules.size, rules.num_agents, rules.max_steps)
    games["crate_chance"], games["opening_coins"] = rules.stock
    games["mates"] = mates_by_seat(rules.teams, MAX_AGENTS)
    return games
