"""CUDA graphs, which launch a function's many small kernels for the price of one."""

from collections.abc import Callable
from typing import Any

import torch

from multiagent_envs.core.rows import map_arrays

WARM_UPS = 3  # plain calls, in which kernels compile and libraries allocate


class Graphed:
    """Calls a function of tensors on the GPU. After a few calls it records the kernels, and only replays them.

    The function must take the same shapes each time, and never read a tensor on the host. Any Python in it stops
    running, and each call overwrites the last one's results.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._calls, self._stream = function, 0, torch.cuda.Stream()
        self._graph: Any = None

    def __call__(self, *inputs: Any) -> Any:
        self._calls += 1
        if self._calls <= WARM_UPS:
            return self._warm_up(inputs)
        if self._graph is None:
            self._graph, self._inputs = torch.cuda.CUDAGraph(), map_arrays(torch.clone, inputs)
            # Ray's threads may call CUDA while this one records.
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._outputs = self._function(*self._inputs)
        map_arrays(torch.Tensor.copy_, self._inputs, inputs)
        self._graph.replay()
        return self._outputs

    def _warm_up(self, inputs: tuple[Any, ...]) -> Any:
        """torch needs these calls to be on the stream that will record."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            outputs = self._function(*inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        return outputs
