"""Ready RLlib configs: one for a stock algorithm, and one for the batched PPO."""

from collections.abc import Mapping
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec

from games.errors import InputError, unknown
from multiagent_envs.adapters.ray_setup import register_envs
from multiagent_envs.adapters.rllib import agent_space
from multiagent_envs.learning.module import MaskedModule
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.ppo import BatchedPPOConfig
from multiagent_envs.learning.settings import PolicySettings, PPOSettings
from multiagent_envs.registry import lookup
from multiagent_envs.rows import role_of

ALGORITHMS = {"PPO": PPOConfig}


def rllib_config(name: str, algo: str = "PPO", **options: Any) -> Any:
    """A config for a stock RLlib algorithm. `options` are the game's own, `policies` and `hidden`."""
    if algo.upper() not in ALGORITHMS:
        raise unknown("algorithm", algo, ALGORITHMS)
    settings, env_options = PolicySettings.take_from(options, lookup(name).batch_type.options_type)
    config = _with_policies(ALGORITHMS[algo.upper()](), name, settings, env_options)
    if (
        lookup(name).make_batch(1, **env_options).seats_are_roles
    ):  # with hundreds of agents, 4,000 steps would take minutes
        config.multi_agent(count_steps_by="agent_steps").env_runners(rollout_fragment_length=8)
    # RLlib's two remote runners would leave a two-core laptop no core for Tune to place the trial on.
    return config.env_runners(num_env_runners=0)


def batched_config(name: str, **options: Any) -> BatchedPPOConfig:
    """A config for PPO on the batched runner. `options` are the game's own, and those of `PPOSettings`."""
    settings, env_options = PPOSettings.take_from(options, lookup(name).batch_type.options_type)
    if settings.gpu and not torch.cuda.is_available():
        raise InputError("gpu is true, but torch finds no CUDA device")
    config = _with_policies(BatchedPPOConfig(), name, settings, env_options)
    config.batched(num_games=settings.num_games, opponents=settings.opponents)
    config.env_runners(num_env_runners=settings.runners)
    config.learners(num_gpus_per_learner=int(torch.cuda.is_available() if settings.gpu is None else settings.gpu))
    return config.training(**training_arguments(settings))


def training_arguments(settings: PPOSettings) -> dict[str, Any]:
    """The settings under the names that `PPOConfig.training` has for them."""
    return {
        "train_batch_size_per_learner": settings.batch_size,
        "minibatch_size": min(settings.minibatch_size, settings.batch_size),
        "num_epochs": settings.epochs,
        "lr": settings.lr,
        "gamma": settings.gamma,
        "lambda_": settings.gae_lambda,
        "clip_param": settings.clip,
        "entropy_coeff": settings.entropy,
        "use_kl_loss": False,
        "vf_loss_coeff": 0.5,
        # RLlib's clip leaves no gradient where the value is most wrong.
        "vf_clip_param": float("inf"),
        "grad_clip": 1.0,
    }


def _with_policies(config: Any, name: str, settings: PolicySettings, options: Mapping[str, Any]) -> Any:
    batch = lookup(name).make_batch(1, **options)
    per_seat = settings.policies == "per-seat" and not batch.seats_are_roles
    specs, shape = {}, settings.model_dump(include=set(NetworkOptions.model_fields))
    for role in batch.roles.values():
        if per_seat and role.max_agents != batch.num_seats and not isinstance(config, BatchedPPOConfig):
            raise InputError(f"stock RLlib cannot tell the seat of a {role.name!r} agent; use batched_config")
        for policy in map(role.agent_id, range(batch.num_seats)) if per_seat else [role.name]:
            specs[policy] = RLModuleSpec(MaskedModule, agent_space(role), role.action_space, model_config=shape)
    register_envs()
    config.environment(name, env_config=dict(options))
    config.multi_agent(policies=set(specs), policy_mapping_fn=_own_policy if per_seat else _role_policy)
    return config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=specs))


def _role_policy(agent_id: str, *_: Any, **__: Any) -> str:
    return role_of(agent_id)


def _own_policy(agent_id: str, *_: Any, **__: Any) -> str:
    return agent_id
