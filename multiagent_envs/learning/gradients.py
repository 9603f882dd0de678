"""Turns a policy's columns into gradients, a minibatch at a time, for a learner or for a worker."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from multiagent_envs.learning.device.graphs import Graphed
from multiagent_envs.learning.ppo import Columns, minibatches

Terms = dict[str, Tensor]  # a loss under `total_loss`, and the other numbers that are logged


class Gradients(NamedTuple):
    rows: int
    by_parameter: Sequence[Tensor | None]
    terms: Terms


class Backward:
    """`loss_of(minibatch)` runs the module. With `uses_graph`, one CUDA graph holds both passes."""

    def __init__(self, module: nn.Module, loss_of: Callable[[Columns], Terms], uses_graph: bool = False) -> None:
        self._module, self._loss_of, self._uses_graph = module, loss_of, uses_graph
        self._run = Graphed(self._backward) if uses_graph else self._backward

    def over(self, columns: Columns, epochs: int, size: int) -> Iterator[Gradients]:
        """Each minibatch's gradients are taken at the weights that the module has when it is asked for."""
        for rows, minibatch in minibatches(columns, epochs, size, is_padded=self._uses_graph):
            yield Gradients(rows, *self._run(minibatch))

    def _backward(self, minibatch: Columns) -> tuple[list[Any], Terms]:
        terms = self._loss_of(minibatch)
        self._module.zero_grad()
        terms["total_loss"].backward()
        return [part.grad for part in self._module.parameters()], {name: term.detach() for name, term in terms.items()}


def flatten(parts: Sequence[Tensor | None], module: nn.Module) -> Any:
    """Returns one array on the host, from a tensor or None for each of the module's parameters."""
    pairs = zip(parts, module.parameters(), strict=True)
    whole = torch.cat([(torch.zeros_like(like) if part is None else part).flatten() for part, like in pairs])
    return whole.detach().cpu().numpy()


def unflatten(array: Any, module: nn.Module) -> list[Tensor]:
    parameters = list(module.parameters())
    parts = torch.tensor(array, device=parameters[0].device).split([like.numel() for like in parameters])
    return [part.view_as(like) for part, like in zip(parts, parameters, strict=True)]
