"""Putting paint on [row, column, RGB] pixels, with smooth edges."""

import math
from typing import Any

import numpy as np

from games.compiler.compiling import helper, kernel
from games.compiler.intrinsics import clear
from games.errors import InputError


@kernel
def paint_boxes(pixels: Any, boxes: Any, bounds: tuple[int, int, int, int]) -> None:
    """A box is its middle, its reach from there, its corners' radius, and its colour: x, y, x, y, radius, R, G, B.

    Only what lies within `bounds` is painted: left, top, right and bottom.
    """
    for box in boxes:
        left, right = span(box[0], box[2], max(bounds[0], 0), min(bounds[2], pixels.shape[1]))
        for row in range(*span(box[1], box[3], max(bounds[1], 0), min(bounds[3], pixels.shape[0]))):
            paint_row(pixels[row], box, row, left, right)


@helper
def span(middle: float, reach: float, start: int, stop: int) -> tuple[int, int]:
    low, high = middle - reach, middle + reach + 1
    if not (low < stop and high > start and low < high):  # NaN too
        return 0, 0
    return int(max(low, start)), int(min(high, stop))


@helper
def paint_row(line: Any, box: Any, row: int, left: int, right: int) -> None:
    """From each end inwards, until the paint is solid."""
    colour = box[5], box[6], box[7]
    while left < right and coverage(box, left, row) < 1:
        mix(line[left], colour, coverage(box, left, row))
        left += 1
    while left < right and coverage(box, right - 1, row) < 1:
        mix(line[right - 1], colour, coverage(box, right - 1, row))
        right -= 1
    red, green, blue = int(box[5]), int(box[6]), int(box[7])
    for pixel in line[left:right]:
        pixel[0], pixel[1], pixel[2] = red, green, blue


@helper
def coverage(box: Any, column: int, row: int) -> float:
    radius = min(box[4], box[2], box[3])
    dx, dy = abs(column + 0.5 - box[0]) - box[2] + radius, abs(row + 0.5 - box[1]) - box[3] + radius
    outside = math.sqrt(dx * dx + dy * dy) if min(dx, dy) > 0 else max(dx, dy)
    return max(0.5 + radius - outside, 0.0)


@helper
def mix(pixel: Any, colour: Any, share: float) -> None:
    for channel in range(3):
        pixel[channel] += int((colour[channel] - pixel[channel]) * share)


@kernel
def paint_stencil(pixels: Any, stencil: Any, left: int, top: int, colour: tuple[int, int, int]) -> None:
    for row in range(max(top, 0), min(top + stencil.shape[0], pixels.shape[0])):
        for column in range(max(left, 0), min(left + stencil.shape[1], pixels.shape[1])):
            if stencil[row - top, column - left]:
                mix(pixels[row, column], colour, stencil[row - top, column - left] / 255)


def resize(pixels: Any, target: Any) -> None:
    """Each pixel of `target` becomes the mean of those that it covers."""
    if pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(f"a picture must be [row, column, RGB], but its shape is {pixels.shape}")
    _resize(np.ascontiguousarray(pixels, np.uint8).reshape(len(pixels), -1), np.empty(pixels[0].size, np.int32), target)


@kernel
def _resize(lines: Any, sums: Any, target: Any) -> None:
    for row in range(target.shape[0]):
        top, bottom = covered(row, target.shape[0], len(lines))
        clear(sums)
        for line in lines[top:bottom]:
            for at in range(len(sums)):
                sums[at] += line[at]
        for column in range(target.shape[1]):
            left, right = covered(column, target.shape[1], len(sums) // 3)
            for channel in range(3):
                total = 0
                for at in range(left, right):
                    total += sums[3 * at + channel]
                target[row, column, channel] = total / ((bottom - top) * (right - left)) + 0.5


@helper
def covered(place: int, places: int, size: int) -> tuple[int, int]:
    start = place * size // places
    return start, max((place + 1) * size // places, start + 1)
