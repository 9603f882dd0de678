"""What a user may choose about solving a game."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer, field_validator

from games.options import ANY_CASE, Options
from multiagent_envs.learning.network_options import Widths
from restricted.delegates import name_of

USUAL_ITERATIONS = {"cfr+": 1000, "psro": 100, "xdo": 30, "nxdo": 20}  # with trained responses, PSRO takes NXDO's


class Limits(Options):
    """A run stops at the first limit that it reaches. The limits may change when it is resumed."""

    iterations: int | None = Field(
        None,
        ge=1,
        le=10**12,
        description="Iterations in all. With no limit given: 1,000 for CFR+, 100 for exact PSRO, 30 for XDO, else 20.",
    )
    minutes: float | None = Field(None, gt=0, description="No iteration starts after this.")
    target: float | None = Field(None, gt=0, description="The run stops below this exploitability.")


class ResponseSettings(Options):
    """The settings of the solvers that train their best responses."""

    seed: int = Field(0, ge=0, lt=2**31, description="Seeds the games and the networks.")
    response_steps: int = Field(600_000, ge=1000, le=10**12, description="Agent steps for each best response.")
    warm_start: bool = Field(False, description="Whether a response starts from the last one's weights, or afresh.")
    hidden: Widths = Field(
        (64, 64), min_length=1, max_length=16, description="The widths of every network's hidden layers."
    )
    members: list[Any] = Field(
        [], max_length=100, description="The first population. By default it is one response to `random`."
    )
    payoff: Annotated[Literal["auto", "score", "win"], ANY_CASE] = Field(
        "auto",
        description="Half the lead in score, or 1 for a win and -1 for a loss. `auto` picks `win` only in duels.",
    )
    payoff_games: int = Field(
        1000, ge=2, le=10**7, description="Games for each sampled payoff. The reported figures use four times as many."
    )

    @field_validator("hidden", "members", mode="before")
    @classmethod
    def _allow_one_item(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]

    @field_serializer("members", when_used="json")
    def _names(self, members: list[Any]) -> list[str]:
        return [*map(name_of, members)]


class MetaSettings(Options):
    """The settings that only NXDO has."""

    meta: Annotated[Literal["auto", "cfr+", "nfsp"], ANY_CASE] = Field(
        "auto", description="What solves the restricted game. `auto` is CFR+ if the tree fits."
    )
    scattered: int = Field(16, ge=0, le=1000, description="For continuous actions: random members to start with.")
    nfsp_steps: int = Field(
        3_000_000, ge=1000, le=10**12, description="With `nfsp`: agent steps for each restricted game."
    )

    def uses_cfr(self, has_tree: bool) -> bool:
        return self.meta == "cfr+" or (self.meta == "auto" and has_tree)


class NXDOSettings(MetaSettings, ResponseSettings):
    pass
