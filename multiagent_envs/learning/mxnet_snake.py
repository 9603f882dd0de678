"""The DQN snakes of the AWS Battlesnake starter, read from MXNet's `.params` files and run on torch."""

import math
import struct
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from games.errors import InputError
from multiagent_envs.core.rows import Rows
from multiagent_envs.players.policy_format import reading
from multiagent_envs.players.protocol import Player

LIST_MAGIC, ARRAY_MAGIC = 0x112, 0xF993FAC9
MAX_ARRAYS, MAGNIFICATION, FILTERS, MEMORY = 1000, 3, 6, 163
# For the seat, the turn and the health: a convolution, an embedding, its rows, and the queries in each.
_HEADS = (("conv2", "embedding0", 5, 7), ("conv4", "embedding2", 10, 19), ("conv3", "embedding1", 100, 19))
_BEFORE_THE_START = (-1, 101)  # the turn, and the health less 1


def read_arrays(data: bytes) -> dict[str, NDArray[np.float32]]:
    stream = BytesIO(data)

    def read(size: int) -> bytes:
        if not 0 <= size <= len(data) - stream.tell():
            raise InputError("it is cut off, or damaged")
        return stream.read(size)

    def unpack(layout: str) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", read(struct.calcsize(f"<{layout}")))

    def read_array() -> NDArray[np.float32]:
        magic, storage, axes = unpack("IiI")
        if magic != ARRAY_MAGIC or storage or axes > 8:
            raise InputError("it holds something other than dense MXNet arrays")
        shape = unpack(f"{axes}q")
        if unpack("iii")[2] or min(shape, default=0) < 0:
            raise InputError("it holds an array that is not of float32")
        return np.frombuffer(read(4 * math.prod(shape)), "<f4").reshape(shape)

    if data[:8] != struct.pack("<Q", LIST_MAGIC) or (count := unpack("QQQ")[2]) > MAX_ARRAYS:
        raise InputError("it is not an MXNet parameter file of a snake")
    arrays = [read_array() for _ in range(count)]
    if unpack("Q") != (count,):
        raise InputError("its arrays have no names")
    return {read(*unpack("Q")).decode(errors="replace").removeprefix("arg:"): array for array in arrays}


def _cells_left(side: int) -> int:
    """Returns how many cells of one side of the board are left after the three strided convolutions."""
    side = (side + 2) * MAGNIFICATION
    for _ in range(3):
        side = (side - 3) // 2 + 1
    return max(side, 0)


def _shapes(features: int) -> dict[str, tuple[int, ...]]:
    depths = {0: 3, 5: FILTERS + sum(queries for *_, queries in _HEADS)}
    shapes: dict[str, tuple[int, ...]] = {
        f"conv{index}_weight": (FILTERS, depths.get(index, FILTERS), 3, 3) for index in range(6)
    }
    shapes |= {f"conv{index}_bias": (FILTERS,) for index in range(6)}
    shapes |= {f"{name}_weight": (rows, queries * FILTERS) for _, name, rows, queries in _HEADS}
    shapes |= {"gru0_l0_i2h_weight": (3 * MEMORY, features), "gru0_l0_h2h_weight": (3 * MEMORY, MEMORY)}
    shapes |= dict.fromkeys(("gru0_l0_i2h_bias", "gru0_l0_h2h_bias"), (3 * MEMORY,))
    return shapes | {"dense0_weight": (4, 2 * MEMORY), "dense0_bias": (4,)}


