"""Ready RLlib configs: for the stock algorithms, and for the batched PPO."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import torch
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.impala import IMPALAConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec

from games.errors import InputError, known
from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.core.batch import Batch
from multiagent_envs.core.global_state import global_state
from multiagent_envs.core.registry import lookup
from multiagent_envs.core.rows import role_of
from multiagent_envs.learning.limits import require_small_networks, require_small_updates
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.rllib.module import MaskedModule, MaskedQModule, MaskedTargetModule
from multiagent_envs.learning.rllib.ppo import BatchedPPOConfig
from multiagent_envs.learning.rllib.ray_setup import register_envs
from multiagent_envs.learning.rllib.replay_buffer import BirthsEpisodeReplayBuffer
from multiagent_envs.learning.rllib.stock_runner import MendedEnvRunner
from multiagent_envs.learning.settings import (
    ALGORITHMS,
    LEAGUE,
    PolicySettings,
    PPOSettings,
    require_fit,
    require_seatable,
)

LONGEST_WAIT = 1000  # steps
_V_TRACE = {"lr": 1e-3, "entropy_coeff": 0.01, "vf_loss_coeff": 0.5}
# RLlib's default replay buffer takes one agent only. It searches `type` for a name, so that must be a string.
_REPLAY = {
    "replay_buffer_config": {
        "type": f"{BirthsEpisodeReplayBuffer.__module__}.{BirthsEpisodeReplayBuffer.__name__}",
        "capacity": 50_000,
    },
    "train_batch_size_per_learner": 128,
}
_STOCK: dict[str, tuple[Any, Any, dict[str, Any]]] = {
    "ppo": (PPOConfig, MaskedModule, {}),
    "appo": (APPOConfig, MaskedTargetModule, _V_TRACE),
    "impala": (IMPALAConfig, MaskedModule, _V_TRACE),
    "dqn": (DQNConfig, MaskedQModule, _REPLAY),
}


def rllib_config(name: str, algo: str = "PPO", **options: Any) -> Any:
    """Returns an RLlib config for stock PPO, APPO, IMPALA or DQN.

    `options` are the game's own, and the training settings from `network` to `policies`.
    """
    algo = known("algorithm", algo, ALGORITHMS)
    settings, env_options = PolicySettings.take_from(options, lookup(name).batch_type.options_type)
    batch, (config_type, module, training) = lookup(name).make_batch(1, **env_options), _STOCK[algo]
    require_fit(algo, settings, batch, is_batched=False)
    config = _with_policies(config_type().training(**deepcopy(training)), module, name, batch, settings, env_options)
    if batch.seats_are_roles:  # with hundreds of agents, a batch of 4,000 game steps would take minutes
        config.multi_agent(count_steps_by="agent_steps").env_runners(rollout_fragment_length=8)
    elif settings.network == "lstm":  # RLlib looks this far back for the state of an agent that has been waiting
        config.env_runners(episode_lookback_horizon=LONGEST_WAIT)
    # RLlib's remote runners and learners would leave a two-core laptop no core for Tune to place the trial on.
    return config.env_runners(num_env_runners=0, env_runner_cls=MendedEnvRunner).learners(num_learners=0)


def batched_config(name: str, **options: Any) -> BatchedPPOConfig:
    """Returns an RLlib config for the batched PPO. `options` are the game's own, and PPO's training settings."""
    settings, env_options = PPOSettings.take_from(options, lookup(name).batch_type.options_type)
    batch = lookup(name).make_batch(1, **env_options)
    require_fit("ppo", settings, batch, is_batched=True)
    if LEAGUE in settings.opponents:
        raise InputError("a league is kept by `train`; a config takes only fixed opponents")
    require_seatable(settings.opponents, batch)
    require_small_updates(settings, batch)
    config = _with_policies(BatchedPPOConfig(), MaskedModule, name, batch, settings, env_options)
    config.batched(num_games=settings.num_games, opponents=settings.opponents, optimizer=settings.optimizer)
    config.games_device, config.runners_learn = settings.device, settings.workers > 0
    return with_hardware(config, settings).training(**training_arguments(settings))


def with_hardware(config: Any, settings: PPOSettings) -> Any:
    """Set the workers, or the runners and learners. A remote one takes its GPU from the cluster."""
    if settings.workers:
        return config.env_runners(num_env_runners=settings.workers, num_gpus_per_env_runner=int(uses_gpu(settings)))
    if settings.gpu and not (torch.cuda.is_available() or settings.learners):
        raise InputError("gpu is true, but torch finds no CUDA device")
    config.learners(num_learners=settings.learners, num_gpus_per_learner=int(uses_gpu(settings)))
    return config.env_runners(num_env_runners=settings.runners)


def uses_gpu(settings: PPOSettings) -> bool:
    return settings.device == "cuda" or (torch.cuda.is_available() if settings.gpu is None else settings.gpu)


def training_arguments(settings: PPOSettings) -> dict[str, Any]:
    """Returns the settings as arguments for `PPOConfig.training`."""
    return {
        "train_batch_size_per_learner": settings.batch_size // max(settings.learners, 1),
        "minibatch_size": min(settings.minibatch_size, settings.batch_size // max(settings.learners, 1)),
        "num_epochs": settings.epochs,
        "lr": settings.lr,
        "gamma": settings.gamma,
        "lambda_": settings.gae_lambda,
        "clip_param": settings.clip,
        "entropy_coeff": settings.entropy,
        "use_kl_loss": False,
        "vf_loss_coeff": settings.value_weight,
        # RLlib's clip leaves no gradient where the value is most wrong.
        "vf_clip_param": float("inf"),
        "grad_clip": 1.0,
    }


def _with_policies(
    config: Any, module: Any, name: str, batch: Batch[Any], settings: PolicySettings, options: Mapping[str, Any]
) -> Any:
    require_small_networks(settings, batch)
    per_seat = settings.policies == "per-seat" and not batch.seats_are_roles
    shape = {field: getattr(settings, field) for field in NetworkOptions.model_fields}
    if isinstance(settings, PPOSettings) and settings.critic == "global":
        shape["global_state"] = {"space": global_state(batch).space, "seats": batch.num_seats}
    if isinstance(settings, PPOSettings) and settings.device == "cuda":
        shape["bfloat16"] = True
    specs = {
        policy: RLModuleSpec(module, agent_space(role), role.action_space, model_config={**shape, "max_seq_len": 20})
        for role in batch.roles.values()
        for policy in (map(role.agent_id, range(batch.num_seats)) if per_seat else [role.name])
    }
    register_envs()
    config.environment(name, env_config=dict(options))
    config.multi_agent(policies=set(specs), policy_mapping_fn=_own_policy if per_seat else _role_policy)
    return config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=specs))


def _role_policy(agent_id: str, *_: Any, **__: Any) -> str:
    return role_of(agent_id)


def _own_policy(agent_id: str, *_: Any, **__: Any) -> str:
    return agent_id
