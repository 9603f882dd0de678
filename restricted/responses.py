"""Best responses, trained by the batched RLlib PPO."""

from collections.abc import Mapping
from typing import Any

from multiagent_envs.core.registry import make_batch
from multiagent_envs.learning.limits import require_small_networks
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.rllib.configs import batched_config
from multiagent_envs.learning.rllib.quiet import build_quietly
from multiagent_envs.learning.settings import PolicySettings
from restricted.settings import NXDOSettings

BATCH, LR, ENTROPY = 16_384, 4e-3, 0.02


def require_trainable(env: str, options: Mapping[str, Any], settings: NXDOSettings) -> None:
    require_small_networks(PolicySettings(hidden=settings.hidden), make_batch(env, 1, **options))


def train_response(env: str, options: Mapping[str, Any], rival: Any, settings: NXDOSettings, seed: int) -> Policy:
    """Train a new network to play either seat against `rival`."""
    ppo = {
        "num_games": 2048,
        "batch_size": min(BATCH, settings.response_steps),
        "minibatch_size": 512,
        "epochs": 2,
        "gamma": 1,
    }
    config = batched_config(env, hidden=settings.hidden, entropy=ENTROPY, gpu=False, **ppo, **options)
    algorithm = build_quietly(config.debugging(seed=seed))
    try:
        algorithm.env_runner.enter_stage({}, {rival: 1}, {})
        updates = -(-settings.response_steps // BATCH)
        for update in range(updates):
            algorithm.set_lr(LR * (1 - update / updates))
            algorithm.train()
        return Policy.from_algorithm(algorithm)
    finally:
        algorithm.stop()
