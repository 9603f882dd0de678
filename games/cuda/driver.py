"""Launches a thread's function for every game of a batch, in memory that the caller owns."""

import math
import warnings
from functools import cache
from typing import Any

import numpy as np

from games.compiler.compiling import cached, specialised
from games.compiler.driver import Function
from games.compiler.intrinsics import items_at
from games.cuda.compiling import cuda

BLOCK = 64  # threads; small blocks spread a batch of some thousand games over all the multiprocessors


def array_at(address: int, shape: tuple[int, ...], dtype: np.dtype[Any], owner: Any) -> Any:
    """Returns contiguous memory on the device as a kernel's argument, without copying it."""
    interface = {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype}
    return cuda.from_cuda_array_interface(interface, owner, sync=False)


def launch(thread: Function, count: int, threads: int, workspaces: Any, arguments: Any, stream: int) -> None:
    """Queues `thread` for each index below `count` on a stream, and does not wait for it.

    `threads` run side by side, and each array of `workspaces` has a row for each of them.
    """
    with warnings.catch_warnings(
        action="ignore", category=cuda.core.errors.NumbaPerformanceWarning
    ):  # of a small batch
        configured = kernel_for(thread)[math.ceil(threads / BLOCK), BLOCK, stream and cuda.external_stream(stream)]
    configured(count, threads, workspaces, arguments)


@cache
def kernel_for(thread: Function) -> Any:
    def run(count: int, threads: int, workspaces: Any, arguments: Any) -> None:
        own = cuda.grid(1)
        if own < threads:
            for index in range(own, count, threads):
                thread(index, items_at(workspaces, own), *arguments)

    return cached(specialised(run, thread), cuda.jit, cuda.config)
