"""Lets RLlib act for agents that are born beyond `possible_agents`."""

from functools import cache, wraps
from typing import Any

from ray.rllib.connectors.module_to_env import NormalizeAndClipActions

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
    """RLlib's default action connector copies the action spaces into a plain dict, and fails on the first new id.

    It is changed in place, since a config written by hand has no other way to learn of births. Listed ids stay.
    """
    recompute = NormalizeAndClipActions.recompute_output_action_space

    @wraps(recompute)
    def recompute_by_role(connector: Any, *args: Any, **kwargs: Any) -> Any:
        space = recompute(connector, *args, **kwargs)
        if isinstance(connector._action_space_struct, dict):
            connector._action_space_struct = ByRole(connector._action_space_struct)
        return space

    NormalizeAndClipActions.recompute_output_action_space = recompute_by_role
