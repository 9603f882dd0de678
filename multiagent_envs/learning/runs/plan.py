"""What a run will do, checked in full before anything starts."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import Field, field_validator

from games.errors import InputError
from games.options import ANY_CASE, Options
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.global_state import global_state
from multiagent_envs.core.registry import Entry, lookup
from multiagent_envs.learning.settings import (
    LEAGUE,
    SELF,
    PlayerName,
    PolicySettings,
    PPOSettings,
    require_fit,
    require_seatable,
)

if TYPE_CHECKING:
    from multiagent_envs.learning.policy import Policy

Callback = Callable[[dict[str, float]], object]
_STOCK_SETTINGS = {*PolicySettings.model_fields, "gamma", "lr", "runners", "learners", "gpu"}
_BATCHED_ONLY = PPOSettings.model_fields.keys() - _STOCK_SETTINGS | {"league", "snapshot_every"}
# A GPU needs many games to keep its threads busy, and a wider network costs it little.
_ON_A_GPU = {"num_games": 1 << 14, "batch_size": 1 << 19, "minibatch_size": 1 << 15, "hidden": [256, 256]}


class RunSettings(Options):
    algo: Annotated[Literal["ppo", "appo", "impala", "dqn"], ANY_CASE] = Field(
        "ppo", description="The algorithm. All but `ppo` are stock RLlib's."
    )
    minutes: float = Field(3, gt=0, le=10**6, description="How long to train, not counting start-up.")
    steps: int | None = Field(None, ge=1, description="Train for this many agent steps instead.")
    seed: int | None = Field(None, ge=0, lt=2**31, description="Seeds the games and the network.")
    checkpoint_seconds: float = Field(30, gt=0, description="The time between saves.")
    init: PlayerName | None = Field(
        None, description="A run folder, a policy file or `baseline` to start from, with its network and observation."
    )
    evaluation_games: int | None = Field(
        None, ge=1, le=10**6, description="Games against each bot for a point of the curve. By default, 24 to 200."
    )
    evaluation_every: int | None = Field(
        None, ge=1, description="Agent steps between the points of the curve. By default, they go by the clock."
    )
    curriculum: list[dict[str, Any]] = Field(
        [], max_length=1000, description="Changes of options or `opponents`, each for an equal share of the run."
    )
    league: list[PlayerName] = Field(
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
    """One stage of a curriculum. It holds every change so far, so that a restarted runner can take up any stage."""

    options: dict[str, Any]
    opponents: dict[str, float]


class Plan:
    """The checked options, settings and stages of a run.

    `values` override the game's training defaults. A resumed run's `values` are complete, so it takes no defaults.
    """

    def __init__(self, name: str, values: Mapping[str, Any], is_resumed: bool = False) -> None:
        self.entry = lookup(name)
        options_type = self.entry.batch_type.options_type
        given, self._initial_policy = values, None
        if not is_resumed and (player := RunSettings.parse({"init": values.get("init")}).init):
            from multiagent_envs.learning.runs import init  # it imports torch

            self._initial_policy = init.load_initial_policy(self.entry, player, {**self.entry.training, **values})
            values = {**init.settings_of(self._initial_policy), **values}
        # A run that stock PPO began, as 0.1.0 did for an lstm, has none of the batched PPO's settings.
        self.is_batched = "num_games" in values if is_resumed else _is_batched({**self.entry.training, **values})
        defaults = {} if is_resumed else _defaults_beside(values, _usual(self.entry, values), self.is_batched)
        self.run, rest = RunSettings.take_from({**defaults, **values}, PPOSettings, options_type)
        self.ppo, options = PPOSettings.take_from(rest, options_type)
        self._options = self.entry.parse_options(options)
        self.stages = _stages(self.run.curriculum, self.ppo.opponents)
        self.first_options = options | self.stages[0].options
        batch = self.entry.make_batch(self.ppo.num_games if self.is_batched else 1, **self.first_options)
        if self._initial_policy:
            init.require_match(self._initial_policy, str(self.run.init), self.ppo, batch)
        require_fit(self.run.algo, self.ppo, batch, self.is_batched)
        self._check_opponents(batch, given)
        if not is_resumed:
            self._refuse_unused(batch, given)
        self._try_stages(batch)
        self.final_options, self.saved_options = batch.options, batch.options.saved()
        self.agents_a_game = sum(
            len(step.decisions) for step in self.entry.make_batch(1, **self.first_options).reset().values()
        )
        self._require_room(batch)

    @property
    def opponents(self) -> set[str]:
        """The opponents of all stages, other than the learner itself."""
        return {name for stage in self.stages for name in stage.opponents} - {SELF}

    def initial_policy(self) -> "Policy":
        """The policy that `init` names. A resumed run reads it only if the run has no checkpoint yet."""
        from multiagent_envs.learning.runs.init import load_initial_policy

        values = self._options.given() | self.ppo.given()
        return self._initial_policy or load_initial_policy(self.entry, str(self.run.init), values)

    def _check_opponents(self, batch: Batch[Any], values: Mapping[str, Any]) -> None:
        batched_only = sorted(_BATCHED_ONLY & values.keys()) or (["opponents"] if self.opponents else [])
        if batched_only and not self.is_batched:
            raise InputError(
                f"{batched_only[0]} is a setting of the batched PPO alone; for a stock algorithm, use rllib_config"
            )
        if self.run.league and LEAGUE not in self.opponents:
            raise InputError(f"the league has players, but opponents gives {LEAGUE!r} no weight")
        if LEAGUE in self.opponents and (batch.num_seats < 2 or batch.seats_are_roles):
            raise InputError(f"a league needs seats that compete, and {self.entry.name} has none")

    def _refuse_unused(self, batch: Batch[Any], values: Mapping[str, Any]) -> None:
        """Refuse a setting that the user changed and that this run would ignore."""
        unused = {
            "channels": self.ppo.network != "conv" and "only network=conv has convolutions",
            "squash": callable(self.ppo.network) and "a network of your own takes the observation as it is",
            "snapshot_every": LEAGUE not in self.opponents and f"opponents gives {LEAGUE!r} no weight",
            "opponents": batch.num_seats < 2 and "these games have only one seat",
        }
        changed = self.run.model_dump(exclude_defaults=True) | self.ppo.model_dump(exclude_defaults=True)
        for name, reason in unused.items():
            if reason and name in values and name in changed:
                raise InputError(f"{name} would have no effect, because {reason}; leave it out")

    def _try_stages(self, batch: Batch[Any]) -> None:
        """Take the batch through the curriculum, and seat each stage's opponents under that stage's options.

        A game takes up a stage's options and its opponents together, when its next episode starts.
        """
        for number, stage in enumerate(self.stages, 1):
            league = self.run.league if LEAGUE in stage.opponents else []
            try:
                batch.reconfigure(**stage.options)
                if self.ppo.critic == "global":
                    global_state(batch)
                if stage not in self.stages[: number - 1]:
                    require_seatable([*(name for name in stage.opponents if name != LEAGUE), *league], batch)
            except InputError as error:
                place = f"in stage {number} of the curriculum, " if len(self.stages) > 1 else ""
                raise InputError(f"{place}{error}") from None

    def _require_room(self, batch: Batch[Any]) -> None:
        from multiagent_envs.learning import limits  # it imports torch, so it comes after the other checks

        limits.require_small_networks(self.ppo, batch)
        if self.is_batched:
            limits.require_small_updates(self.ppo, batch)
            limits.require_device(self.ppo, batch, [*(self.opponents - {LEAGUE}), *self.run.league])

    def share_done(self, seconds: float, steps: int) -> float:
        return min(1.0, steps / self.run.steps if self.run.steps else seconds / (60 * self.run.minutes))

    def stage_at(self, share_done: float) -> Stage:
        return self.stages[min(int(share_done * len(self.stages)), len(self.stages) - 1)]

    def describe(self) -> dict[str, Any]:
        settings = self.run.model_dump(mode="json") | self.ppo.model_dump(mode="json")
        unused = set() if self.is_batched else _BATCHED_ONLY | {"lr"} - self.ppo.model_fields_set
        settings = {name: value for name, value in settings.items() if name not in unused}
        return {"env": self.entry.name, "options": self._options.model_dump(mode="json"), "settings": settings}


def checked_callbacks(callbacks: Any) -> list[Callback]:
    is_list = isinstance(callbacks, list | tuple)
    if not (is_list and all(callable(each) and not isinstance(each, type) for each in callbacks)):
        raise InputError(f"callbacks should be a list of functions that take a dict of metrics, but is {callbacks!r}")
    return list(callbacks)


def _is_batched(values: Mapping[str, Any]) -> bool:
    return RunSettings.parse({"algo": values.get("algo", "ppo")}).algo == "ppo"


def _stages(curriculum: list[dict[str, Any]], opponents: dict[str, float]) -> list[Stage]:
    stages, options = [], dict[str, Any]()
    for changes in curriculum or [{}]:
        options = options | {key: value for key, value in changes.items() if key != "opponents"}
        opponents = PPOSettings.parse({"opponents": changes.get("opponents", opponents)}).opponents
        stages.append(Stage(options, opponents))
    return stages


def _usual(entry: Entry, values: Mapping[str, Any]) -> dict[str, Any]:
    """The game's training defaults for these values. A window, a convolution or a user's module needs an image."""
    needs_image = "window" in values or str(values.get("network", "mlp")).lower() not in ("mlp", "lstm")
    for_image = entry.image_training if needs_image and "observation" not in values else {}
    return {**entry.training, **for_image, **(_ON_A_GPU if str(values.get("device")).lower() == "cuda" else {})}


def _defaults_beside(values: Mapping[str, Any], defaults: Mapping[str, Any], is_batched: bool) -> dict[str, Any]:
    """The game's training defaults, without those that would overrule the user's `values` or do not apply."""
    unwanted = set(values) if is_batched else {*values, *_BATCHED_ONLY, "lr"}
    unwanted |= {overruling for given, overruling in (("opponents", "league"), ("minutes", "steps")) if given in values}
    stages = [
        {key: value for key, value in stage.items() if key not in unwanted} for stage in defaults.get("curriculum", [])
    ]
    return {key: value for key, value in defaults.items() if key not in unwanted} | {"curriculum": stages}
