"""One seat against given players, as a Gymnasium `Env` or `VectorEnv`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from games.compiler.randomness import child_seed
from games.errors import InputError
from multiagent_envs.adapters.by_id import infos_of
from multiagent_envs.adapters.opening import METADATA, open_batch, show
from multiagent_envs.adapters.single_agent import Solo
from multiagent_envs.core.actions import check_actions, stack_actions
from multiagent_envs.core.batch import Batch, BatchSettings
from multiagent_envs.core.rows import Arrays, Rows, concatenate, map_arrays, take


class SingleEnv(gymnasium.Env[Any, Any]):
    """Observations are the role's own. The mask is in the info, and at `action_masks()`."""

    metadata, _is_over = METADATA, True

    def __init__(
        self,
        name: str | Batch[Any],
        opponents: Any = "random",
        seat: int = 0,
        role: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._solo = Solo(open_batch(name, 1, render_mode, options), opponents, seat, role)
        self.render_mode, self._first_seed = render_mode, options.get("seed")
        self.observation_space, self.action_space = self._solo.role.observation_space, self._solo.role.action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        super().reset(seed=seed)
        self._solo.reset(seed)
        obs, *_, info = self._latest()
        return obs, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        solo = self._solo
        if self._is_over:
            raise InputError("the episode is over, or has not begun; call reset()")
        solo.advance(solo.check(stack_actions(solo.role, [self._agent], [action])))
        if self.render_mode == "human":
            self.render()
        return self._latest()

    def action_masks(self) -> NDArray[np.bool_]:
        return _masks_of(self._solo.rows)[0].copy()

    def render(self) -> Any:
        return show(self._solo.batch, self.render_mode) if self.render_mode else None

    def _latest(self) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        rows, role = self._solo.rows, self._solo.role
        (info,), self._is_over = infos_of(rows), self._solo.has_ended.item()
        if rows.action_mask is not None:
            info["action_mask"] = rows.action_mask[0].astype(np.int8)
        self._agent, is_cut = role.agent_id(rows.agent.item()), rows.truncated.item()
        return take(map_arrays(np.copy, rows.obs), 0), rows.reward.item(), self._is_over and not is_cut, is_cut, info


class BatchedEnv(VectorEnv[Any, Any, Any]):
    """The step after an ending ignores that game's action, and opens its next episode.

    All the games are one batch, unless it is of a kind that cannot hold some still: then each is a batch of its own.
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
        batches = [open_batch(name, self.num_envs, render_mode, options)]
        if not batches[0].supports_partial_step and self.num_envs > 1:
            if isinstance(name, Batch):
                raise InputError(
                    f"{type(name).__name__} can only move all its games at once; register it, and give its name"
                )
            batches = [open_batch(name, 1, render_mode, options | {"seed": None}) for _ in range(self.num_envs)]
        self._solos = [Solo(batch, opponents, seat, role) for batch in batches]
        self._role, self.render_mode, self._first_seed = self._solos[0].role, render_mode, options.get("seed")
        self.single_observation_space, self.single_action_space = self._role.observation_space, self._role.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Arrays, dict[str, Any]]:
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        super().reset(seed=seed)
        for index, solo in enumerate(self._solos):
            solo.reset(seed if seed is None or not index else child_seed(seed, index))
        return map_arrays(np.copy, self._gather().obs), self._infos()

    def step(self, actions: Any) -> tuple[Arrays, NDArray[Any], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        if len(self._solos) == 1 or not hasattr(self, "_rows"):
            self._solos[0].advance(self._solos[0].check(actions))
        else:
            checked = check_actions(self._role, self._rows.table, actions)
            for index, solo in enumerate(self._solos):
                solo.advance(take(checked, slice(index, index + 1)))
        rows, has_ended = self._gather(), np.concatenate([solo.has_ended for solo in self._solos])
        is_cut = rows.truncated.copy()
        return map_arrays(np.copy, rows.obs), rows.reward.copy(), has_ended & ~is_cut, is_cut, self._infos()

    def action_masks(self) -> NDArray[np.bool_]:
        return _masks_of(self._rows).copy()

    def render(self) -> Any:
        return tuple(
            show(solo.batch, self.render_mode, game) for solo in self._solos for game in range(solo.batch.num_games)
        )

    def _gather(self) -> Rows:
        parts = (
            concatenate([getattr(solo.rows, name) for solo in self._solos]) for name in ("table", "obs", "action_mask")
        )
        self._rows = Rows(self._role, *parts)
        return self._rows

    def _infos(self) -> dict[str, Any]:
        infos = map_arrays(np.copy, self._rows.info) | (
            {"action_mask": self.action_masks().view(np.int8)} if self._role.mask_size else {}
        )
        return infos | {f"_{name}": np.ones(self.num_envs, bool) for name in infos}


def _masks_of(rows: Rows) -> NDArray[np.bool_]:
    if rows.action_mask is None:
        raise InputError(f"role {rows.role.name!r} acts in {rows.role.action_space}, which has no mask")
    return rows.action_mask


make_single, make_vector = SingleEnv, BatchedEnv
