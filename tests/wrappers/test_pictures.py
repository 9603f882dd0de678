"""Pictures and GIFs show all that they are given."""

import numpy as np
import pytest
from PIL import Image, ImageSequence

import multiagent_envs as mae
from games.drawing.canvas import BOARD, MARGIN
from games.drawing.palette import CELL, SEAT_COLOURS
from multiagent_envs.wrappers.gif import Reel


def gif_of(pictures, path):
    reel = Reel()
    for pixels in pictures:
        reel.add(pixels)
    reel.save(path)
    with Image.open(path) as gif:
        return [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(gif)]


def test_a_gif_keeps_a_colour_that_only_one_frame_has(tmp_path):
    pictures = np.zeros((20, 24, 24, 3), np.uint8)
    for number, pixels in enumerate(pictures):
        pixels[number] = 255
    pictures[3, 8:16, 8:16] = (255, 96, 0)
    assert abs(gif_of(pictures, tmp_path / "flash.gif") - pictures).max() < 8


def test_a_gif_keeps_its_background_exactly_among_many_colours(tmp_path):
    pictures = np.random.default_rng(0).integers(256, size=(2, 120, 120, 3), dtype=np.uint8)
    pictures[:, :60] = CELL
    assert (np.array(gif_of(pictures, tmp_path / "busy.gif"))[:, :60] == CELL).all()


def test_a_gif_takes_frames_of_any_size_and_with_alpha(tmp_path):
    pictures = [np.full((8, 6, 3), 40, np.uint8), np.full((16, 12, 4), 255, np.uint8), np.full((4, 3), 120, np.uint8)]
    frames = gif_of(pictures, tmp_path / "mixed.gif")
    np.testing.assert_equal(frames, [np.full((8, 6, 3), grey) for grey in (40, 255, 120)])


@pytest.mark.parametrize("start", ["line\n" * 4, "line\n" * 11, "word " * 24, "w" * 70])
def test_the_picture_of_a_text_shows_its_end(start):
    first, second = (mae.Batch.draw_snapshot({"text": start + end}, "rgb_array", None) for end in "AO")
    assert first.shape == second.shape == (160, 720, 3)
    assert (first != second).any()


def test_a_head_is_a_smooth_disc_on_its_cell():
    batch = mae.make_batch("battlesnake-v0", 1, 0, num_snakes=1, map={"starts": [(2, 7)]})
    batch.reset()
    side = BOARD // 11
    cell = batch.render("rgb_array")[MARGIN + 3 * side :, MARGIN + 2 * side :][:side, :side]
    below_the_eyes = cell[side // 2 + 4 : -4, 2:-2, 1].astype(int)
    below_the_eyes = np.delete(below_the_eyes, range(11, 25), axis=1)  # where its letter is
    assert (below_the_eyes.min(), below_the_eyes.max()) == (CELL[1], SEAT_COLOURS[0][1])
    assert len(np.unique(below_the_eyes)) > 8
    assert abs(below_the_eyes - below_the_eyes[:, ::-1]).max() < 24
