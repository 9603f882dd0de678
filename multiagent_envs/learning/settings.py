"""PPO's settings, with defaults for a laptop."""

import os
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from games.errors import InputError
from games.options import ANY_CASE
from multiagent_envs.core.batch import Batch
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.players.loading import make_player

SELF, LEAGUE = "self", "league"  # among the opponents
ALGORITHMS = ("ppo", "appo", "impala", "dqn")
PlayerName = Annotated[str, BeforeValidator(lambda name: os.fspath(name) if isinstance(name, os.PathLike) else name)]


class PolicySettings(NetworkOptions):
    policies: Annotated[Literal["shared", "per-seat"], ANY_CASE] = Field(
        "shared", description="One policy a role, or one a role and seat."
    )


class PPOSettings(PolicySettings):
    num_games: int = Field(256, ge=1, le=1 << 20, description="Games that each runner plays at once.")
    batch_size: int = Field(16_384, ge=2, le=1 << 22, description="Agent steps sampled for each update.")
    minibatch_size: int = Field(1024, ge=2, description="Agent steps in each gradient step, at most.")
    epochs: int = Field(1, ge=1, le=1000, description="Passes over each batch.")
    lr: float = Field(1e-3, gt=0, le=1, description="The learning rate.")
    optimizer: Annotated[Literal["adam", "muon"], ANY_CASE] = Field(
        "adam", description="`muon` trains the hidden layers' matrices by Muon, and the rest by Adam."
    )
    critic: Annotated[Literal["local", "global"], ANY_CASE] = Field(
        "local", description="`global` gives the value function the game's global state too, as in MAPPO."
    )
    gamma: float = Field(0.99, ge=0, le=1, description="The discount for each unit of game time.")
    gae_lambda: float = Field(0.9, ge=0, le=1, description="GAE's decay for each decision.")
    clip: float = Field(0.2, gt=0, description="PPO's limit on the probability ratio.")
    entropy: float = Field(0.01, ge=0, description="The weight of the entropy bonus.")
    value_weight: float = Field(0.5, ge=0, description="The weight of the value function's loss.")
    workers: int = Field(0, ge=0, le=4096, description="Processes that each play their own games and learn on them.")
    runners: int = Field(0, ge=0, le=4096, description="Remote runners. With 0, sampling is in the main process.")
    learners: int = Field(0, ge=0, le=64, description="Remote learners. With 0, learning is in the main process.")
    gpu: bool | None = Field(None, description="Whether to learn on a CUDA GPU. By default, if there is one.")
    device: Annotated[Literal["cpu", "cuda"], ANY_CASE] = Field(
        "cpu", description="Where the games run. `cuda` keeps the whole loop on the GPU."
    )
    opponents: dict[PlayerName, Annotated[float, Field(gt=0)]] = Field(
        {SELF: 1},
        max_length=100,
        description="Who plays against the learner, and how often: `{self: 3, territory: 1}`, or a list.",
    )

    @field_validator("opponents", mode="before")
    @classmethod
    def _weigh_alike(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str | os.PathLike) else value
        return {str(name): names.count(name) for name in names} if isinstance(names, list | tuple) else value


def require_seatable(opponents: Iterable[str], batch: Batch[Any]) -> None:
    """Refuse an opponent that is unknown, or that cannot play under the batch's present options."""
    for name in opponents:
        if name == SELF:
            continue
        try:
            make_player(name, batch)
        except InputError as error:
            raise InputError(f"opponent {name} cannot play: {error}") from None


def require_fit(algo: str, settings: PolicySettings, batch: Batch[Any], is_batched: bool) -> None:
    if settings.network == "lstm" and algo != "ppo":
        raise InputError(f"an lstm trains only by PPO, and not by {algo}")
    if settings.network == "lstm" and is_batched and getattr(settings, "learners", 0) > 1:
        raise InputError("an lstm trains on one learner at most; lower learners")
    if isinstance(settings, PPOSettings):
        _require_one_way_to_scale(settings)
    for role in batch.roles.values():
        if algo == "dqn" and not role.mask_size:
            raise InputError(f"DQN needs one discrete action, but role {role.name!r} acts in {role.action_space}")
        is_seated = role.max_agents == batch.num_seats or batch.seats_are_roles
        if settings.policies == "per-seat" and not (is_batched or is_seated):
            raise InputError(f"stock RLlib cannot tell the seat of a {role.name!r} agent; use the batched PPO")


def _require_one_way_to_scale(settings: PPOSettings) -> None:
    remote = "runners" if settings.runners else "learners" if settings.learners else None
    if remote and settings.workers:
        raise InputError(f"workers both sample and learn, so leave out {remote}")
    if remote and settings.device == "cuda":
        raise InputError(f"with device=cuda, use workers for several GPUs, and leave out {remote}")
    if settings.gpu is False and settings.device == "cuda":
        raise InputError("device=cuda learns on the GPU, so leave out gpu=false")
