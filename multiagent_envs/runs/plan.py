"""What a run will do, checked in full before anything starts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from games.options import Options
from multiagent_envs.entrants import make_player
from multiagent_envs.learning.settings import SELF, PPOSettings
from multiagent_envs.registry import lookup


class RunSettings(Options):
    minutes: float = Field(3, gt=0, le=10**6, description="How long to train, not counting start-up.")
    steps: int | None = Field(None, ge=1, description="Train for this many agent steps instead.")
    seed: int | None = Field(None, ge=0, lt=2**31, description="Seeds the games and the network.")
    checkpoint_seconds: float = Field(30, gt=0, description="The time between saves.")
    evaluation_games: int = Field(200, ge=1, le=10**6, description="Games behind each point of the learning curve.")
    curriculum: list[dict[str, Any]] = Field(
        [], max_length=1000, description="Changes of options or `opponents`, each for an equal share of the run."
    )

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
    def __init__(self, name: str, values: Mapping[str, Any]) -> None:
        self.entry = lookup(name)
        options_type = self.entry.batch_type.options_type
        values = {**_defaults_beside(values, self.entry.training), **values}
        self.run, rest = RunSettings.take_from(values, PPOSettings, options_type)
        self.ppo, options = PPOSettings.take_from(rest, options_type)
        self.stages: list[Stage] = []
        stage = Stage({}, self.ppo.opponents)
        for changes in self.run.curriculum or [{}]:
            rules = {key: value for key, value in changes.items() if key != "opponents"}
            opponents = PPOSettings.parse({"opponents": changes.get("opponents", stage.opponents)}).opponents
            self.stages.append(stage := Stage(stage.options | rules, opponents))
        self.first_options = options | self.stages[0].options
        batch = self.entry.make_batch(self.ppo.num_games, **self.first_options)
        for stage in self.stages:
            batch.reconfigure(**stage.options)
        for opponent in {name for stage in self.stages for name in stage.opponents} - {SELF}:
            make_player(opponent, batch)
        self.final_options, self.saved_options = batch.options, batch.options.saved()

    def share_done(self, seconds: float, steps: int) -> float:
        return min(1.0, steps / self.run.steps if self.run.steps else seconds / (60 * self.run.minutes))

    def stage_at(self, share_done: float) -> Stage:
        return self.stages[min(int(share_done * len(self.stages)), len(self.stages) - 1)]

    def describe(self) -> dict[str, Any]:
        settings = self.run.model_dump(mode="json") | self.ppo.model_dump(mode="json")
        return {"env": self.entry.name, "options": self.final_options.model_dump(mode="json"), "settings": settings}


def _defaults_beside(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A game's own curriculum must not overrule what the user has set."""
    stages = [
        {key: value for key, value in stage.items() if key not in values} for stage in defaults.get("curriculum", [])
    ]
    return {**defaults, "curriculum": stages}
