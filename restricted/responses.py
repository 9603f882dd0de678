"""Best responses, trained by the batched RLlib PPO."""

from typing import Any

from multiagent_envs.core.compiled import CoreBatch
from multiagent_envs.learning.limits import require_small_networks
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.rllib.configs import batched_config
from multiagent_envs.learning.rllib.quiet import build_quietly
from multiagent_envs.learning.settings import PPOSettings
from restricted.payoffs import SampledGame
from restricted.settings import ResponseSettings

# These suit short games. Battlesnake and Bomberman have tuned settings of their own, which replace them.
_SHORT_GAMES = {"minibatch_size": 512, "epochs": 2, "gamma": 1, "lr": 4e-3, "entropy": 0.02}
COMPILED_GAMES, PYTHON_GAMES = 2048, 128  # played at once
LEAST_UPDATES = 4


def ppo_settings(game: SampledGame, settings: ResponseSettings) -> PPOSettings:
    """Returns the game's own training settings, where it has any, fitted to training one response."""
    own = {name: value for name, value in game.entry.training.items() if name in PPOSettings.model_fields}
    values: dict[str, Any] = {"num_games": COMPILED_GAMES if isinstance(game.batch, CoreBatch) else PYTHON_GAMES}
    values |= own if game.is_symmetric else _SHORT_GAMES | own
    values.pop("opponents", None)
    batch_size = min(PPOSettings.parse(values).batch_size, settings.response_steps // LEAST_UPDATES)
    policies = "per-seat" if game.is_per_seat else "shared"
    ppo = PPOSettings.parse({**values, "hidden": settings.hidden, "batch_size": batch_size, "policies": policies})
    require_small_networks(ppo, game.batch)
    return ppo


def train_response(
    game: SampledGame, rival: Any, settings: ResponseSettings, seed: int, start: Policy | None = None
) -> Policy:
    """Trains networks to play either seat against `rival`, which may be `self`. They begin as `start`'s, or anew."""
    ppo = ppo_settings(game, settings)
    config = batched_config(game.env, **ppo.given() | {"gpu": False}, **game.options)
    algorithm = build_quietly(config.batched(opponents={rival: 1}).debugging(seed=seed))
    try:
        if start:
            _copy_weights(start, game, algorithm)
        updates = -(-settings.response_steps // ppo.batch_size)
        for update in range(updates):
            algorithm.set_lr(ppo.lr * (1 - update / updates))
            algorithm.train()
        return Policy.from_algorithm(algorithm)
    finally:
        algorithm.stop()


def _copy_weights(policy: Policy, game: SampledGame, algorithm: Any) -> None:
    modules = algorithm.env_runner.module
    for name, networks in policy.networks.items():
        for seat, network in enumerate(networks):
            module = modules[algorithm.config.policy_mapping_fn(game.batch.roles[name].agent_id(seat), None)]
            module.network.load_state_dict(network.state_dict())
    algorithm.learner_group.set_weights(modules.get_state())
