"""Writing a game as a GIF."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from multiagent_envs.files import replacing

FRAME_SECONDS = 0.12
LAST_FRAME_SECONDS = 2.0
MAX_GIF_FRAMES = 1500


class Reel:
    """Frames are kept compressed: those of a long game would take a gigabyte. Any past the limit are dropped."""

    def __init__(self) -> None:
        self._frames: list[bytes] = []

    def add(self, pixels: NDArray[np.uint8]) -> None:
        if len(self._frames) < MAX_GIF_FRAMES:
            self._shape = pixels.shape
            self._frames.append(zlib.compress(pixels.tobytes(), 1))

    def save(self, path: Path) -> None:
        # One palette for all frames, so that still parts neither flicker nor are stored again.
        samples = map(self._unpack, [*self._frames[:: len(self._frames) // 4 + 1], self._frames[-1]])
        palette = Image.fromarray(np.concatenate([*samples])).quantize(255, Image.Quantize.MAXCOVERAGE)
        pictures = (Image.fromarray(self._unpack(frame)) for frame in self._frames)
        frames = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
        milliseconds = [1000 * FRAME_SECONDS] * (len(self._frames) - 1) + [1000 * LAST_FRAME_SECONDS]
        with replacing(path) as draft:
            next(frames).save(draft, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0)

    def _unpack(self, frame: bytes) -> NDArray[np.uint8]:
        return np.frombuffer(zlib.decompress(frame), np.uint8).reshape(self._shape)
