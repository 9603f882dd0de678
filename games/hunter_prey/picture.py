"""How a world looks: its grass and animals, and each species' population as a share of its limit."""

from games.drawing.description import Board, Box, Card, Picture, Sprite, disc, tile
from games.drawing.palette import CELL
from games.hunter_prey.scene import COLOURS, GRASS, Scene
from games.hunter_prey.state import HUNTER, PREY

_PLURALS = ("hunters", "prey")
# Hunters are square and prey round, so that colour alone need not tell them apart.
_ANIMALS = (), (disc(0, 0, 0.42, COLOURS[PREY]),), (Box(0, 0, 0.48, 0.48, COLOURS[HUNTER], 0.18),)
_CELLS = tuple(Sprite(*tile(0.5, ground, 0).shapes, *animal) for animal in _ANIMALS for ground in (CELL, GRASS))


def describe(scene: Scene) -> Picture:
    cards = [
        Card(
            name,
            seat if seat >= 0 else None,
            tag="",
            colour=colour,
            note=f"{count:,} alive",
            share=count / scene.capacity,
            level=count,
            fate="" if count else "died out",
            place=eldest,
        )
        for name, seat, colour, count, eldest in zip(
            scene.names, scene.seats, COLOURS, scene.counts, scene.eldest, strict=True
        )
    ]
    board = Board(scene.cells, _CELLS)
    return Picture(board, cards, "Step", scene.step, plotted="Population", result=_result(scene))


def _result(scene: Scene) -> str:
    extinct = [f"the {name}" for name, count in zip(_PLURALS, scene.counts, strict=True) if not count]
    return f"{' and '.join(extinct).capitalize()} died out" if extinct else "Both species survived"
