"""`kuhn-v0`, `leduc-v0`, `oshi-zumo-v0` and `loss-game-v0`."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray
from pydantic import Field, model_validator

from games.compiler.driver import Job
from games.drawing.description import Picture
from games.drawing.palette import printable
from games.errors import InputError, known
from games.ledger import ACTING
from games.options import ANY_CASE
from games.zero_sum import kuhn, leduc, loss_game, oshi_zumo
from games.zero_sum.picture import as_seen_by, describe
from games.zero_sum.state import BOTH
from games.zero_sum.stepping import KUHN, LEDUC, LOSS_GAME, OSHI_ZUMO, Functions
from multiagent_envs.core.batch import BatchSettings, EnvOptions
from multiagent_envs.core.compiled import CompiledBatch
from multiagent_envs.core.global_state import GlobalState
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.rows import Arrays, Games
from multiagent_envs.envs.compiled_bot import CompiledBot
from multiagent_envs.players.protocol import Player
from multiagent_envs.players.sampling import RandomPlayer

ROLE = "player"
OSHI_ZUMO_PRESETS = {"small": (4, 1, 6), "medium": (25, 3, 50), "large": (50, 3, 100)}


class ZeroSumOptions(EnvOptions):
    on_illegal: Annotated[Literal["forfeit", "raise"], ANY_CASE] = Field(
        "forfeit", description="A masked action loses at the worst payoff, or is an error."
    )


class ZeroSum(CompiledBatch[Any]):
    """`root` is the record that every game starts as, and `choices` the number of actions without their clones."""

    rules: Any  # the game's module
    functions: Functions
    _weight, worst = 1 / 8, 1.0
    action_names: Sequence[str] = ()
    depth = 16  # of the tree, at most

    def __init__(
        self, options: Any, settings: BatchSettings, root: NDArray[Any], seen: Any, actions: Any, choices: int
    ) -> None:
        observe, args = (self.functions.observe_with_mask, (choices,)) if choices else (self.rules.observe, ())
        observer = Observer("information state", seen, observe, args)
        role: Any = {"infos": {"illegal": np.bool_}, "action_names": self.action_names}
        super().__init__(
            options, settings, self.functions.rules, root, observer, actions, 2, ROLE, (self.worst,), **role
        )
        self.root, self.choices, self.takes_turns = root, choices, bool(root["to_act"][0] != BOTH)
        self._refuses_illegal = getattr(options, "on_illegal", None) == "raise"

    def _check(self, actions: Any, games: Games) -> dict[str, Arrays]:
        checked = super()._check(actions, games)
        if self._refuses_illegal and checked:
            rows: Any = self._view.observe_slots(ROLE, *self.core.gather(ROLE, ACTING, games))
            for row in (~rows.action_mask[np.arange(len(rows)), checked[ROLE]]).nonzero()[0][:1]:
                chosen = f"{checked[ROLE][row]}" + f" in game {rows.game[row]}" * (self.num_games > 1)
                raise InputError(f"{ROLE}_{rows.seat[row]} chose {chosen}, which its mask does not allow")
        return checked

    def _host_only(self) -> str | None:
        return "the check on_illegal='raise'" if self._refuses_illegal else super()._host_only()

    def _global_state(self) -> GlobalState:
        """The two players' information states together tell all."""
        observer, slots = self._view.observers[ROLE], np.arange(2 * self.num_games)
        space: Any = batch_space(observer.space, 2)
        return GlobalState(space, lambda: self.core.observe(observer, ROLE, slots)[0].reshape(-1, *space.shape))

    def _draw(self, game: int, mode: str, names: Sequence[str] | None, seat: int | None) -> Any:
        return self.draw_snapshot(as_seen_by(self.snapshot(game), seat), mode, names)

    def snapshot(self, game: int) -> dict[str, Any]:
        record = self.games[game]
        title, notes = self.rules.lines_of(record)
        gains = [float(record["payoff"]) + 0.0, 0.0 - float(record["payoff"])]
        for player, gain in enumerate(gains):
            notes[player] += f", {gain:+.3g}" if record["over"] or gain else ""
        return {
            "title": title,
            "notes": notes,
            "table": self.rules.table_of(record),
            "scores": gains,
            "causes": ["forfeit" if record["illegal"] >> player & 1 else None for player in range(2)],
        }

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        from games.drawing.canvas import paint_picture

        if mode != "ansi" and (picture := describe(snapshot, names)):
            return paint_picture(picture)
        seats = zip(names or ("player_0", "player_1"), snapshot["notes"], snapshot["causes"], strict=True)
        lines = [snapshot["title"], *(f"{name}: {note}{', forfeits' * bool(cause)}" for name, note, cause in seats)]
        return super().draw_snapshot({"text": "\n".join(printable(str(line)) for line in lines)}, mode, names)

    @classmethod
    def describe_snapshot(
        cls, snapshot: Mapping[str, Any], names: Sequence[str] | None, seat: int | None = None
    ) -> Picture | None:
        return describe(as_seen_by(snapshot, seat), names)


