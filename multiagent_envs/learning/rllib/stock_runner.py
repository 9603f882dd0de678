"""RLlib's own runner, mended for games whose agents come and go, and for short episodes."""

import math
from typing import Any

from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.utils.metrics import NUM_AGENT_STEPS_SAMPLED


class MendedEnvRunner(MultiAgentEnvRunner):
    episodes_to_numpy: bool

    def _sample(self, **arguments: Any) -> list[Any]:
        """Convert episodes to arrays once. RLlib would convert all the ended episodes again on every step."""
        converts, self.episodes_to_numpy = self.episodes_to_numpy, False
        try:
            episodes = super()._sample(**arguments)
        finally:
            self.episodes_to_numpy = converts
        return [episode.to_numpy() for episode in episodes] if converts else episodes

    def get_metrics(self) -> dict[str, Any]:
        """Drop the NaN counts of agents that took no step. RLlib fails on them if batches are in agent steps."""
        metrics = super().get_metrics()
        counts = metrics.get(NUM_AGENT_STEPS_SAMPLED, {})
        for agent in [agent for agent, count in counts.items() if math.isnan(count)]:
            del counts[agent]
        return metrics