class MXNetSnake:
    def __init__(self, path: Path) -> None:
        self._path = path
        with reading(path) as data:
            arrays = read_arrays(data)
            self._features = (0, *arrays.get("gru0_l0_i2h_weight", np.zeros(0)).shape)[-1]
            _require_snake(arrays, _shapes(self._features))
        self._weights = {name: torch.tensor(array) for name, array in arrays.items()}

    def seat_at(self, batch: Any, seed: int | None) -> "_Seated":
        width, height = batch.options.width, batch.options.height
        if FILTERS * _cells_left(width) * _cells_left(height) != self._features:
            sides = [side for side in range(3, 26) if FILTERS * _cells_left(side) ** 2 == self._features]
            fits = f"square boards of {' or '.join(map(str, sides))}" if sides else "no square board"
            raise InputError(f"the shapes in {self._path} do not fit a {width} x {height} board; they fit {fits}")
        return _Seated(self, batch)

    @torch.no_grad()
    def q_values(self, frames: NDArray[np.float32], numbers: NDArray[Any]) -> NDArray[np.float32]:
        """`frames` are `bordered-51s` planes. `numbers` is [row, previous or current, (seat, turn, health - 1)]."""
        pictures = torch.from_numpy(frames).unflatten(3, (2, 3)).permute(0, 3, 4, 1, 2).flatten(0, 1)
        pictures = pictures.repeat_interleave(MAGNIFICATION, 2).repeat_interleave(MAGNIFICATION, 3)
        shared = nn.functional.softplus(self._convolve("conv0", pictures))
        indices = torch.from_numpy(numbers).flatten(0, 1).T
        maps = [nn.functional.softplus(self._convolve("conv1", shared))]
        for (convolution, embedding, rows, count), index in zip(_HEADS, indices, strict=True):
            queries = self._weights[f"{embedding}_weight"][index.clamp(0, rows - 1)].unflatten(1, (count, FILTERS))
            maps.append(
                (torch.einsum("rchw,rqc->rqhw", self._convolve(convolution, shared), queries) / count**0.5).softmax(1)
            )
        features = self._convolve("conv5", torch.cat(maps, 1)).reshape(len(frames), 2, -1)
        states = [torch.zeros(len(frames), MEMORY)]
        for frame in features.unbind(1):
            gru = (self._weights[f"gru0_l0_{name}"] for name in ("i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias"))
            states.append(torch.gru_cell(frame, states[-1], *gru))
        return nn.functional.linear(
            torch.cat(states[1:], 1), self._weights["dense0_weight"], self._weights["dense0_bias"]
        ).numpy()

    def _convolve(self, name: str, images: Tensor) -> Tensor:
        return nn.functional.conv2d(images, self._weights[f"{name}_weight"], self._weights[f"{name}_bias"], stride=2)


def _require_snake(arrays: Mapping[str, NDArray[Any]], shapes: Mapping[str, tuple[int, ...]]) -> None:
    for name in sorted(arrays.keys() ^ shapes.keys()):
        raise InputError(
            f"it {'lacks' if name in shapes else 'has'} the array {name[:60]!r}, so it is not the DQN snake"
        )
    for name, array in arrays.items():
        if array.shape != shapes[name] or not np.isfinite(array).all():
            raise InputError(f"{name} should be finite and of shape {shapes[name]}, but its shape is {array.shape}")


class _Seated(Player):
    """Plays the best move that the default mask allows."""

    reads_obs = False

    def __init__(self, snake: MXNetSnake, batch: Any) -> None:
        self._snake, self._view = snake, batch.view(observation="bordered-51s")
        self._previous = np.zeros((batch.num_games * batch.num_seats, 2), np.int64)

    def q_values(self, seen: Rows) -> NDArray[np.float32]:
        now = np.stack([seen.table["turn"], seen.table["health"] - 1], axis=1).astype(np.int64)
        before = np.where(seen.first[:, None], _BEFORE_THE_START, self._previous[seen.slot])
        self._previous[seen.slot] = now
        numbers = np.insert(np.stack([before, now], axis=1), 0, seen.seat[:, None], axis=2)
        return self._snake.q_values(seen.obs, numbers)

    def act(self, rows: Rows) -> Any:
        if not len(rows):
            return []
        seen = self._view.observe(rows)
        return self._view.to_batch_actions(
            seen, np.where(seen.action_mask, self.q_values(seen), -np.inf).argmax(axis=1)
        )
