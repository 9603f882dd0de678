"""DQN's replay buffer, for games whose agents come and go."""

from typing import Any

from ray.rllib.utils.replay_buffers.multi_agent_episode_buffer import MultiAgentEpisodeReplayBuffer


class BirthsEpisodeReplayBuffer(MultiAgentEpisodeReplayBuffer):
    """The name must end in `EpisodeReplayBuffer`, because RLlib checks for that."""

    def add(self, episodes: Any) -> None:
        # RLlib can leave an agent a pending reward of 0 with no pending action, and then fails to join the chunks.
        for episode in episodes if isinstance(episodes, list) else [episodes]:
            for agent in episode._hanging_rewards_end.keys() - episode._hanging_actions_end.keys():
                del episode._hanging_rewards_end[agent]
        super().add(episodes)
