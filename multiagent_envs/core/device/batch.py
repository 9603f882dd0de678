"""A batch on a GPU: the layer that gathers the device core's slots into rows of tensors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from games.compiler.randomness import seed_streams
from games.errors import InputError
from games.ledger import ACTING, ENDED, GONE
from multiagent_envs.core.actions import check_actions
from multiagent_envs.core.batch import BatchSettings, Outcome, Steps
from multiagent_envs.core.device.driver import Driver, open_driver
from multiagent_envs.core.device.memory import DeviceArray, memory_for
from multiagent_envs.core.device.slots import DeviceCore, DeviceView, require_portable
from multiagent_envs.core.rows import Rows, Step, map_arrays
from multiagent_envs.core.slots import NOT_STARTED, GameStates, state_arrays


class DeviceRows(Rows):
    """Rows whose table is a dict of tensors. An info that has labels is given as its code."""

    @property
    def info(self) -> dict[str, Any]:
        return {name: self.table[name] for name in self.role.infos}

    def __len__(self) -> int:
        return len(self.game)

    def __getitem__(self, index: Any) -> "DeviceRows":
        parts = self.table, self.obs, self.action_mask
        return DeviceRows(self.role, *map_arrays(lambda part: part if part is None else part[index], parts))


class DeviceBatch:
    """What `make_batch(..., device="cuda")` returns. It follows the batch protocol, with tensors in place of arrays.

    Counting a step's rows makes the host wait for the GPU. A loop that must not wait uses `core` and `view`.
    """

    def __init__(self, host: Any, settings: BatchSettings, driver: Driver) -> None:
        self.settings, self.num_games, self.device = settings, driver.num_games, driver.device
        self.roles, self.num_seats, self._host = host.roles, host.num_seats, host
        with memory_for("num_games"):
            self.core = DeviceCore(host, driver)
            self.view = DeviceView(self.core, host._view)
        self._acting: Tensor | None = None  # the flat slots of the latest decisions
        self.seed(None)

    @property
    def options(self) -> Any:
        return self._host.options

    @property
    def finished(self) -> Tensor:
        """Which games ended on the last step."""
        return self.core.finished.clone()

    @property
    def outcome(self) -> Outcome:
        scores: Any = self.core.team_scores()
        by_team = scores[:, np.unique(self._host.team_of_seat, return_index=True)[1].tolist()]
        return Outcome(scores, 1 + (by_team[:, None] > scores[..., None]).sum(2))

    def seed(self, seed: int | None) -> None:
        """Gives each game a new random stream from the next `reset`."""
        self._streams: Any = seed_streams(seed, self.num_games)

    def reset(self, seed: int | None = None) -> Steps:
        """Starts a new episode in every game. Without a seed, the random streams carry on."""
        if seed is not None:
            self.seed(seed)
        self.start()
        return self._decide(self._rows(GONE)[1])

    def start(self) -> None:
        """Does what `reset` does, but observes nothing and gathers no rows. A loop over `core` begins with it."""
        self.core.reset(streams=self._streams)
        self.core.finished.zero_()
        self.core.scores.zero_()
        self._streams = None

    def step(self, actions: Mapping[str, Any]) -> Steps:
        """Takes an action for each row of the last `decisions`."""
        core, name = self.core, self.core.role.name
        if self._acting is None or not len(self._acting):
            raise InputError(NOT_STARTED if self._acting is None else "every game is over; call reset()")
        if not isinstance(actions, Mapping) or set(actions) != {name}:
            raise InputError(f"actions must be a dict with the one role {name!r}")
        core.actions.flatten(0, 1)[self._acting] = self._check(actions[name], self._acting)
        core.step()
        _, endings = self._rows(ENDED)
        if self.settings.autoreset:
            core.reset(core.finished)
        return self._decide(endings)

    def reconfigure(self, **changes: Any) -> None:
        """Changes options from each game's next episode. Spaces stay as they are."""
        before = self.options
        self._host.reconfigure(**changes)
        if self.options != before:  # otherwise a CUDA graph of the core's calls stays valid
            self.core.follow_host()

    def get_state(self) -> GameStates:
        """Returns copies of all the games, for `set_state` of a CPU batch with the same options."""
        core = self.core
        arrays = state_arrays(core.states.download(), core.status.cpu().numpy(), core.table.download())
        return GameStates(self._host.core._state_layout(), [array.copy() for array in arrays])

    def _decide(self, endings: Rows) -> Steps:
        self._acting, decisions = self._rows(ACTING)
        return {self.core.role.name: Step(decisions, endings)}

    def _rows(self, status: int) -> tuple[Tensor, Rows]:
        agents = self.core.status == status
        with memory_for("num_games"):
            self.view.observe(agents)
            slots = agents.flatten().nonzero()[:, 0]
            by_slot = self.core.columns, self.view.obs, self.view.action_mask
            parts = map_arrays(lambda part: part if part is None else part.flatten(0, 1)[slots], by_slot)
        return slots, DeviceRows(self.core.role, *parts)

    def _check(self, actions: Any, slots: Tensor) -> Tensor:
        """Valid whole numbers on the device stay there. The CPU's checks take all else, and word the errors."""
        role, stored = self.core.role, self.core.actions
        if isinstance(actions, Tensor):
            is_choice = role.mask_size and actions.shape == slots.shape and not actions.is_floating_point()
            if is_choice and actions.dtype != torch.bool and ((actions >= 0) & (actions < role.mask_size)).all():
                return actions.to(stored)
            actions = actions.detach().cpu().numpy()
        table = DeviceArray(self.core.table.raw.flatten(0, 1)[slots], role.row_type).download()
        return torch.as_tensor(check_actions(role, table, actions)).to(stored)


def make_device_batch(host: Any, num_games: int, seed: int | None, device: Any) -> Any:
    """Returns a batch of the game that `host`, a CPU batch, plays."""
    require_portable(host)
    settings = BatchSettings.parse(host.settings.given() | {"num_games": num_games})
    batch = DeviceBatch(host, settings, open_driver(device, settings.num_games))
    batch.seed(seed)
    return batch
