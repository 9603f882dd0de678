"""Arrays in torch's memory that kernels can take, records included."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from games.errors import InputError


class DeviceArray(NamedTuple):
    """torch has no records, so `raw` holds each element as a last axis of bytes."""

    raw: Tensor
    dtype: np.dtype[Any]

    @classmethod
    def zeros(cls, shape: tuple[int, ...], dtype: Any, device: torch.device) -> Self:
        dtype = np.dtype(dtype)
        _require_aligned(dtype.base)
        raw = torch.zeros((*shape, *dtype.shape, dtype.base.itemsize), dtype=torch.uint8, device=device)
        return cls(raw, dtype.base)

    @classmethod
    def upload(cls, array: NDArray[Any], device: torch.device) -> Self:
        own = cls.zeros(array.shape, array.dtype, device)
        own.raw.copy_(torch.from_numpy(array.reshape(-1).view(np.uint8).copy()).view(own.raw.shape))
        return own

    @classmethod
    def of(cls, tensor: Tensor) -> Self:
        """Shares a contiguous tensor's memory."""
        return cls(tensor.view(*tensor.shape, 1).view(torch.uint8), torch.empty(0, dtype=tensor.dtype).numpy().dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.raw.shape[:-1])

    def download(self) -> NDArray[Any]:
        return self.raw.to("cpu", copy=True).numpy().view(self.dtype)[..., 0]

    def field(self, name: str) -> Tensor:
        """Returns a view of one field of each record."""
        kind, start = self.dtype[name], self.dtype.fields[name][1]  # type: ignore[index]
        values = self.raw[..., start : start + kind.itemsize].view(torch_type(kind.base))
        return values.view(*self.shape, *kind.shape)


def torch_type(dtype: Any) -> torch.dtype:
    return torch.from_numpy(np.zeros(0, dtype)).dtype


def _require_aligned(dtype: np.dtype[Any], start: int = 0, name: str = "") -> None:
    """A GPU stops at a number whose address is not a multiple of its size."""
    if dtype.names is None and start % dtype.base.alignment:
        raise InputError(f"the field {name!r} is not aligned, as a GPU needs; make its record type with align=True")
    for field in dtype.names or ():
        part, offset = dtype[field].base, dtype.fields[field][1]  # type: ignore[index]
        for record in (0, dtype.itemsize):
            _require_aligned(part, start + record + offset, field)


@contextmanager
def memory_for(remedy: str) -> Iterator[None]:
    """Turns running out of the GPU's memory into an error that says what to lower."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(f"the GPU is out of memory; lower {remedy}") from None
