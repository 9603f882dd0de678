"""Random play through each interface. Resets are timed; choosing actions is not.

A unit is a turn of one game or, with `per_agent`, one agent's action.
"""

import random
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from multiagent_envs.cli.bench.timing import Driver, clock
from multiagent_envs.core.batch import Batch
from multiagent_envs.players.sampling import RandomPlayer

# So that a large batch is not timed on its openings alone.
WARM_UP_STEPS = 20


def batch_steps(batch: Batch[Any], per_agent: bool = False, skip: int = WARM_UP_STEPS) -> Driver:
    return islice(_batch_steps(batch, per_agent), skip, None)


def _batch_steps(batch: Batch[Any], per_agent: bool) -> Driver:
    player, steps = RandomPlayer(batch, 0), batch.reset(0)
    while True:
        deciding = {role: step.decisions for role, step in steps.items() if len(step.decisions)}
        actions = {role: player.act(rows) for role, rows in deciding.items()}
        agents = sum(map(len, deciding.values()))
        del deciding  # freeing a step's arrays is part of the next one's cost
        start = clock()
        steps = batch.step(actions)
        yield clock() - start, agents if per_agent else batch.num_games * batch.took_time


def rllib_steps(env: Any, per_agent: bool = False) -> Driver:
    rng, (obs, _), ended = random.Random(0), env.reset(seed=0), dict[str, bool]()
    while True:
        actions = {agent: _choose(rng, obs[agent], env.action_spaces[agent]) for agent in obs if not ended.get(agent)}
        start = clock()
        obs, _, ended, truncated, _ = env.step(actions)
        if ended["__all__"] or truncated["__all__"]:
            (obs, _), ended = env.reset(), {}
        yield clock() - start, len(actions) if per_agent else env.batch.took_time


def parallel_steps(env: Any, per_agent: bool = False) -> Driver:
    rng, (obs, _) = random.Random(0), env.reset(seed=0)
    while True:
        actions = {agent: _choose(rng, obs[agent], env.action_space(agent)) for agent in env.agents}
        start = clock()
        obs, _, _, _, _ = env.step(actions)
        if not env.agents:
            obs, _ = env.reset()
        yield clock() - start, len(actions) if per_agent else 1


def aec_steps(env: Any) -> Driver:
    """A round is chosen first, and then played as `agent_iter` would, since a clock costs as much as a call."""
    rng = random.Random(0)
    env.reset(seed=0)
    while True:
        asked = [env.agent_selection, *reversed(env._turns)]
        actions = [_choose(rng, env.observe(agent), env.action_space(agent)) for agent in asked]
        start = clock()
        for action in actions:
            env.last()
            env.step(action)
        while env.agents and (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
            env.last()
            env.step(None)
        if not env.agents:
            env.reset()
        yield clock() - start, len(actions)


def single_steps(env: Any) -> Driver:
    """A unit is a step of the learner, and the opponents' choosing is timed."""
    rng, (_, info) = random.Random(0), env.reset(seed=0)
    while True:
        action, start = _choose(rng, info, env.action_space), clock()
        _, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            _, info = env.reset()
        yield clock() - start, 1


def vector_steps(env: Any) -> Driver:
    """A unit is a step of the learner in one game, and the opponents' choosing is timed."""
    return islice(_vector_steps(env), WARM_UP_STEPS, None)


def _vector_steps(env: Any) -> Driver:
    rng, (_, infos), restarting = np.random.default_rng(0), env.reset(seed=0), 0
    while True:
        masks = infos.get("action_mask")
        actions = env.action_space.sample() if masks is None else (rng.random(masks.shape) + masks).argmax(axis=1)
        start = clock()
        _, _, terminated, truncated, infos = env.step(actions)
        yield clock() - start, env.num_envs - restarting  # a game that restarts ignores its action
        restarting = int(np.count_nonzero(terminated | truncated))


def _choose(rng: random.Random, seen: Any, space: Any) -> Any:
    if isinstance(seen, Mapping) and "action_mask" in seen:
        return rng.choice(seen["action_mask"].nonzero()[0].tolist())
    return rng.randrange(space.n) if hasattr(space, "n") else space.sample()
