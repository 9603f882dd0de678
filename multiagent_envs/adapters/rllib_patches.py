"""Two changes to RLlib's own classes. They are made in place, so that a config written by hand gets them too."""

import secrets
from functools import cache, wraps
from typing import Any

from ray.rllib.connectors.module_to_env import NormalizeAndClipActions
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from games.compiler.randomness import child_seed
from multiagent_envs.adapters.opening import spread_seed
from multiagent_envs.core.rows import role_of


class ByRole(dict[str, Any]):
    """Values by agent id. An id that a birth took beyond the listed ones gets the value of its role's first."""

    def __missing__(self, agent: Any) -> Any:
        first = f"{role_of(str(agent))}_0"
        if first not in self:
            raise KeyError(agent)
        return self[first]


@cache
def admit_newborns() -> None:
    """Lets RLlib's action connector, which copies the spaces into a plain dict, act for ids that were not listed."""
    recompute = NormalizeAndClipActions.recompute_output_action_space

    @wraps(recompute)
    def recompute_by_role(connector: Any, *args: Any, **kwargs: Any) -> Any:
        space = recompute(connector, *args, **kwargs)
        if isinstance(connector._action_space_struct, dict):
            connector._action_space_struct = ByRole(connector._action_space_struct)
        return space

    NormalizeAndClipActions.recompute_output_action_space = recompute_by_role


@cache
def seed_apart(env_type: type[Any]) -> None:
    """Has a runner give each of its environments of this type a seed of its own.

    RLlib gives them all the same `env_config`, and its check then resets them all with seed 42. Its own seed is raised
    by the runner's index and by the environment's, so that neighbouring runners would share seeds too.
    """
    reset = MultiAgentEnvRunner._try_env_reset

    @wraps(reset)
    def reset_apart(runner: Any, *, seed: Any = None, options: Any = None) -> Any:
        envs, config = runner.env.envs, runner.config
        is_due = isinstance(seed, int) or (seed is None and not hasattr(runner.env, "is_seeded"))
        if is_due and isinstance(env := envs[0].unwrapped, env_type):
            if env.given_seed is not None:
                place = 2 * (runner.worker_index or 0) + config.in_evaluation
                seed = child_seed(env.given_seed, place if seed is None else seed)
            elif seed is None and not config.disable_env_checking:
                seed = secrets.randbits(64)
            seed, runner.env.is_seeded = spread_seed(seed, len(envs)), True
        return reset(runner, seed=seed, options=options)

    MultiAgentEnvRunner._try_env_reset = reset_apart
