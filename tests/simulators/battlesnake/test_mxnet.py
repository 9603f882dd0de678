import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest

import multiagent_envs as mae
from games.battlesnake import Game
from multiagent_envs.learning.mxnet_snake import MXNetSnake, _shapes


@pytest.fixture
def folder(reference):
    return Path(os.environ["MULTIAGENT_ENVS_REFERENCE"], "mxnet_snakes")


def test_all_reference_q_values_match(folder):
    positions = [json.loads(line) for line in (folder / "q_values.jsonl").read_text().splitlines()]
    for position in positions:
        size, seat = position["size"], position["seat"]
        batch = mae.make_batch(
            "battlesnake-v0", 1, 0, width=size, height=size, num_snakes=len(position["state"]["snakes"])
        )
        row = batch.reset()["snake"].decisions[seat : seat + 1]
        player = MXNetSnake(folder / f"snake_{size}x{size}.params").seat_at(batch, 0)
        for state in filter(None, (position["previous"], position["state"])):
            batch.games[:1] = Game.from_state(state, width=size, height=size)._games
            row.table["turn"], row.table["health"] = state["turn"], state["snakes"][seat]["health"]
            row.table["first"] = state is (position["previous"] or state)
            values = player.q_values(player._view.observe(row))[0]
        np.testing.assert_allclose(values, position["q"], atol=1e-4)
    assert len(positions) == 90


def test_a_pretrained_snake_beats_random_ones(folder):
    assert mae.evaluate("battlesnake-v0", [str(folder / "snake_11x11.params"), "random"], 40).players[0].win_rate > 0.8


def params(shapes):
    arrays = [
        struct.pack(f"<IiI{len(shape)}qiii", 0xF993FAC9, 0, len(shape), *shape, 1, 0, 0) + bytes(4 * np.prod(shape))
        for shape in shapes.values()
    ]
    names = [struct.pack("<Q", len(name) + 4) + f"arg:{name}".encode() for name in shapes]
    return b"".join([struct.pack("<QQQ", 0x112, 0, len(shapes)), *arrays, struct.pack("<Q", len(shapes)), *names])


WHOLE = params(_shapes(96))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *((WHOLE[:length], "cut off") for length in (12, 30, 5000, len(WHOLE) - 1)),
        (b"", "not an MXNet"),
        (b"PK\x03\x04" + bytes(99), "not an MXNet"),
        (WHOLE[:36] + struct.pack("<q", 2**60) + WHOLE[44:], "cut off"),
        (params({"dense9_weight": (2, 2)}), "lacks the array 'conv0_bias'"),
        (params(_shapes(96) | {"extra": (1,)}), "has the array 'extra'"),
        (params(_shapes(96) | {"dense0_bias": (5,)}), r"dense0_bias should be finite and of shape \(4,\)"),
        (params(_shapes(24)), "do not fit a 11 x 11 board; they fit square boards of 6 or 7 or 8"),
    ],
    ids=range(11),
)
def test_a_faulty_file_gets_a_clear_error(data, message, tmp_path):
    (tmp_path / "snake.params").write_bytes(data)
    with pytest.raises(mae.InputError, match=message):
        mae.evaluate("battlesnake-v0", [str(tmp_path / "snake.params")], 1)
