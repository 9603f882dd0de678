"""A round as pixels: the board, and beside it each agent's name and score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.bomberman.scene import COIN, CRATE, FIRE, SMOKE, WALL, AgentScene, Scene
from games.bomberman.state import BOMB_TIMER
from games.canvas import Canvas, Gauge, compose
from games.palette import BACKGROUND, CELL, WHITE, Colour, blend

FULL_BAR = 15  # points, unless somebody has more


def draw_picture(scene: Scene) -> NDArray[np.uint8]:
    most = max(FULL_BAR, *(agent.score for agent in scene.agents))
    gauges = [
        Gauge(
            agent.name,
            agent.colour,
            f"{agent.score}{', out' * bool(agent.cause)}",
            agent.score / most,
            bool(agent.cause),
        )
        for agent in scene.agents
    ]
    return compose(_Board(scene).finish(), f"Step {scene.step}", gauges)


class _Board(Canvas):
    def __init__(self, scene: Scene) -> None:
        super().__init__(len(scene.field), len(scene.field))
        for y, row in enumerate(scene.field):
            for x, cell in enumerate(row):
                self._ground(x, y, cell)
        self._streak(scene.smoke, 0.24, SMOKE)
        self._streak(scene.fire, 0.4, FIRE)
        self._streak(scene.fire, 0.18, blend(COIN, WHITE, 0.4))
        for x, y in scene.coins:
            self.disc(x, y, 0.3, blend(COIN, BACKGROUND, 0.25))
            self.disc(x, y, 0.22, COIN)
        for bomb in scene.bombs:
            self._bomb(bomb, scene.agents[bomb["owner"]].colour)
        for agent in scene.agents:
            if not agent.cause:
                self._agent(agent)

    def _ground(self, x: int, y: int, cell: str) -> None:
        self.tile(x, y, 0.48, 0.48, WALL if cell == "#" else CELL)
        if cell == "x":
            self.tile(x, y, 0.42, 0.42, blend(CRATE, BACKGROUND, 0.35))
            for plank in (-0.24, 0, 0.24):
                self.tile(x, y + plank, 0.35, 0.085, CRATE, 0.04)

    def _streak(self, cells: set[tuple[int, int]], reach: float, colour: Colour) -> None:
        for x, y in cells:
            for dx, dy in ((0, 0), (1, 0), (0, 1)):
                if (x + dx, y + dy) in cells:
                    self.tile(x + dx / 2, y + dy / 2, reach + dx / 2, reach + dy / 2, colour, reach * 0.9)

    def _bomb(self, bomb: dict[str, Any], colour: Colour) -> None:
        (x, y), heat = bomb["xy"], 1 - bomb["timer"] / (BOMB_TIMER - 1)
        self.disc(x, y, 0.46, colour)
        self.disc(x, y, 0.37, BACKGROUND)
        self.disc(x, y, 0.1 + 0.17 * heat, FIRE)

    def _agent(self, agent: AgentScene) -> None:
        x, y = agent.x, agent.y
        self.tile(x, y, 0.37, 0.37, agent.colour, 0.26)
        self.tile(x, y - 0.04, 0.27, 0.15, BACKGROUND)
        for side in (-0.12, 0.12):
            self.disc(x + side, y - 0.04, 0.07, WHITE)
