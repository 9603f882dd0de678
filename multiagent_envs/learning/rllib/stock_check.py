"""Telling the user what a stock RLlib config lacks, before RLlib fails on it or Tune waits for cores to run it on."""

from functools import cache, wraps
from typing import Any

from ray.rllib.algorithms.algorithm_config import AlgorithmConfig

from games.errors import InputError
from multiagent_envs.core.registry import names


@cache
def check_stock_configs() -> None:
    """Has RLlib's validation of a config also check that the config can run a game of this suite."""
    validate = AlgorithmConfig.validate

    @wraps(validate)
    def validate_for_our_games(config: Any) -> None:
        _require_runnable(config)
        validate(config)

    AlgorithmConfig.validate = validate_for_our_games


def _require_runnable(config: Any) -> None:
    name = config.env.removeprefix("multiagent_envs:") if isinstance(config.env, str) else None
    if name not in names(derived=True) or config.env_runner_cls or not config.enable_env_runner_and_connector_v2:
        return
    lacking = []
    if not config.is_multi_agent:
        lacking.append(
            '"policies": {"shared"} and "policy_mapping_fn": lambda *_, **__: "shared", as it has many agents'
        )
    elif (
        config.policy_mapping_fn is AlgorithmConfig.DEFAULT_POLICY_MAPPING_FN
        and "default_policy" not in config.policies
    ):
        lacking.append('"policy_mapping_fn", to say which policy plays each agent')
    reads_dicts = config._rl_module_spec or config._env_to_module_connector or config._learner_connector
    if not (reads_dicts or config.env_config.get("flat")):
        lacking.append('"env_config": {"flat": True}, as RLlib\'s default module cannot read a Dict observation')
    if lacking:
        raise InputError(
            f"stock RLlib cannot run {name} with this config. Add {'; and add '.join(lacking)}. "
            f'Or use config=mae.rllib_config("{name}"), or tune.run("BatchedPPO", config={{"env": "{name}"}})'
        )
