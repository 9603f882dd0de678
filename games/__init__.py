"""Game simulators. Nothing here knows about an RL library."""
