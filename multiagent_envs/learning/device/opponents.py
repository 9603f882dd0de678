"""The learner's opponents on a GPU. Each is loaded as on the CPU, and then rebuilt from its compiled parts."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from games.compiler.randomness import bot_streams
from games.errors import InputError
from multiagent_envs.core.device.batch import DeviceBatch
from multiagent_envs.core.device.memory import DeviceArray
from multiagent_envs.core.device.slots import DeviceCore, DeviceView
from multiagent_envs.envs.compiled_bot import CompiledBot
from multiagent_envs.learning.device.seats import Seats
from multiagent_envs.learning.memory import with_time_axis
from multiagent_envs.learning.opponent_pool import LEARNER, Opponents
from multiagent_envs.learning.policy import NetworkPlayer
from multiagent_envs.players.protocol import Player, ViewingPlayer
from multiagent_envs.players.sampling import RandomPlayer

Act = Callable[[Tensor], None]  # writes the core's actions for the agents chosen by a boolean for each [game, slot]


class DeviceOpponentPool(Opponents):
    """Seats players as `OpponentPool` does. `playing` changes only in `choose_from`."""

    def __init__(self, batch: DeviceBatch, weights: Mapping[Any, float], seed: int | None = None) -> None:
        super().__init__(batch.core.host, seed)
        self._device_batch, self._core, driver = batch, batch.core, batch.core.driver
        self.player_of_seat = driver.zeros(torch.int64, batch.num_seats).fill_(LEARNER)
        self._home, self._teams = driver.zeros(torch.int64, 1), torch.tensor(self._batch.team_of_seat).to(batch.device)
        self._bounds = torch.zeros(0, device=batch.device)
        self.choose_from(weights, {})
        self._sample_seats(driver.zeros(torch.bool).fill_(True))

    def choose_from(self, weights: Mapping[Any, float], snapshots: Mapping[str, Any]) -> None:
        super().choose_from(weights, snapshots)
        probs = np.bincount(self._candidates - LEARNER, self._probs, len(self.players) + 1)
        if len(self._bounds) != len(probs):  # the learner, and then each player
            self._bounds, self._counts = self._bounds.new_zeros(len(probs)), self._bounds.new_zeros(2, len(probs))
        self._bounds.copy_(torch.from_numpy(probs.cumsum()))
        self.playing = [
            (index, player)
            for index, player in enumerate(self.players)
            if index in self._candidates or index in self.player_of_seat
        ]

    def act(self, acting: Tensor) -> None:
        for index, act in self.playing:
            act(acting & (self.player_of_seat == index))

    def reseat(self, finished: Tensor) -> None:
        if self.playing:
            scores = self._core.team_scores()
            points = (scores - scores.gather(1, self._home)).sign() / 2 + 0.5
            players = torch.arange(LEARNER, len(self.players), device=finished.device)[:, None, None]
            met = (self.player_of_seat == players) & finished[:, None]
            self._counts += torch.stack([met.sum((1, 2)), (met * points).sum((1, 2))])
            self._sample_seats(finished)

    def collect_results(self) -> dict[Any, tuple[float, float]]:
        self._results += self._counts[:, 1:].cpu().numpy()
        self._counts.zero_()
        return super().collect_results()

    def _sample_seats(self, games: Tensor) -> None:
        shares = 1 - torch.rand(len(games), self._batch.num_teams, device=games.device)
        by_team = torch.searchsorted(self._bounds, shares * self._bounds[-1]) + LEARNER
        home = torch.randint_like(self._home, len(self._teams))
        seated = by_team.index_select(1, self._teams).masked_fill(self._teams == self._teams[home], LEARNER)
        self.player_of_seat.copy_(seated.where(games[:, None], self.player_of_seat))
        self._home.copy_(home.where(games[:, None], self._home))

    def _load(self, name: Any, snapshots: Mapping[str, Any], seed: int) -> Act:
        player = super()._load(name, snapshots, seed)
        require_portable_player(name, player, self._batch)
        return on_device(player, self._device_batch.view, seed)


def on_device(player: Player, view: DeviceView, seed: int | None) -> Act:
    """`player` is seated at the core's host, and `view` is what it sees unless it has one of its own."""
    core = view.core
    if isinstance(player, ViewingPlayer):
        own = DeviceView(core, player._view)  # type: ignore[arg-type]
        return _in_turn(own.observe, on_device(player.player, own, seed), _renumbering(core, player._view))
    if isinstance(player, CompiledBot):
        streams = DeviceArray.upload(bot_streams(seed, core.num_games), core.driver.device)
        choose = core.driver.for_slots(player.job, core.states, by_game=(streams,), results=core.actions)
        return _in_turn(choose, _renumbering(core, player))
    if isinstance(player, NetworkPlayer):
        networks = [copy.deepcopy(network).to(core.driver.device) for network in player._networks[core.role.name]]
        seats = [range(first, core.role.slots, len(networks)) for first in range(len(networks))]
        return _in_turn(
            *(
                partial(_play_network, network, Seats(core, own_seats, network.first_state()), view)
                for network, own_seats in zip(networks, seats, strict=True)
                if own_seats
            )
        )
    return partial(_play_at_random, view)


def require_portable_player(name: Any, player: Player, batch: Any) -> None:
    if isinstance(player, ViewingPlayer):
        if part := getattr(player._view, "host_only", "its view"):
            raise InputError(f"opponent {name} cannot play on a GPU, since {part} cannot run there")
        return require_portable_player(name, player.player, batch)
    is_random = isinstance(player, RandomPlayer) and all(role.mask_size for role in batch.roles.values())
    if not (is_random or isinstance(player, CompiledBot | NetworkPlayer)):
        raise InputError(f"opponent {name} cannot play on a GPU; only compiled bots and policies can")


def _in_turn(*stages: Act) -> Act:
    def act(agents: Tensor) -> None:
        for stage in stages:
            stage(agents)

    return act


def _renumbering(core: DeviceCore, source: Any) -> Act:
    """Turns the actions of a bot or a view into the batch's, by its `action_map`."""
    if source.action_map is None:
        return _in_turn()
    field, table = core.states.field(source.action_map[0]), torch.tensor(source.action_map[1]).to(core.actions)

    def renumber(agents: Tensor) -> None:
        core.actions.copy_(table[field[:, : core.role.slots].long(), core.actions].where(agents, core.actions))

    return renumber


def _play_network(network: Any, seats: Seats, view: DeviceView, agents: Tensor) -> None:
    obs, acting = seats.observation(view), seats.rows_of(agents)
    if network.memory is None:
        embeddings = network.embed(obs)
    else:
        in_time, states = network.embed_in_time(with_time_axis(obs), seats.recall())
        embeddings = in_time[:, 0]
        seats.store(states, acting)
    seats.play(network.head.fit(network.head.from_logits(network.logits(embeddings, obs)).sample()), acting)


def _play_at_random(view: DeviceView, agents: Tensor) -> None:
    mask: Any = view.action_mask
    actions = view.core.actions
    actions.copy_((torch.rand(mask.shape, device=mask.device) + mask).argmax(2).where(agents, actions))