def random_bot(batch: ZeroSum, seed: int | None) -> Player:
    """Makes a random player that works out the legal actions itself, so that its rows need not be observed."""
    if not batch.choices:
        return RandomPlayer(batch, seed)
    clones = batch.roles[ROLE].mask_size // batch.choices
    return CompiledBot(Job(batch.functions.play_at_random, (batch.choices, clones)), batch, seed)


def _shares(size: int) -> spaces.Box:
    return spaces.Box(0, 1, (size,), np.float32)


class Kuhn(ZeroSum):
    options_type, rules, functions = ZeroSumOptions, kuhn, KUHN
    action_names = ("pass", "bet")

    def __init__(self, options: ZeroSumOptions, settings: BatchSettings) -> None:
        super().__init__(
            options, settings, np.zeros(1, kuhn.RECORD), _shares(kuhn.OBSERVATION_SIZE), spaces.Discrete(2), 2
        )

    def name_state(self, obs: Arrays) -> str:
        return kuhn.name_of(obs)


class LeducOptions(ZeroSumOptions):
    clones: int = Field(1, ge=1, le=1000, description="How many times each action is repeated.")


class Leduc(ZeroSum):
    options_type, rules, functions, worst = LeducOptions, leduc, LEDUC, float(leduc.WORST)
    action_names = ("fold", "call", "raise")

    def __init__(self, options: LeducOptions, settings: BatchSettings) -> None:
        actions: Any = spaces.Discrete(3 * options.clones)
        super().__init__(options, settings, np.zeros(1, leduc.RECORD), _shares(leduc.OBSERVATION_SIZE), actions, 3)

    def name_state(self, obs: Arrays) -> str:
        return leduc.name_of(obs)


class OshiZumoOptions(ZeroSumOptions):
    preset: Annotated[Literal["small", "medium", "large"], ANY_CASE] = Field(
        "small", description="Sets the next three, if you leave them out: 4, 1, 6; 25, 3, 50; or 50, 3, 100."
    )
    coins: int = Field(4, ge=1, le=oshi_zumo.MAX_COINS, description="Each player's, at the start.")
    size: int = Field(1, ge=0, le=1000, description="Cells on each side of the centre.")
    horizon: int = Field(6, ge=1, le=oshi_zumo.MAX_HORIZON, description="Rounds, at most.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or "preset" not in values:
            return values
        numbers = OSHI_ZUMO_PRESETS[known("preset", values["preset"], OSHI_ZUMO_PRESETS)]
        return {**dict(zip(("coins", "size", "horizon"), numbers, strict=True)), **values}


class OshiZumo(ZeroSum):
    options_type, rules, functions = OshiZumoOptions, oshi_zumo, OSHI_ZUMO

    def __init__(self, options: OshiZumoOptions, settings: BatchSettings) -> None:
        root, bids = np.zeros(1, oshi_zumo.record_for(options.horizon)), options.coins + 1
        root["coins"], root["size"], root["horizon"] = options.coins, options.size, options.horizon
        root["purse"], root["to_act"], self.depth = options.coins, BOTH, 2 * options.horizon + 1
        super().__init__(
            options, settings, root, _shares(oshi_zumo.observation_size(options.horizon)), spaces.Discrete(bids), bids
        )

    def name_state(self, obs: Arrays) -> str:
        return oshi_zumo.name_of(obs, self.options.coins)


class LossGameOptions(EnvOptions):
    dimensions: Literal[2, 16] = Field(2, description="2 or 16.")


class LossGame(ZeroSum):
    options_type, rules, functions = LossGameOptions, loss_game, LOSS_GAME

    def __init__(self, options: LossGameOptions, settings: BatchSettings) -> None:
        root, count = np.zeros(1, loss_game.RECORD), options.dimensions
        root["dimensions"], root["to_act"] = count, BOTH
        actions = spaces.Box(-loss_game.LONGEST_SHIFT, loss_game.LONGEST_SHIFT, (count,))
        if count == 2:
            actions = spaces.Box(np.zeros(2, np.float32), np.array([2 * math.pi, loss_game.LONGEST_STEP], np.float32))
        reach = 2 * loss_game.MOVES * float(actions.high[-1]) + 1e-3
        low, high = np.array([(0, 1)] * 3 + [(-2, 2)] + [(-reach, reach)] * count, np.float32).T
        super().__init__(options, settings, root, spaces.Box(low, high), actions, 0)
