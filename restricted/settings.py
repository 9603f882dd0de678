"""What a user may choose about solving a game."""

from typing import Annotated, Literal

from pydantic import Field

from games.options import ANY_CASE, Options
from multiagent_envs.learning.network_options import Widths

USUAL_ITERATIONS = {"cfr+": 1000, "psro": 100, "xdo": 30, "nxdo": 20}


class Limits(Options):
    """A run stops at the first limit that it reaches. The limits may change when it is resumed."""

    iterations: int | None = Field(
        None,
        ge=1,
        le=10**12,
        description="Iterations in all. With no limit given: 1,000 for CFR+, 100 for PSRO, 30 for XDO, 20 for NXDO.",
    )
    minutes: float | None = Field(None, gt=0, description="No iteration starts after this.")
    target: float | None = Field(None, gt=0, description="The run stops below this exploitability.")


class NXDOSettings(Options):
    seed: int = Field(0, ge=0, lt=2**31, description="Seeds the games and the networks.")
    response_steps: int = Field(600_000, ge=1000, le=10**12, description="Agent steps for each best response.")
    meta: Annotated[Literal["auto", "cfr+", "nfsp"], ANY_CASE] = Field(
        "auto", description="What solves the restricted game. `auto` is CFR+ if the tree fits."
    )
    scattered: int = Field(16, ge=0, le=1000, description="For continuous actions: random members to start with.")
    nfsp_steps: int = Field(
        3_000_000, ge=1000, le=10**12, description="With `nfsp`: agent steps for each restricted game."
    )
    hidden: Widths = Field(
        (64, 64), min_length=1, max_length=16, description="The widths of every network's hidden layers."
    )
