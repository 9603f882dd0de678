"""A round as pixels: the board, and beside it each agent's name and score."""

from typing import Any

import numpy as np

from games.bomberman.scene import COIN, CRATE, FIRE, SMOKE, WALL, AgentScene, Scene
from games.bomberman.state import BOMB_TIMER
from games.drawing.canvas import Canvas, Gauge, Pixels
from games.drawing.palette import BACKGROUND, CELL, WHITE, Colour, blend

FULL_BAR = 15  # the score that fills a bar, unless an agent has more


def draw_picture(scene: Scene) -> Pixels:
    most = max(FULL_BAR, *(agent.score for agent in scene.agents))
    ground = np.array([[*map("#.x".index, row)] for row in scene.field], np.intp)
    gauges = [_gauge(agent, most) for agent in scene.agents]
    return _Board(scene).finish(ground, (_wall, _floor, _crate), f"Step {scene.step}", gauges)


def _gauge(agent: AgentScene, most: int) -> Gauge:
    is_out = bool(agent.cause)
    return Gauge(agent.name, agent.colour, f"{agent.score}{', out' * is_out}", agent.score / most, is_out)


def _wall(canvas: Canvas) -> None:
    canvas.tile(0, 0, 0.48, 0.48, WALL)


def _floor(canvas: Canvas) -> None:
    canvas.tile(0, 0, 0.48, 0.48, CELL)


def _crate(canvas: Canvas) -> None:
    _floor(canvas)
    canvas.tile(0, 0, 0.42, 0.42, blend(CRATE, BACKGROUND, 0.35))
    for plank in (-0.24, 0, 0.24):
        canvas.tile(0, plank, 0.35, 0.085, CRATE, 0.04)


class _Board(Canvas):
    def __init__(self, scene: Scene) -> None:
        super().__init__()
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

    def _streak(self, cells: set[tuple[int, int]], reach: float, colour: Colour) -> None:
        for x, y in cells:
            for dx, dy in ((0, 0), (1, 0), (0, 1)):
                if (x + dx, y + dy) in cells:
                    self.tile(x + dx / 2, y + dy / 2, reach + dx / 2, reach + dy / 2, colour, reach * 0.9)

    def _bomb(self, bomb: dict[str, Any], colour: Colour) -> None:
        (x, y), heat = bomb["xy"], min(max(1 - bomb["timer"] / (BOMB_TIMER - 1), 0), 1)
        self.disc(x, y, 0.46, colour)
        self.disc(x, y, 0.37, BACKGROUND)
        self.disc(x, y, 0.1 + 0.17 * heat, FIRE)

    def _agent(self, agent: AgentScene) -> None:
        x, y = agent.x, agent.y
        self.tile(x, y, 0.37, 0.37, agent.colour, 0.26)
        self.tile(x, y - 0.04, 0.27, 0.15, BACKGROUND)
        for side in (-0.12, 0.12):
            self.disc(x + side, y - 0.04, 0.07, WHITE)
