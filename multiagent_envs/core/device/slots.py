"""The core on a GPU. Everything is a tensor by [game, slot] that keeps its place, and no call waits for the device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from games.errors import InputError
from games.ledger import GONE, with_ledger
from multiagent_envs.core.actions import blank_actions
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.compiled import CompiledBatch, ObserverView
from multiagent_envs.core.device.driver import Driver
from multiagent_envs.core.device.memory import DeviceArray, torch_type
from multiagent_envs.core.global_state import global_state


def require_portable(batch: Batch[Any]) -> None:
    """Refuses a game that has a part which only a CPU can run."""
    is_compiled = isinstance(batch, CompiledBatch)
    part = batch._host_only() if is_compiled else f"{type(batch).__name__}, which is not a CompiledBatch,"  # type: ignore[attr-defined]
    if part:
        raise InputError(f"{part} cannot run on a GPU; leave out device='cuda' to play the games on the CPU")


class DeviceCore:
    """Plays the game of `host`, a CPU batch of one game that supplies the rules and the options.

    Write `actions`, then call `step`. `status` says who is ACTING, WAITING, ENDED or GONE, `columns` holds each
    agent's row by name, and `finished` tells which games ended on the last step. `games` is a boolean for each game.
    """

    def __init__(self, host: Any, driver: Driver) -> None:
        require_portable(host)
        self.host, self.driver, self.num_games = host, driver, driver.num_games
        (self.role,) = host.roles.values()
        shape, device = (self.num_games, self.role.slots), driver.device
        self.states = DeviceArray.zeros(shape[:1], host.core.states.dtype, device)
        self.table = DeviceArray.zeros(shape, self.role.row_type, device)
        self.columns = {name: self.table.field(name) for name in self.role.row_type.names}
        slots = torch.arange(shape[0] * shape[1], device=device).view(shape)
        numbers = {"slot": slots, "game": slots // shape[1], "seat": slots % shape[1], "agent": slots % shape[1]}
        for name, values in numbers.items():
            self.columns[name].copy_(values)
        self.status = driver.zeros(torch.int8, shape[1]).fill_(GONE)
        self.scores, self.finished = driver.zeros(torch.float64, shape[1]), driver.zeros(torch.bool)
        self.actions = torch.from_numpy(blank_actions(self.role, self.num_games)).to(device)
        mates = host.team_of_seat[:, None] == host.team_of_seat
        self._mates = torch.from_numpy(mates).to(self.scores)
        self._all_games, self._rewards = driver.zeros(torch.bool).fill_(True), torch.zeros_like(self.scores)
        self.follow_host()

    def follow_host(self) -> None:
        """Takes up the host's present options, from each game's next episode."""
        core = self.host.core
        reset, step = with_ledger(core.rules)
        by_game = self.actions, self._rewards, self.table, self.status, self.scores, self.finished[:, None]
        self._reset = self.driver.for_games(reset, self.states, (self.table, self.status), (core.template,))
        self._step = self.driver.for_games(step, self.states, by_game, (core.args,))

    def reset(self, games: Tensor | None = None, streams: np.ndarray[Any, Any] | None = None) -> None:
        """Starts a new episode in these games. `streams` seeds every game, as it does on the CPU."""
        if streams is not None:
            self.states.field("rng").view(torch.int64).copy_(torch.from_numpy(streams.view(np.int64)))
        self._reset(self._all_games if games is None else games)

    def step(self) -> None:
        """Plays `actions`, which are not checked: every entry must be a valid action. A finished game stands still."""
        self._step(self._all_games)

    def team_scores(self) -> Tensor:
        """Returns the mean score of each seat's team, by [game, seat]."""
        return (self.scores[:, None] * self._mates).sum(2) / self._mates.sum(1)

    def global_state_reader(self) -> Any:
        """Returns a function that fills and returns one tensor of every game's global state."""
        state = global_state(self.host)
        if state.job is None:
            raise InputError("this game's global state is not compiled, so critic=global cannot run on a GPU")
        out = self.driver.zeros(torch_type(state.space.dtype), *state.space.shape)
        write = self.driver.for_games(state.job, self.states, (out,))

        def read() -> Tensor:
            out.zero_()
            write(self._all_games)
            return out

        return read


class DeviceView:
    """The observations of a core's agents through a view of its host. `obs` and `action_mask` are by [game, slot]."""

    def __init__(self, core: DeviceCore, view: ObserverView) -> None:
        self.core, self._observer = core, view.observers[core.role.name]
        observer, driver, slots = self._observer, core.driver, core.role.slots
        self._arrays = [driver.zeros(torch_type(box.dtype), slots, *box.shape) for box in observer.boxes]
        self.obs: Any = dict(zip(observer.keys, self._arrays, strict=True)) if observer.keys else self._arrays[0]
        self.action_mask = driver.zeros(torch.bool, slots, core.role.mask_size) if core.role.mask_size else None
        masks = () if self.action_mask is None else (self.action_mask.fill_(True),)
        has_memory = observer.memory is not None
        self._memory = (DeviceArray.zeros(core.status.shape, observer.memory, driver.device),) if has_memory else ()
        self._write = driver.for_slots(observer.job, core.states, (*self._arrays, *masks), self._memory)

    def observe(self, agents: Tensor) -> None:
        """Observes the agents chosen by a boolean for each [game, slot]. The other entries mean nothing."""
        for memory in self._memory:
            memory.raw.flatten(2).masked_fill_((agents & self.core.columns["first"])[..., None], 0)
        if not self._observer.overwrites:
            for array in self._arrays:
                array.zero_()
            if self.action_mask is not None:
                self.action_mask.fill_(True)
        self._write(agents)
