"""A game for the terminal. The characters alone tell it, if the colours are stripped."""

from games.battlesnake.scene import FOOD, HAZARD, Scene
from games.drawing.palette import BACKGROUND, CELL, DOT, blend, paint

_HEADS = {(0, 1): "/\\", (0, -1): "\\/", (-1, 0): "<:", (1, 0): ":>"}


def draw_text(scene: Scene) -> str:
    hazards = {(x, y) for x, y in scene.hazards}
    cells = dict.fromkeys(hazards, paint("~~", DOT, HAZARD))
    for x, y in scene.food:
        cells[x, y] = paint("()", FOOD, HAZARD if (x, y) in hazards else CELL)
    legend = []
    for seat, snake in enumerate(scene.snakes):
        skin = paint(chr(ord("a") + seat) * 2, blend(snake.colour, BACKGROUND, 0.14), snake.colour)
        cells |= dict.fromkeys([(x, y) for x, y in snake.body], skin)
        cells |= {(x, y): paint(_HEADS[snake.heading], CELL, snake.colour) for x, y in snake.body[:1]}
        legend.append(f"{skin} {snake.name}: {snake.cause or f'length {len(snake.body)}, health {snake.health}'}")
    empty = paint(" .", DOT, CELL)
    board = ["".join(cells.get((x, y), empty) for x in range(scene.width)) for y in reversed(range(scene.height))]
    return "\n".join([f"Turn {scene.turn}", *board, *legend])
