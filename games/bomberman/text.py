"""A round for the terminal. The characters alone tell it, if the colours are stripped."""

from games.bomberman.scene import COIN, CRATE, FIRE, SMOKE, WALL, Scene
from games.drawing.palette import BACKGROUND, CELL, DOT, blend, paint

_GROUND = {
    "#": paint("##", WALL, WALL),
    "x": paint("[]", blend(CRATE, BACKGROUND, 0.4), CRATE),
    ".": paint(" .", DOT, CELL),
}


def draw_text(scene: Scene) -> str:
    cells = dict.fromkeys(scene.smoke, paint("~~", DOT, SMOKE)) | dict.fromkeys(scene.fire, paint("**", COIN, FIRE))
    cells |= {(x, y): paint("()", COIN, FIRE if (x, y) in scene.fire else CELL) for x, y in scene.coins}
    timers = {(bomb["xy"][0], bomb["xy"][1]): bomb["timer"] for bomb in scene.bombs}
    cells |= {place: paint(f"@{timer}", FIRE, BACKGROUND) for place, timer in timers.items()}
    legend = []
    for letter, agent in zip("ABCD", scene.agents, strict=False):
        if not agent.cause:
            cells[agent.x, agent.y] = paint(f"{letter}{timers.get((agent.x, agent.y), letter)}", CELL, agent.colour)
        note = f", {agent.cause}" if agent.cause else ""
        legend.append(f"{paint(letter * 2, CELL, agent.colour)} {agent.name}: score {agent.score}{note}")
    board = [
        "".join(cells.get((x, y), _GROUND[cell]) for x, cell in enumerate(row)) for y, row in enumerate(scene.field)
    ]
    return "\n".join([f"Step {scene.step}", *board, *legend])
