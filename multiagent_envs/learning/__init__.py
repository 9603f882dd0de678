"""Networks, policy files, and PPO on whole arrays."""
