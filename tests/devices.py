"""A GPU's rules on a CPU: kernels run as a loop over their threads, and a graph replays recorded operations."""

from contextlib import contextmanager, nullcontext
from functools import cache
from types import SimpleNamespace

import numpy as np
import optree
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import multiagent_envs as mae
from games.compiler.compiling import kernel, specialised
from games.compiler.intrinsics import items_at
from multiagent_envs.core.device import batch as device_batch
from multiagent_envs.core.device.driver import Driver, map_buffers
from multiagent_envs.core.rows import leaves

# These read a tensor on the host, or copy one from it, which a CUDA graph cannot hold.
_WAITING = ("_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "is_nonzero", "equal", "bincount")


class LoopDriver(Driver):
    def __init__(self, num_games):
        super().__init__(torch.device("cpu"), num_games)

    def launch(self, thread, arguments, workspaces=()):
        if Graph.recording:
            Graph.recording.launch(self, thread, arguments, workspaces)
        else:
            self.run(thread, arguments, workspaces)

    def run(self, thread, arguments, workspaces):
        arrays = map_buffers(lambda array: array.raw.numpy().view(array.dtype)[..., 0], (workspaces, arguments))
        _loop_over(thread)(self.num_games, *arrays)


@cache
def _loop_over(thread):
    def loop(count, workspaces, arguments):
        for index in range(count - 1, -1, -1):
            thread(index, items_at(workspaces, index), *arguments)

    return kernel(specialised(loop, thread))


class Graph(TorchDispatchMode):
    """Recording has to run the operations, which a GPU does not do, so the first replay does nothing."""

    recording, replays = None, 0

    def __init__(self):
        super().__init__()
        self._steps, self._has_just_run = [], True

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.__name__.split(".")[0] not in _WAITING, f"{operation} cannot be in a graph"
        outputs = operation(*args, **(kwargs or {}))

        def step():
            new = operation(*args, **(kwargs or {}))
            for kept, value in zip(optree.tree_leaves(outputs), optree.tree_leaves(new), strict=True):
                if kept.data_ptr() != value.data_ptr():
                    kept.data.copy_(value)

        if not operation.is_view:
            self._steps.append(step)
        return outputs

    def launch(self, driver, *arguments):
        self._steps.append(lambda: driver.launch(*arguments))
        Graph.recording = None
        with torch.utils._python_dispatch._disable_current_modes():
            self._steps[-1]()
        Graph.recording = self

    @torch.no_grad()
    def replay(self):
        for step in () if self._has_just_run else self._steps:
            step()
        self._has_just_run, Graph.replays = False, Graph.replays + 1


@contextmanager
def _recording(graph, **_):
    Graph.recording = graph
    try:
        with graph:
            yield
    finally:
        Graph.recording = None


def pretend_gpu(monkeypatch, make_driver=LoopDriver):
    """From now on `device="cuda"` takes the GPU's path, in the CPU's memory."""
    from multiagent_envs.learning import limits
    from multiagent_envs.learning.rllib import configs

    stream = SimpleNamespace(wait_stream=lambda _: None, cuda_stream=0)
    for module in (device_batch, limits):
        monkeypatch.setattr(module, "open_driver", lambda _, num_games: make_driver(num_games))
    monkeypatch.setattr(configs, "uses_gpu", lambda _: False)
    parts = {"CUDAGraph": Graph, "graph": _recording, "stream": nullcontext}
    for name, part in (parts | dict.fromkeys(("Stream", "current_stream"), lambda *_: stream)).items():
        monkeypatch.setattr(torch.cuda, name, part)


def assert_plays_alike(name, options, games=6, episodes=2, states_are_exact=True):
    """Plays the same random actions on both devices, until each game has finished some episodes."""
    cpu, gpu = (mae.make_batch(name, games, 7, device=device, **options) for device in ("cpu", "cuda"))
    player, finished = mae.make_player("random", cpu, 0), np.zeros(games)
    ours, theirs = cpu.reset(), gpu.reset()
    while finished.min() < episodes:
        ((role, step),) = ours.items()
        for expected, got in zip(step, theirs[role], strict=True):
            table = {column: expected.table[column] for column in expected.table.dtype.names}
            arrays = leaves((table, expected.obs, expected.action_mask))
            for array, tensor in zip(arrays, leaves((got.table, got.obs, got.action_mask)), strict=True):
                if array is not None and array.dtype.kind == "f":
                    np.testing.assert_allclose(tensor.cpu().numpy(), array, rtol=1e-6, atol=1e-6, strict=True)
                elif array is not None:
                    np.testing.assert_array_equal(tensor.cpu().numpy(), array, strict=True)
            assert not states_are_exact or expected.reward.tolist() == got.reward.tolist()
        assert not states_are_exact or np.array_equal(gpu.get_state().arrays[0], cpu.get_state().arrays[0])
        actions = player.act(step.decisions)
        ours, theirs = cpu.step({role: actions}), gpu.step({role: torch.as_tensor(actions, device=gpu.device)})
        assert gpu.finished.tolist() == cpu.finished.tolist()
        finished += cpu.finished
    np.testing.assert_allclose(gpu.outcome.score.cpu().numpy(), cpu.outcome.score, atol=1e-6)
    assert gpu.outcome.rank.tolist() == cpu.outcome.rank.tolist()


def assert_bot_plays_alike(name, bot, options, games=6, steps=60):
    from games.ledger import ACTING
    from multiagent_envs.learning.device.opponents import on_device

    cpu, gpu = (mae.make_batch(name, games, 7, device=device, **options) for device in ("cpu", "cuda"))
    player, act = mae.make_player(bot, cpu, 3), on_device(mae.make_player(bot, gpu.core.host), gpu.view, 3)
    ((role, step),), _ = cpu.reset().items(), gpu.reset()
    for _ in range(steps):
        acting, actions = gpu.core.status == ACTING, player.act(step.decisions)
        act(acting)
        assert gpu.core.actions[acting].tolist() == actions.tolist()
        step, _ = cpu.step({role: actions})[role], gpu.step({role: actions})
