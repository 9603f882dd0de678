"""Muon (Jordan et al., 2024): momentum whose update to a weight matrix has all its singular values near 1.

torch's own Muon works in bfloat16, which is slow on most CPUs.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the polynomial that pulls singular values towards 1
ITERATIONS = 5
# The size of an update's entries. Adam's are about 0.2, and Muon learns best with steps four times as long, so one
# learning rate suits both.
STEP_SCALE = 0.8


class Muon(torch.optim.Optimizer):
    def __init__(self, params: Iterable[Tensor], lr: float = 1e-3) -> None:
        super().__init__(params, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in (weights for weights in group["params"] if weights.grad is not None):
                state = self.state[weights]
                if not state:
                    state["momentum"] = torch.zeros_like(weights)
                momentum = state["momentum"].lerp_(weights.grad, 1 - MOMENTUM)
                update = orthogonalised(weights.grad.lerp(momentum, MOMENTUM).flatten(1))
                weights.sub_(update.reshape(weights.shape), alpha=group["lr"] * STEP_SCALE * max(update.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Returns a matrix with the same singular vectors, and singular values from about 0.7 to 1.2."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
