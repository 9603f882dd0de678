"""How a game that has a `Scene` draws its snapshots."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from games.drawing.description import Picture


class Look(NamedTuple):
    scene_of: Callable[[Mapping[str, Any], Sequence[str] | None], Any]  # from a snapshot and the players' names
    draw_text: Callable[[Any], str]
    describe: Callable[[Any], Picture]


class DrawsScenes:
    """A mixin for a batch that hides nothing from any seat."""

    _look: ClassVar[Look]

    @classmethod
    def draw_snapshot(cls, snapshot: Mapping[str, Any], mode: str, names: Sequence[str] | None) -> Any:
        from games.drawing.canvas import paint_picture

        scene = cls._look.scene_of(snapshot, names)
        return cls._look.draw_text(scene) if mode == "ansi" else paint_picture(cls._look.describe(scene))

    @classmethod
    def describe_snapshot(
        cls, snapshot: Mapping[str, Any], names: Sequence[str] | None, seat: int | None = None
    ) -> Picture:
        return cls._look.describe(cls._look.scene_of(snapshot, names))
