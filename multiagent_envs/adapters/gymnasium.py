"""One seat against given players, as a Gymnasium `Env` or `VectorEnv`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from games.errors import InputError
from multiagent_envs.adapters.by_id import infos_of
from multiagent_envs.adapters.opening import METADATA, open_batch, show, spread_seed
from multiagent_envs.adapters.planes import with_planes
from multiagent_envs.adapters.single_agent import Games, Solo
from multiagent_envs.core.actions import check_actions, check_games, stack_actions
from multiagent_envs.core.batch import Batch, BatchSettings
from multiagent_envs.core.rows import Arrays, Rows, concatenate, take


class SingleEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium `Env` in which you play one agent, and `opponents` play the other seats.

    `name` is a game's name or a batch of one game, and `options` are the game's. `seat` and `role` pick your agent. The
    action mask is in the info, and at `action_masks()`.
    """

    metadata = {**METADATA}

    def __init__(
        self,
        name: str | Batch[Any],
        opponents: Any = "random",
        seat: int = 0,
        role: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._solo = solo = Solo(open_batch(name, 1, render_mode, options), opponents, seat, role)
        self.render_mode, self._first_seed = render_mode, options.get("seed")
        self.observation_space, self.action_space = with_planes(solo.role.observation_space), solo.role.action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        super().reset(seed=seed)
        self._solo.reset(seed, np.ones(1, bool))
        obs, *_, info = self._results()
        return obs, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        solo, role = self._solo, self._solo.role
        if solo.has_ended.item():
            raise InputError("the episode is over, or has not begun; call reset()")
        actions = stack_actions(role, [role.agent_id(solo.rows.agent.item())], [action])
        solo.advance(check_actions(role, solo.rows.table, actions))
        return self._results()

    def action_masks(self) -> NDArray[np.bool_]:
        return self._solo.masks()[0]

    def render(self) -> Any:
        return show(self._solo.batch, self.render_mode) if self.render_mode else None

    def _results(self) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        rows = self._solo.rows.copy()
        (info,), is_cut = infos_of(rows), rows.truncated.item()
        if rows.action_mask is not None:
            info["action_mask"] = rows.action_mask[0].view(np.int8)
        return take(rows.obs, 0), rows.reward.item(), self._solo.has_ended.item() and not is_cut, is_cut, info


class BatchedEnv(VectorEnv[Any, Any, Any]):
    """A Gymnasium `VectorEnv` of `num_envs` games, each as `make_single` makes it.

    The step after a game's end ignores that game's action, and starts its next episode. All the games are one batch,
    unless each has its own seed or the game cannot step only some of a batch. Then each gets a batch, which is slower.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        name: str | Batch[Any],
        num_envs: int | None = None,
        opponents: Any = "random",
        seat: int = 0,
        role: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        given = name.num_games if isinstance(name, Batch) else 1
        self.num_envs = BatchSettings.parse({"num_games": given if num_envs is None else num_envs}).num_games
        self._name, self._options, self._seating = name, options, (opponents, seat, role)
        self.render_mode, self._first_seed = render_mode, options.get("seed")
        self._solos = self._together = [Solo(open_batch(name, self.num_envs, render_mode, options), *self._seating)]
        if not self._solos[0].batch.supports_partial_step:
            self._solos = self._together = self._apart("can only move all its games at once")
        self._role = self._solos[0].role
        self.single_observation_space, self.single_action_space = self._role.observation_space, self._role.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Arrays, dict[str, Any]]:
        """`seed` may be a list with an entry for each game, and `options["reset_mask"]` picks the games to reset."""
        games = check_games((options or {}).get("reset_mask", [True] * self.num_envs), self.num_envs, "reset_mask")
        if not games.all():
            self._solos[0].require_start()
        seeds = self._arrange(self._first_seed if seed is None else seed, games)
        self._first_seed = None
        for solo, own_seed, own_games in zip(self._solos, seeds, games.reshape(len(seeds), -1), strict=True):
            if own_games.any():
                solo.reset(own_seed, own_games)
        obs, *_, infos = self._results(games)
        return obs, infos

    def step(self, actions: Any) -> tuple[Arrays, NDArray[Any], Games, Games, dict[str, Any]]:
        self._solos[0].require_start()
        checked = check_actions(self._role, concatenate([solo.rows.table for solo in self._solos]), actions)
        for index, solo in enumerate(self._solos):
            solo.advance(take(checked, slice(index, index + solo.batch.num_games)))
        return self._results(np.ones(self.num_envs, bool))

    def action_masks(self) -> NDArray[np.bool_]:
        return concatenate([solo.masks() for solo in self._solos])

    def render(self) -> Any:
        games = [(solo.batch, game) for solo in self._solos for game in range(solo.batch.num_games)]
        return tuple(show(batch, self.render_mode, game) for batch, game in games)

    def _apart(self, reason: str) -> list[Solo]:
        """Returns a batch for each game."""
        if len(self._solos) == self.num_envs:
            return self._solos
        if isinstance(self._name, Batch):
            raise InputError(f"{type(self._name).__name__} {reason}; register it, and give its name")
        options = self._options | {"seed": None}
        return [Solo(open_batch(self._name, 1, None, options), *self._seating) for _ in range(self.num_envs)]

    def _arrange(self, seed: Any, games: Games) -> list[int | None]:
        """Arranges the games in batches as this seed needs, and returns a seed for each batch."""
        if seed is not None and not games.all() and len(self._solos) < self.num_envs:
            raise InputError("these games share one seed; to seed only some, first reset them all with a list of seeds")
        if np.ndim(seed):
            if len(seed) != self.num_envs:
                raise InputError(f"got {len(seed)} seeds for {self.num_envs} games")
            self._solos = self._apart("takes one seed for all its games")
            return list(seed)
        super().reset(seed=seed)
        if seed is not None and games.all():
            self._solos = self._together
        return spread_seed(seed, len(self._solos))

    def _results(self, games: Games) -> tuple[Arrays, NDArray[Any], Games, Games, dict[str, Any]]:
        """`games` are those whose infos are new."""
        if self.render_mode == "human":
            self.render()
        parts = [(solo.rows.table, solo.rows.obs, solo.rows.action_mask) for solo in self._solos]
        rows = Rows(self._role, *map(concatenate, zip(*parts, strict=True))).copy()
        infos = rows.info | ({} if rows.action_mask is None else {"action_mask": rows.action_mask.view(np.int8)})
        infos |= {f"_{name}": games.copy() for name in infos}
        has_ended, is_cut = concatenate([solo.has_ended for solo in self._solos]), rows.truncated.copy()
        # As in Gymnasium's own vectors, the step that starts an episode pays nothing.
        return rows.obs, np.where(rows.first, 0.0, rows.reward), has_ended & ~is_cut, is_cut, infos


make_single, make_vector = SingleEnv, BatchedEnv
