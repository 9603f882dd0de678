"""`kuhn-v0`, `leduc-v0`, `oshi-zumo-v0` and `loss-game-v0`."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pydantic import Field, model_validator

from games.compiler.compiling import Part
from games.drawing.palette import printable
from games.errors import InputError, known
from games.options import ANY_CASE
from games.zero_sum import kuhn, leduc, loss_game, oshi_zumo
from games.zero_sum.state import BOTH
from games.zero_sum.stepping import DECISIONS, ENDINGS, WAITING, kernels_for, list_rows
from multiagent_envs.core.allocating import blank_table
from multiagent_envs.core.batch import BatchSettings, EnvOptions, Step
from multiagent_envs.core.rows import Arrays, Role, Rows
from multiagent_envs.envs.compiled_bot import CompiledBot
from multiagent_envs.envs.lockstep import LockstepBatch
from multiagent_envs.players.protocol import Player
from multiagent_envs.players.sampling import RandomPlayer

ROLE = "player"
OSHI_ZUMO_PRESETS = {"small": (4, 1, 6), "medium": (25, 3, 50), "large": (50, 3, 100)}
_NO_MASKS = np.zeros((0, 0), bool)


class ZeroSumOptions(EnvOptions):
    on_illegal: Annotated[Literal["forfeit", "raise"], ANY_CASE] = Field(
        "forfeit", description="A masked action loses at the worst payoff, or is an error."
    )


class ZeroSum(LockstepBatch[Any]):
    """`root` is the record that every game starts as, and `choices` the number of actions without their clones."""

    rules: Any
    weight, worst = 1 / 8, 1.0
    action_names: Sequence[str] = ()
    depth = 16  # of the tree, at most

    def __init__(
        self, options: Any, settings: BatchSettings, root: NDArray[Any], seen: Any, actions: Any, choices: int
    ) -> None:
        role = Role(ROLE, seen, actions, 2, 2, {"illegal": np.bool_}, action_names=self.action_names)
        super().__init__(options, settings, role, root.dtype, opening_rows=2 if root["to_act"][0] == BOTH else 1)
        self.root, self.choices, self.takes_turns = root, choices, self._opening_rows == 1

    def _step(self, actions: dict[str, Arrays]) -> dict[str, Step]:
        if getattr(self.options, "on_illegal", None) == "raise":
            deciding: Any = self._deciding
            row = kernels_for(self.rules).first_illegal(self.games, self._chosen_games(), actions[ROLE])
            if row >= 0:
                game, player = deciding[ROLE][["game", "seat"]][row]
                where = f" in game {game}" * (self.num_games > 1)
                raise InputError(f"{ROLE}_{player} chose {actions[ROLE][row]}{where}, which its mask does not allow")
        return super()._step(actions)

    def _advance(self, part: Part, actions: Arrays) -> tuple[int, int]:
        restarts = self._opening_rows * self.settings.autoreset
        return kernels_for(self.rules).advance(
            self.games, part, actions, self.worst, restarts, self._finished, self._scores
        )

    def _restart(self, part: Part, which: NDArray[np.bool_]) -> None:
        kernels_for(self.rules).restart(self.games, part, which, self.root)

    def waiting(self, role: str) -> Rows:
        waiters = (self.games["has_acted"] & ~self.games["to_act"]) * ~self.games["over"]
        table = blank_table(self._role.row_type, int(np.bitwise_count(waiters).sum()))
        list_rows(self.games, self._everything, WAITING, self._finished, table)
        return self.drawn(Rows(self._role, table, None, None))

    def _list(self, part: Part, endings: bool, table: NDArray[Any]) -> None:
        list_rows(self.games, part, ENDINGS if endings else DECISIONS, self._finished, table)

    def _observe(self, rows: Rows) -> None:
        masks = _NO_MASKS if rows.action_mask is None else rows.action_mask
        kernels_for(self.rules).observe_rows(self.games, rows.table, rows.obs, masks, self.choices)

    def render_for(self, seat: int, names: Sequence[str]) -> NDArray[np.uint8]:
        snapshot = self.snapshot(0)
        if self.takes_turns and not self.games["over"][0]:
            snapshot["notes"][1 - seat] = "?" + snapshot["notes"][1 - seat].lstrip("JQKsh")
        return self.draw_snapshot(snapshot, "rgb_array", names)

    def snapshot(self, game: int) -> dict[str, Any]:
        record = self.games[game]
        title, notes = self.rules.lines_of(record)
        gains = [float(record["payoff"]) + 0.0, 0.0 - float(record["payoff"])]
        for player, gain in enumerate(gains):
            notes[player] += f", {gain:+.3g}" if record["over"] or gain else ""
        return {
            "title": title,
            "notes": notes,
            "scores": gains,
            "causes": ["forfeit" if record["illegal"] >> player & 1 else None for player in range(2)],
        }

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        seats = zip(names or ("player_0", "player_1"), snapshot["notes"], snapshot["causes"], strict=True)
        lines = [snapshot["title"], *(f"{name}: {note}{', forfeits' * bool(cause)}" for name, note, cause in seats)]
        return super().draw_snapshot({"text": "\n".join(printable(str(line)) for line in lines)}, mode, names)


def random_bot(batch: ZeroSum, seed: int | None) -> Player:
    """It needs no masks."""
    if not batch.choices:
        return RandomPlayer(batch, seed)
    clones = batch.roles[ROLE].mask_size // batch.choices
    return CompiledBot(partial(kernels_for(batch.rules).play_at_random, batch.choices, clones), batch, seed)


def _shares(size: int) -> spaces.Box:
    return spaces.Box(0, 1, (size,), np.float32)


class Kuhn(ZeroSum):
    options_type, rules = ZeroSumOptions, kuhn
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
    options_type, rules, worst = LeducOptions, leduc, float(leduc.WORST)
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
    options_type, rules = OshiZumoOptions, oshi_zumo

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
    options_type, rules = LossGameOptions, loss_game

    def __init__(self, options: LossGameOptions, settings: BatchSettings) -> None:
        root, count = np.zeros(1, loss_game.RECORD), options.dimensions
        root["dimensions"], root["to_act"] = count, BOTH
        actions = spaces.Box(-loss_game.LONGEST_SHIFT, loss_game.LONGEST_SHIFT, (count,))
        if count == 2:
            actions = spaces.Box(np.zeros(2, np.float32), np.array([2 * math.pi, loss_game.LONGEST_STEP], np.float32))
        reach = 2 * loss_game.MOVES * float(actions.high[-1]) + 1e-3
        low, high = np.array([(0, 1)] * 3 + [(-2, 2)] + [(-reach, reach)] * count, np.float32).T
        super().__init__(options, settings, root, spaces.Box(low, high), actions, 0)
