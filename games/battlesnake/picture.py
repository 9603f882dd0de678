"""How a game looks: the board, and each snake's name, length and health."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from games.battlesnake.config import Point
from games.battlesnake.scene import FOOD, HAZARD, Scene, SnakeScene
from games.battlesnake.state import MAX_HEALTH
from games.drawing.description import (
    DIRECTIONS,
    Board,
    Box,
    Card,
    Label,
    Picture,
    Sprite,
    Stamp,
    disc,
    mention,
    tag_of,
    tile,
)
from games.drawing.palette import BACKGROUND, CELL, WHITE, Colour, blend

LEAF: Colour = (110, 204, 110)
GIRTH, TAPERED, DISCS_A_SEGMENT = 0.36, 2, 8  # the last TAPERED segments narrow to half the girth
SHADES = 16  # of a body, from its tail to its head
# A cell without hazard, then cells with one, two, three, and four or more layers of it.
_GROUNDS = tile(0.47, CELL), *(tile(0.47, blend(HAZARD, FOOD, 0.12 * extra)) for extra in range(4))
_APPLE = Sprite(
    disc(0, 0.03, 0.27, FOOD), disc(-0.1, -0.05, 0.06, blend(FOOD, WHITE, 0.6)), disc(0.09, -0.27, 0.08, LEAF)
)
_HEADINGS = {(dx, -dy): name for name, (dx, dy) in DIRECTIONS.items()}
_FATES = {
    "out-of-health": "starved",
    "hazard": "ran out of health in a hazard",
    "wall-collision": "ran into a wall",
    "snake-self-collision": "ran into itself",
    "snake-collision": "ran into {}",
    "head-collision": "died head to head with {}",
    "squad-eliminated": "went out with its team",
    "eliminated": "was eliminated",
}


def describe(scene: Scene) -> Picture:
    """Describes a scene. The game counts y upwards, and a picture downwards."""
    ground = np.zeros((scene.height, scene.width), np.intp)
    for (x, y), layers in Counter(scene.hazards).items():
        if 0 <= x < scene.width and 0 <= y < scene.height:
            ground[y, x] = min(layers, len(_GROUNDS) - 1)
    stamps: list[Stamp] = [(_APPLE, x, y) for x, y in scene.food]
    for seat, snake in sorted(enumerate(scene.snakes), key=lambda pair: bool(pair[1].body)):  # the dead lie below
        stamps += _snake(scene, seat, snake)
    board = Board(ground[::-1], _GROUNDS, [(sprite, x, scene.height - 1 - y) for sprite, x, y in stamps])
    cards = [_card(scene, seat, snake) for seat, snake in enumerate(scene.snakes)]
    return Picture(board, cards, "Turn", scene.turn, plotted="Length")


def _card(scene: Scene, seat: int, snake: SnakeScene) -> Card:
    killer = "a snake" if snake.killer is None else mention(tag_of(snake.killer), scene.snakes[snake.killer].name)
    fates = (_FATES.get(cause, cause).replace("{}", killer) for cause in (snake.cause or "").split(" or "))
    head = next(iter(snake.body or snake.corpse), None)
    return Card(
        snake.name,
        seat,
        tag_of(seat),
        snake.colour,
        note="out" if snake.cause else f"length {len(snake.body)}",
        share=snake.health / MAX_HEALTH,
        level=len(snake.body),
        fate=" or ".join(fates),
        place=head and (head[0], scene.height - 1 - head[1]),
        heading=head and _HEADINGS[snake.heading],
        team=snake.team,
    )


def _snake(scene: Scene, seat: int, snake: SnakeScene) -> Iterator[Stamp]:
    if not (body := snake.body or snake.corpse):
        return
    colour = snake.colour if snake.body else blend(snake.colour, BACKGROUND, 0.62)
    for from_tail, ((x, y), (next_x, next_y)) in enumerate(pairwise(reversed(body))):
        dx, dy = (next_x - x + 1) % scene.width - 1, (next_y - y + 1) % scene.height - 1
        if abs(dx) + abs(dy) > 1:  # a gap, which only an edited file can have
            continue
        sprite = _segment(dx, -dy, min(from_tail, TAPERED), colour, SHADES * from_tail // (len(body) - 1))
        yield sprite, x, y
        if (x + dx, y + dy) != (next_x, next_y):  # on a wrapped board, it leaves by one edge and enters by the other
            yield sprite, next_x - dx, next_y - dy
    (x, y), (dx, dy) = body[0], snake.heading
    yield _head((dx, -dy), colour, bool(snake.body)), x, y
    has_neck = len(body) > 1 and body[1] != body[0]
    yield _letter(seat, has_neck), *body[has_neck]


@lru_cache(8192)
def _segment(dx: int, dy: int, from_tail: int, colour: Colour, shade: int) -> Sprite:
    colour = blend(colour, BACKGROUND, 0.4 * (1 - shade / SHADES))
    if from_tail == TAPERED:
        return Sprite(Box(dx / 2, dy / 2, GIRTH + abs(dx) / 2, GIRTH + abs(dy) / 2, colour, GIRTH))
    shares = (step / DISCS_A_SEGMENT for step in range(DISCS_A_SEGMENT + 1))
    return Sprite(*(disc(dx * at, dy * at, GIRTH * (1 + (from_tail + at) / TAPERED) / 2, colour) for at in shares))


@lru_cache(256)
def _head(heading: Point, colour: Colour, is_alive: bool) -> Sprite:
    (dx, dy), shapes = heading, [disc(0, 0, 0.43, colour)]
    for side in (-0.19, 0.19) if is_alive else ():
        shapes.append(disc(0.1 * dx + side * dy, 0.1 * dy + side * dx, 0.135, WHITE))
        shapes.append(disc(0.15 * dx + side * dy, 0.15 * dy + side * dx, 0.07, BACKGROUND))
    return Sprite(*shapes)


@lru_cache(64)
def _letter(seat: int, is_on_neck: bool) -> Sprite:
    """A snake that is still coiled on one cell has its letter under its eyes."""
    y, size = (0, 0.5) if is_on_neck else (0.21, 0.36)
    return Sprite(Label(0, y, size, tag_of(seat), BACKGROUND))
