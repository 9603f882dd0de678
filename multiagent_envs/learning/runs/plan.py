"""What a run will do, checked in full before anything starts."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, field_validator

from games.errors import InputError
from games.options import ANY_CASE, Options
from multiagent_envs.core.registry import lookup
from multiagent_envs.learning.settings import LEAGUE, SELF, PolicySettings, PPOSettings, require_fit
from multiagent_envs.players.loading import make_player

_STOCK_SETTINGS = {*PolicySettings.model_fields, "gamma", "lr", "runners", "learners", "gpu"}
_BATCHED_ONLY = PPOSettings.model_fields.keys() - _STOCK_SETTINGS | {"league", "snapshot_every"}


class RunSettings(Options):
    algo: Annotated[Literal["ppo", "appo", "impala", "dqn"], ANY_CASE] = Field(
        "ppo", description="All but `ppo` are stock RLlib's."
    )
    minutes: float = Field(3, gt=0, le=10**6, description="How long to train, not counting start-up.")
    steps: int | None = Field(None, ge=1, description="Train for this many agent steps instead.")
    seed: int | None = Field(None, ge=0, lt=2**31, description="Seeds the games and the network.")
    checkpoint_seconds: float = Field(30, gt=0, description="The time between saves.")
    evaluation_games: int = Field(200, ge=1, le=10**6, description="Games behind each point of the learning curve.")
    curriculum: list[dict[str, Any]] = Field(
        [], max_length=1000, description="Changes of options or `opponents`, each for an equal share of the run."
    )
    league: list[str] = Field(
        [], max_length=100, description="Players in the league, beside the learner's past selves."
    )
    snapshot_every: int = Field(50, ge=1, description="Updates between the snapshots that join the league.")

    @field_validator("curriculum", mode="before")
    @classmethod
    def _number_means_board_size(cls, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        return [{"width": stage, "height": stage} if isinstance(stage, int) else stage for stage in value]


class Stage(NamedTuple):
    """It lists every change so far, so that a runner that restarts can take up any stage."""

    options: dict[str, Any]
    opponents: dict[str, float]


class Plan:
    """`values` that are complete take nothing from the game's defaults for training."""

    def __init__(self, name: str, values: Mapping[str, Any], is_complete: bool = False) -> None:
        self.entry = lookup(name)
        options_type = self.entry.batch_type.options_type
        self.is_batched = (
            str(values.get("algo", "ppo")).lower() == "ppo" and str(values.get("network")).lower() != "lstm"
        )
        if not is_complete:
            values = {**_defaults_beside(values, self.entry.training, self.is_batched), **values}
        self.run, rest = RunSettings.take_from(values, PPOSettings, options_type)
        self.ppo, options = PPOSettings.take_from(rest, options_type)
        self._options = self.entry.parse_options(options)
        self.stages: list[Stage] = []
        stage = Stage({}, self.ppo.opponents)
        for changes in self.run.curriculum or [{}]:
            rules = {key: value for key, value in changes.items() if key != "opponents"}
            opponents = PPOSettings.parse({"opponents": changes.get("opponents", stage.opponents)}).opponents
            self.stages.append(stage := Stage(stage.options | rules, opponents))
        self.first_options = options | self.stages[0].options
        batch = self.entry.make_batch(self.ppo.num_games if self.is_batched else 1, **self.first_options)
        for stage in self.stages:
            batch.reconfigure(**stage.options)
        require_fit(self.run.algo, self.ppo, batch, self.is_batched)
        self._check_opponents(batch, values)
        self.final_options, self.saved_options = batch.options, batch.options.saved()
        self.agents_a_game = sum(
            len(step.decisions) for step in self.entry.make_batch(1, **self.first_options).reset().values()
        )

    def _check_opponents(self, batch: Any, values: Mapping[str, Any]) -> None:
        opponents = {name for stage in self.stages for name in stage.opponents} - {SELF}
        for name in [*sorted(_BATCHED_ONLY & values.keys()), *["opponents"] * bool(opponents)] * (not self.is_batched):
            raise InputError(f"{name} is a setting of the batched PPO alone; for a stock algorithm, use rllib_config")
        if self.run.league and LEAGUE not in opponents:
            raise InputError(f"the league has players, but opponents gives {LEAGUE!r} no weight")
        if LEAGUE in opponents and (batch.num_seats < 2 or batch.seats_are_roles):
            raise InputError(f"a league needs seats that compete, and {self.entry.name} has none")
        for opponent in [*opponents - {LEAGUE}, *self.run.league]:
            make_player(opponent, batch)

    def share_done(self, seconds: float, steps: int) -> float:
        return min(1.0, steps / self.run.steps if self.run.steps else seconds / (60 * self.run.minutes))

    def stage_at(self, share_done: float) -> Stage:
        return self.stages[min(int(share_done * len(self.stages)), len(self.stages) - 1)]

    def describe(self) -> dict[str, Any]:
        settings = self.run.model_dump(mode="json") | self.ppo.model_dump(mode="json")
        unused = set() if self.is_batched else _BATCHED_ONLY | {"lr"} - self.ppo.model_fields_set
        settings = {name: value for name, value in settings.items() if name not in unused}
        return {"env": self.entry.name, "options": self._options.model_dump(mode="json"), "settings": settings}


def _defaults_beside(values: Mapping[str, Any], defaults: Mapping[str, Any], is_batched: bool) -> dict[str, Any]:
    """A game's own curriculum and league must not overrule what the user has set."""
    unwanted = {*values, *(() if is_batched else {*_BATCHED_ONLY, "lr"}), *["league"] * ("opponents" in values)}
    stages = [
        {key: value for key, value in stage.items() if key not in unwanted} for stage in defaults.get("curriculum", [])
    ]
    return {key: value for key, value in defaults.items() if key not in unwanted} | {"curriculum": stages}
