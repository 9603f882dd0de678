"""A small Gymnasium environment with MineRL's spaces. It keeps the last action that it was given."""

import gymnasium
import numpy as np
from gymnasium import spaces

KEYS = ("forward", "back", "left", "right", "jump", "sneak", "sprint", "attack")
ENUMS = {"place": 7, "equip": 8, "craft": 5, "nearbyCraft": 8, "nearbySmelt": 3}


class Minecraft(gymnasium.Env):
    def __init__(self):
        compass = spaces.Dict({"angle": spaces.Box(-180, 180, (), np.float32)})
        inventory = spaces.Dict({item: spaces.Box(0, 2304, (), np.int32) for item in ("dirt", "log", "stone")})
        self.observation_space = spaces.Dict(
            {"pov": spaces.Box(0, 255, (64, 64, 3), np.uint8), "compass": compass, "inventory": inventory}
        )
        parts = {name: spaces.Discrete(size) for name, size in (dict.fromkeys(KEYS, 2) | ENUMS).items()}
        self.action_space = spaces.Dict({**parts, "camera": spaces.Box(-180, 180, (2,), np.float32)})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.time, self.action = self.time + 1, action
        return self.observe(), float(action["attack"]), self.np_random.random() < 0.1, self.time == 12, {}

    def observe(self):
        pov = self.np_random.integers(256, size=(64, 64, 3), dtype=np.uint8)
        inventory = {"dirt": np.int32(0), "log": np.int32(8), "stone": np.int32(self.time)}
        return {"pov": pov, "compass": {"angle": np.float32(90)}, "inventory": inventory}
