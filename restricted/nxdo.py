"""NXDO: the restricted game lets a player choose a member afresh at each decision."""

from typing import Any

import numpy as np
import torch

from games.errors import InputError
from multiagent_envs.core.registry import make_batch
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.policy import Policy
from restricted.converter import RestrictedToBaseGameActionSpaceConverter
from restricted.double_oracle import DoubleOracle
from restricted.exact import exploitability, value_of
from restricted.nfsp import NFSPSettings, fictitious_self_play
from restricted.payoffs import SampledGame
from restricted.responses import ppo_settings
from restricted.settings import NXDOSettings
from restricted.tabular import solve_restricted
from restricted.tree import Strategy, Tree

EPSILON = 1e-3


class NXDO(DoubleOracle):
    """Given a tree, the exploitability is exact."""

    _settings: NXDOSettings

    def __init__(self, game: SampledGame, settings: NXDOSettings, members: list[Any], tree: Tree | None) -> None:
        super().__init__(game, settings, members)
        self._tree, self._uses_cfr = tree, settings.uses_cfr(tree is not None)
        if self._uses_cfr and tree is None:
            raise InputError(f"{game.env} has no tree that fits in memory, so meta cannot be cfr+; use nfsp")
        if tree and members:
            try:
                self._picks(members, tree)
            except InputError as error:
                raise InputError(
                    f"CFR+ needs members that go by the observation alone, or set meta=nfsp: {error}"
                ) from None

    def _solve(self, seed: int) -> Any:
        return self._solve_by_cfr() if self._uses_cfr else self._solve_by_nfsp(seed)

    def _measure(self, strategy: Any, response: Policy, seed: int) -> tuple[float, float, float]:
        if self._tree is None:
            return super()._measure(strategy, response, seed)
        probs = self._probs_of(strategy, self._tree)
        return exploitability(self._tree, probs), value_of(self._tree, probs), 0.0

    def _further_members(self) -> list[Policy]:
        """For continuous actions, returns policies that each play one random action. Responses alone are too alike."""
        batch, members = self._game.batch, []
        for _ in range(0 if all(role.mask_size for role in batch.roles.values()) else self._settings.scattered):
            networks = {}
            for name, role in batch.roles.items():
                network = Network(role.observation_space, role.action_space, NetworkOptions(hidden=(1,))).frozen_copy()
                network.action.weight.zero_()
                network.action.bias.uniform_(-1, 1)
                networks[name] = [network]
            members.append(Policy(self._game.env, batch.options.saved(), networks))
        return members

    def _picks(self, members: list[Any], tree: Tree) -> Any:
        return RestrictedToBaseGameActionSpaceConverter(members).seat_at(tree.batch, 0).picks(tree.states())

    def _solve_by_cfr(self) -> Any:
        """Solves the base game with each state restricted to the actions that the members pick there."""
        tree: Any = self._tree
        allowed = [picks > 0 for picks in tree.merged(self._picks(self._members, tree))]
        return tree.table(solve_restricted(tree, allowed, EPSILON)[0], self._game.env)

    def _solve_by_nfsp(self, seed: int) -> Policy:
        game, ppo = self._game, ppo_settings(self._game, self._settings)
        name, steps = f"restricted-{game.env}", self._settings.nfsp_steps * (len(self._members) > 1)
        batch = make_batch(name, ppo.num_games, seed, population=self._members, **game.options)
        settings = NFSPSettings(NetworkOptions(hidden=ppo.hidden), ppo.gamma, game.is_per_seat)
        networks = fictitious_self_play(batch, settings, steps, seed)
        self._steps += steps
        return Policy(
            name, batch.options.model_dump(mode="json") | {"population": self._members}, networks, is_mixed=True
        )

    @torch.no_grad()
    def _probs_of(self, strategy: Any, tree: Tree) -> Strategy:
        if not isinstance(strategy, Policy):
            return tree.strategy(strategy)
        ((network,),), states = strategy.networks.values(), tree.states()
        weights = network.action(network.embed(to_tensors(observation_of(states)))).double().softmax(1).numpy()
        return tree.merged(
            np.sum([weights[:, [at]] * self._picks([member], tree) for at, member in enumerate(self._members)], axis=0)
        )
