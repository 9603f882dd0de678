"""How a round looks: the board, and each agent's name and score."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from games.bomberman.scene import COIN, CRATE, FIRE, SMOKE, WALL, AgentScene, Scene
from games.bomberman.state import BOMB_TIMER
from games.drawing.description import Board, Box, Card, Label, Picture, Sprite, Stamp, disc, mention, tag_of, tile
from games.drawing.palette import BACKGROUND, CELL, WHITE, Colour, blend

FULL_BAR = 15  # the score that fills a bar, unless an agent has more
GLOW = blend(COIN, WHITE, 0.4)
_FLOOR = tile(0.48, CELL)
_PLANKS = (Box(0, y, 0.35, 0.085, CRATE, 0.04) for y in (-0.24, 0, 0.24))
_CRATE = Sprite(*_FLOOR.shapes, Box(0, 0, 0.42, 0.42, blend(CRATE, BACKGROUND, 0.35)), *_PLANKS)
_GROUNDS = tile(0.48, WALL), _FLOOR, _CRATE
_COIN = Sprite(disc(0, 0, 0.3, blend(COIN, BACKGROUND, 0.25)), disc(0, 0, 0.22, COIN))


def describe(scene: Scene) -> Picture:
    ground = np.array([[*map("#.x".index, row)] for row in scene.field], np.intp)
    bombs = [(scene.agents[bomb["owner"]].colour, bomb["timer"], *bomb["xy"]) for bomb in scene.bombs]
    stamps = [
        *_streak(scene.smoke, 0.24, SMOKE),
        *_streak(scene.fire, 0.4, FIRE),
        *_streak(scene.fire, 0.18, GLOW),
        *((_COIN, x, y) for x, y in scene.coins),
        *((_bomb(colour, timer), x, y) for colour, timer, x, y in bombs),
        *((_agent(seat, each.colour), each.x, each.y) for seat, each in enumerate(scene.agents) if not each.cause),
    ]
    cards = [_card(scene, seat, agent) for seat, agent in enumerate(scene.agents)]
    return Picture(Board(ground, _GROUNDS, stamps), cards, "Step", scene.step, plotted="Score", is_scored=True)


def _card(scene: Scene, seat: int, agent: AgentScene) -> Card:
    return Card(
        agent.name,
        seat,
        tag_of(seat),
        agent.colour,
        note=f"score {agent.score}{', out' * bool(agent.cause)}",
        share=agent.score / max(FULL_BAR, *(each.score for each in scene.agents)),
        level=agent.score,
        fate=_fate(scene, agent),
        place=(agent.x, agent.y),
        team=agent.team,
    )


def _fate(scene: Scene, agent: AgentScene) -> str:
    killers = " and ".join(mention(tag_of(seat), scene.agents[seat].name) for seat in agent.killers)
    fates = {
        "killed-self": "blew itself up",
        "killed-by-rival": f"was blown up by {killers or 'a rival'}",
        "killed-by-team-mate": f"was blown up by its team-mate {killers}".strip(),
    }
    return fates.get(agent.cause, agent.cause) if agent.cause else ""


def _streak(cells: set[tuple[int, int]], reach: float, colour: Colour) -> Iterator[Stamp]:
    """Yields fire or smoke that joins each cell to its neighbours."""
    for x, y in sorted(cells):
        yield _link((x + 1, y) in cells, (x, y + 1) in cells, reach, colour), x, y


@lru_cache(16)
def _link(right: bool, down: bool, reach: float, colour: Colour) -> Sprite:
    arms = dict.fromkeys([(right / 2, 0.0), (0.0, down / 2)])
    return Sprite(*(Box(dx, dy, reach + dx, reach + dy, colour, reach * 0.9) for dx, dy in arms))


@lru_cache(64)
def _bomb(colour: Colour, timer: int) -> Sprite:
    heat = min(max(1 - timer / (BOMB_TIMER - 1), 0), 1)
    return Sprite(disc(0, 0, 0.49, colour), disc(0, 0, 0.41, BACKGROUND), disc(0, 0, 0.1 + 0.19 * heat, FIRE))


@lru_cache(16)
def _agent(seat: int, colour: Colour) -> Sprite:
    eyes = (disc(side, -0.2, 0.055, WHITE) for side in (-0.1, 0.1))
    body, visor = Box(0, 0, 0.36, 0.44, colour, 0.26), Box(0, -0.2, 0.24, 0.11, BACKGROUND)
    return Sprite(body, visor, *eyes, Label(0, 0.16, 0.52, tag_of(seat), BACKGROUND))
