"""A stock RLlib connector, made to cope with births."""

from typing import Any

from ray.rllib.connectors.module_to_env import NormalizeAndClipActions

from multiagent_envs.adapters.rllib import ByRole


class FitActionsOfAnyAgent(NormalizeAndClipActions):
    """RLlib's own knows only the ids in `possible_agents`, and fails on the first child beyond them."""

    def recompute_output_action_space(self, *args: Any, **kwargs: Any) -> Any:
        space = super().recompute_output_action_space(*args, **kwargs)
        self._action_space_struct: Any = ByRole(self._action_space_struct)
        return space


def fit_actions(*_: Any, **__: Any) -> FitActionsOfAnyAgent:
    return FitActionsOfAnyAgent(normalize_actions=True, clip_actions=False)
