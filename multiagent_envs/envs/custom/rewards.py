"""Adding a user's rewards to a game with one agent in each seat."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from games.compiler.compiling import helper
from games.compiler.driver import Indices, Job, for_slots
from games.ledger import GONE, WAITING, Rules
from multiagent_envs.core.own_code import OwnCode
from multiagent_envs.core.slots import SeatedCore
from multiagent_envs.envs.custom.calling import NotFinite, blaming, call_numpy, compiled, named_after


def add_rewards(core: SeatedCore, weights: Mapping[OwnCode, float], arrays: Callable[..., Any]) -> None:
    """Compiled rewards become part of the core's rules, and NumPy ones follow its step. `arrays` makes their state."""
    for code, weight in weights.items():
        if code.is_compiled:
            core.rules, core.args = _paying(core.rules, code), (core.args, weight)
    if weights:
        core.step_hook = _StepHook(weights, arrays)


class _RulesWithReward(Rules):
    recipe: tuple[Rules, OwnCode]

    def __reduce__(self) -> Any:
        """Pickle cannot carry a closure, so the rules are built again."""
        return _paying, self.recipe


@cache
def _paying(rules: Rules, code: OwnCode) -> Rules:
    base, status, reward = helper(rules.step), helper(rules.status), compiled(code.function)

    def step(game: Any, actions: Any, rewards: Any, args: Any, weight: float) -> None:
        playing = 0
        for agent in range(len(rewards)):
            playing |= (status(game, agent) <= WAITING) << agent
        base(game, actions, rewards, *args)
        for agent in range(len(rewards)):
            if (playing >> agent) & 1:
                rewards[agent] += weight * finite(reward(game, agent))

    paying = _RulesWithReward(*rules._replace(step=named_after(step, code)))
    paying.recipe = rules, code
    return paying


@helper
def finite(reward: float) -> float:
    if not math.isfinite(np.float64(reward)):
        raise NotFinite
    return reward


class _StepHook:
    def __init__(self, weights: Mapping[OwnCode, float], arrays: Callable[..., Any]) -> None:
        self._arrays, self._compiled = arrays, [code for code in weights if code.is_compiled]
        self._numpy = {code: weight for code, weight in weights.items() if not code.is_compiled}

    def __call__(self, core: SeatedCore, actions: Any, games: Indices) -> None:
        try:
            core._step(actions, games)
        except Exception:
            self._blame(core, _playing(core, games))
            raise
        if self._numpy and len(slots := _playing(core, games)):
            rewards = core.table["reward"].reshape(-1)
            for code, weight in self._numpy.items():
                state = self._arrays(core.states, slots, core.table.shape[1])
                rewards[slots] += weight * call_numpy(code, state, slots.shape).astype(np.float64)

    def _blame(self, core: SeatedCore, slots: Indices) -> None:
        """The failed step left its game as the rewards saw it, so running each of them alone finds the culprit."""
        for code in self._compiled:
            with blaming(code):
                for_slots(Job(_alone(code)), core.states, slots, core.table.shape)


def _alone(code: OwnCode) -> Callable[..., Any]:
    reward = compiled(code.function)

    def check(game: Any, agent: int) -> float:
        return finite(reward(game, agent))

    return named_after(check, code)


def _playing(core: SeatedCore, games: Indices) -> Indices:
    """Returns the slots of the agents that were in these games when the last step began."""
    rows, seats = (core.status[games] != GONE).nonzero()
    return games[rows] * core.table.shape[1] + seats
