"""NXDO: solve the game restricted to a population, train a best response to that, add it, and repeat."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from games.compiler.randomness import child_seed
from games.errors import InputError
from multiagent_envs.arena.evaluation import evaluate
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.core.registry import make_batch
from multiagent_envs.learning.network import Network, observation_of, to_tensors
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.policy import Policy
from multiagent_envs.players.policy_format import read_player
from restricted.converter import RestrictedToBaseGameActionSpaceConverter
from restricted.exact import exploitability, value_of
from restricted.nfsp import fictitious_self_play
from restricted.responses import require_trainable, train_response
from restricted.settings import NXDOSettings
from restricted.tabular import Arrays, Standing, solve_restricted
from restricted.tree import Strategy, Tree

EPSILON = 1e-3
MEASURING_GAMES = 8192


class NXDO:
    """Given a tree, the exploitability is exact. Otherwise it is the newest best response's gain, a lower bound."""

    def __init__(self, env: str, options: Mapping[str, Any], tree: Tree | None, settings: NXDOSettings) -> None:
        self._env, self._options, self._tree, self._settings = env, options, tree, settings
        self._uses_cfr = settings.meta == "cfr+" or (settings.meta == "auto" and tree is not None)
        if self._uses_cfr and tree is None:
            raise InputError(f"{env} has no tree that fits in memory, so meta cannot be cfr+; use nfsp")
        require_trainable(env, options, settings)
        self._members: list[Policy] = []
        self._strategy: Any = None
        self._iterations, self._steps = 0, 0.0

    def advance(self, most: int) -> Standing:
        self._iterations += 1
        seed = child_seed(self._settings.seed, self._iterations) % 2**31
        torch.manual_seed(seed)
        if not self._members:
            self._members = [self._respond("random", seed), *self._scattered_members()]
        strategy = self._solve_by_cfr() if self._uses_cfr else self._solve_by_nfsp(seed)
        response = self._respond(strategy, seed + 1)
        if self._tree is None:
            gain, value = self._estimate(strategy, response, seed)
        else:
            probs = self._probs_of(strategy, self._tree)
            gain, value = exploitability(self._tree, probs), value_of(self._tree, probs)
        self._strategy, self._members = strategy, [*self._members, response]
        return Standing(self._iterations, gain, value, self._steps)

    def player(self) -> Any:
        return self._strategy

    def state(self) -> Arrays:
        sealed = {f"member.{index}": member.seal() for index, member in enumerate(self._members)}
        sealed["strategy"] = self._strategy.seal()
        return {name: np.frombuffer(each.to_bytes(), np.uint8) for name, each in sealed.items()}

    def restore(self, state: Arrays, standing: Standing) -> None:
        self._members = [read_player(state[f"member.{index}"].tobytes()) for index in range(len(state) - 1)]
        self._strategy = read_player(state["strategy"].tobytes())
        self._iterations, self._steps = standing.iterations, standing.node_visits

    def _respond(self, rival: Any, seed: int) -> Policy:
        self._steps += self._settings.response_steps
        return train_response(self._env, self._options, rival, self._settings, seed % 2**31)

    def _scattered_members(self) -> list[Policy]:
        """For continuous actions, returns policies that each play one random action. Responses alone are too alike."""
        batch = make_batch(self._env, 1, **self._options)
        (role,), members = batch.roles.values(), []
        for _ in range(0 if role.mask_size else self._settings.scattered):
            network = Network(role.observation_space, role.action_space, NetworkOptions(hidden=(1,))).frozen_copy()
            network.action.weight.zero_()
            network.action.bias.uniform_(-1, 1)
            members.append(Policy(self._env, batch.options.saved(), {role.name: [network]}))
        return members

    def _picks(self, members: list[Policy], tree: Tree) -> Any:
        return RestrictedToBaseGameActionSpaceConverter(members).seat_at(tree.batch, 0).picks(tree.states())

    def _solve_by_cfr(self) -> Any:
        """Solve the base game with each state restricted to the actions that the members pick there."""
        tree: Any = self._tree
        allowed = [picks > 0 for picks in tree.merged(self._picks(self._members, tree))]
        return tree.table(solve_restricted(tree, allowed, EPSILON)[0], self._env)

    def _solve_by_nfsp(self, seed: int) -> Policy:
        name = f"restricted-{self._env}"
        batch = make_batch(name, 2048, seed, population=self._members, **self._options)
        (role,), shape = batch.roles.values(), NetworkOptions(hidden=self._settings.hidden)
        if len(self._members) == 1:
            network = Network(role.observation_space, role.action_space, shape).frozen_copy()
        else:
            network = fictitious_self_play(batch, shape, self._settings.nfsp_steps, seed)
            self._steps += self._settings.nfsp_steps
        return Policy(name, batch.options.saved(), {role.name: [network]}, is_mixed=True)

    @torch.no_grad()
    def _probs_of(self, strategy: Any, tree: Tree) -> Strategy:
        if not isinstance(strategy, Policy):
            return tree.strategy(strategy)
        ((network,),), states = strategy.networks.values(), tree.states()
        weights = network.action(network.embed(to_tensors(observation_of(states)))).double().softmax(1).numpy()
        return tree.merged(
            np.sum([weights[:, [at]] * self._picks([member], tree) for at, member in enumerate(self._members)], axis=0)
        )

    def _estimate(self, strategy: Policy, response: Policy, seed: int) -> tuple[float, float]:
        gain = evaluate(self._env, [response, strategy], MEASURING_GAMES, seed, **self._options).players[0].mean_score
        match = Match(Lineup(self._env, [strategy], **self._options), range(MEASURING_GAMES), seed)
        for _ in match.play():
            pass
        return gain, float(match.batch.outcome.score[:, 0].mean())
