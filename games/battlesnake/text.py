"""A game for the terminal. The characters alone tell it, if the colours are stripped."""

from games.battlesnake.scene import CELL, FOOD, HAZARD, Colour, Scene

_HEADS = {(0, 1): "/\\", (0, -1): "\\/", (-1, 0): "<:", (1, 0): ":>"}
_DOT: Colour = (90, 98, 128)


def draw_text(scene: Scene) -> str:
    hazards = {(x, y) for x, y in scene.hazards}
    cells = dict.fromkeys(hazards, _paint("~~", _DOT, HAZARD))
    for x, y in scene.food:
        cells[x, y] = _paint("()", FOOD, HAZARD if (x, y) in hazards else CELL)
    legend = []
    for seat, snake in enumerate(scene.snakes):
        skin = _paint(chr(ord("a") + seat) * 2, _darker(snake.colour), snake.colour)
        cells |= dict.fromkeys([(x, y) for x, y in snake.body], skin)
        cells |= {(x, y): _paint(_HEADS[snake.heading], CELL, snake.colour) for x, y in snake.body[:1]}
        legend.append(f"{skin} {snake.name}: {snake.cause or f'length {snake.length}, health {snake.health}'}")
    empty = _paint(" .", _DOT, CELL)
    board = ["".join(cells.get((x, y), empty) for x in range(scene.width)) for y in reversed(range(scene.height))]
    return "\n".join([f"Turn {scene.turn}", *board, *legend])


def _darker(colour: Colour) -> Colour:
    return colour[0] * 7 // 8, colour[1] * 7 // 8, colour[2] * 7 // 8


def _paint(text: str, ink: Colour, paper: Colour) -> str:
    return "\x1b[38;2;{};{};{};48;2;{};{};{}m{}\x1b[0m".format(*ink, *paper, text)
