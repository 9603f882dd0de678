"""Writing a game as a GIF."""

import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from games.drawing.description import FRAME_SECONDS
from multiagent_envs.files import replacing

LAST_FRAME_SECONDS = 2.0
MAX_GIF_FRAMES = 1500
EXACT_COLOURS = 16  # the commonest, which fill areas large enough to show a slight tint
SAMPLE_STRIDE = 3  # pixels between those whose colours the palette is chosen from


class Reel:
    """Collects the first `MAX_GIF_FRAMES` frames of a GIF. Each is resized to the size of the first."""

    def __init__(self) -> None:
        self._frames: list[bytes] = []  # compressed, since those of a long game would take a gigabyte
        self._colours: Counter[object] = Counter()

    def add(self, pixels: NDArray[np.uint8]) -> None:
        if len(self._frames) == MAX_GIF_FRAMES:
            return
        picture = Image.fromarray(pixels).convert("RGB")
        if not self._frames:
            self._size = picture.size
        self._frames.append(zlib.compress(picture.resize(self._size).tobytes(), 1))
        width, height = picture.width // SAMPLE_STRIDE + 1, picture.height // SAMPLE_STRIDE + 1
        sample = picture.resize((width, height), Image.Resampling.NEAREST)
        self._colours.update({colour: count for count, colour in sample.getcolors(width * height) or ()})

    def save(self, path: Path, seconds: float = FRAME_SECONDS) -> None:
        """Writes the GIF. It shows each frame for `seconds`, and rests on the last."""
        # All frames share one palette, so that still parts neither flicker nor are stored again.
        colours = np.array([colour for colour, _ in self._colours.most_common()], np.uint8)
        palette = Image.fromarray(colours[None]).quantize(255 - EXACT_COLOURS, Image.Quantize.MAXCOVERAGE)
        palette.putpalette([*colours[:EXACT_COLOURS].ravel().tolist(), *(palette.getpalette() or ())])
        pictures = (Image.frombytes("RGB", self._size, zlib.decompress(frame)) for frame in self._frames)
        frames = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
        milliseconds = [1000 * seconds] * (len(self._frames) - 1) + [1000 * LAST_FRAME_SECONDS]
        with replacing(path) as draft:
            next(frames).save(draft, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0)
