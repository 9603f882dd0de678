"""Runs the jobs of `games.compiler.driver` on a GPU, on torch's stream and in torch's memory."""

import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np
import optree
import torch
from torch import Tensor

from games.compiler.driver import Function, Job
from games.cuda.threads import game_thread, slots_thread
from games.errors import InputError
from multiagent_envs.core.device.memory import DeviceArray

MAX_THREADS = 1 << 15  # each has working memory of its own, so a larger batch gives a thread several games
Launch = Callable[..., None]


class Driver:
    """Launches kernels for `num_games` games. A launch neither allocates nor waits, so a CUDA graph can hold it."""

    def __init__(self, device: torch.device, num_games: int) -> None:
        self.device, self.num_games, self._threads = device, num_games, min(num_games, MAX_THREADS)
        self._workspaces: dict[Any, DeviceArray] = {}

    def zeros(self, dtype: torch.dtype, *shape: int) -> Tensor:
        """Returns a tensor by [game, *shape]."""
        return torch.zeros((self.num_games, *shape), dtype=dtype, device=self.device)

    def for_games(self, job: Job, states: DeviceArray, by_game: tuple[Any, ...], args: tuple[Any, ...] = ()) -> Launch:
        """Returns a function that runs the job for the games chosen by a boolean tensor."""
        thread, workspaces = game_thread(job.function), self._workspaces_for(job)
        args = self._upload(job.args + args)
        return lambda chosen: self.launch(thread, (states, chosen, by_game, args), workspaces)

    def for_slots(
        self,
        job: Job,
        states: DeviceArray,
        by_slot: tuple[Any, ...] = (),
        by_game: tuple[Any, ...] = (),
        results: Tensor | None = None,
    ) -> Launch:
        """Returns a function that runs the job for the agents chosen by a boolean tensor by [game, slot]."""
        thread, workspaces = slots_thread(job.function, job.prepare, results is not None), self._workspaces_for(job)
        rest = by_slot, by_game, self._upload(job.args), () if results is None else results
        return lambda chosen: self.launch(thread, (states, chosen, *rest), workspaces)

    def launch(self, thread: Function, arguments: tuple[Any, ...], workspaces: tuple[Any, ...] = ()) -> None:
        """Calls `thread(game, workspace, *arguments)` for each game."""
        from games.cuda.driver import array_at, launch

        def as_argument(array: DeviceArray) -> Any:
            return array_at(array.raw.data_ptr(), array.shape, array.dtype, array.raw)

        workspaces, arguments = map_buffers(as_argument, (workspaces, arguments))
        stream = torch.cuda.current_stream(self.device).cuda_stream
        launch(thread, self.num_games, self._threads, workspaces, arguments, stream)

    def _upload(self, args: tuple[Any, ...]) -> Any:
        return _map_tuples(lambda arg: DeviceArray.upload(arg, self.device) if _is_array(arg) else arg, args)

    def _workspaces_for(self, job: Job) -> tuple[DeviceArray, ...]:
        """Launches run one after another, so jobs that need the same working memory share it."""
        kinds = [(array.shape, array.dtype) for array in job.workspace()]
        keys = [(*kind, kinds[:place].count(kind)) for place, kind in enumerate(kinds)]
        for shape, dtype, number in (key for key in keys if key not in self._workspaces):
            self._workspaces[shape, dtype, number] = DeviceArray.zeros((self._threads, *shape), dtype, self.device)
        return tuple(self._workspaces[key] for key in keys)


def open_driver(name: Any, num_games: int) -> Driver:
    """Returns the driver for the process's GPU, or an error that says what is missing."""
    if str(name).lower() != "cuda":
        raise InputError(f"device is {name!r}; it must be 'cpu' or 'cuda'. Choose a GPU with CUDA_VISIBLE_DEVICES")
    if importlib.util.find_spec("numba_cuda") is None:
        raise InputError("device='cuda' needs the `cuda` extra: run pip install '.[cuda]' in the project's folder")
    if not torch.cuda.is_available():
        raise InputError("device is 'cuda', but torch finds no CUDA device")
    return Driver(torch.device("cuda", 0), num_games)


def map_buffers(function: Callable[[DeviceArray], Any], arguments: Any) -> Any:
    """Applies `function` to each tensor or device array among nested arguments."""

    def at_leaf(value: Any) -> Any:
        value = DeviceArray.of(value) if isinstance(value, Tensor) else value
        return function(value) if isinstance(value, DeviceArray) else value

    return _map_tuples(at_leaf, arguments)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def _map_tuples(function: Callable[[Any], Any], tree: Any) -> Any:
    return optree.tree_map(function, tree, is_leaf=lambda value: isinstance(value, DeviceArray))
