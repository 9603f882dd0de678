"""PPO's update in plain torch: its minibatches, its loss and its optimisers."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from multiagent_envs.core.rows import map_arrays
from multiagent_envs.learning.critic import GlobalCritic
from multiagent_envs.learning.muon import Muon
from multiagent_envs.learning.network import Network

SEQUENCE_LENGTH = 16  # of the actions that a recurrent network's gradient runs back through

Columns = Mapping[str, Any]  # tensors with a row for each action, as `Rollout.cut` gives them


class LossSettings(NamedTuple):
    clip: float
    entropy_weight: float
    value_weight: float
    value_clip: float = math.inf  # the largest squared error that still has a gradient


class Loss(NamedTuple):
    total: Tensor
    policy: Tensor
    value: Tensor
    entropy: Tensor


def ppo_loss(distribution: Any, values: Tensor, minibatch: Columns, settings: LossSettings) -> Loss:
    """`distribution` and `values` are the network's outputs for the minibatch."""
    ratio = (distribution.logp(minibatch["actions"]) - minibatch["action_logp"]).exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy = -mean(torch.min(ratio * minibatch["advantages"], clipped * minibatch["advantages"]), minibatch)
    value = mean((values - minibatch["value_targets"]).square().clamp(max=settings.value_clip), minibatch)
    entropy = mean(distribution.entropy(), minibatch)
    return Loss(policy + settings.value_weight * value - settings.entropy_weight * entropy, policy, value, entropy)


def mean(terms: Tensor, minibatch: Columns) -> Tensor:
    """The padding of short sequences is left out."""
    mask = minibatch.get("loss_mask")
    return terms.mean() if mask is None else (terms * mask).sum() / mask.sum()


def minibatches(columns: Columns, epochs: int, size: int) -> Iterator[Columns]:
    """Yields each row once an epoch, in random order. A recurrent network gets [sequence, time] tensors."""
    rows, device = len(columns["advantages"]), columns["advantages"].device
    sequences = _sequences(columns["slot"], columns["first"]) if "state_in" in columns else None
    count = rows if sequences is None else len(sequences)
    for _ in range(epochs):
        for chosen in torch.randperm(count, device=device).tensor_split(min(math.ceil(rows / size), count)):
            yield _rows_at(columns, chosen) if sequences is None else _sequences_at(columns, sequences[chosen])


def _rows_at(columns: Any, index: Tensor) -> Any:
    return map_arrays(lambda column: column.index_select(0, index), columns)


def _sequences(slots: Tensor, first: Tensor) -> Tensor:
    """Returns [sequence, time] row numbers, padded with -1. A sequence holds consecutive actions of one agent."""
    slots, order = slots.sort(stable=True)
    places = torch.arange(len(order), device=order.device)
    is_new_agent = first[order] | (slots != slots.roll(1)) | (places == 0)
    times = (places - (places * is_new_agent).cummax(0).values) % SEQUENCE_LENGTH
    numbers = (times == 0).cumsum(0) - 1
    sequences = order.new_full((int(numbers[-1]) + 1, int(times.max()) + 1), -1)
    sequences[numbers, times] = order
    return sequences


def _sequences_at(columns: Columns, sequences: Tensor) -> Columns:
    # The padding repeats the first row, so that it is valid input.
    rows = torch.where(sequences < 0, sequences[:, :1], sequences)
    flat = _rows_at({name: column for name, column in columns.items() if name != "state_in"}, rows.flatten())
    in_time = map_arrays(lambda column: column.unflatten(0, rows.shape), flat)
    return in_time | {"state_in": _rows_at(columns["state_in"], rows[:, 0]), "loss_mask": sequences >= 0}


def make_optimizers(module: nn.Module, kind: str) -> dict[str, torch.optim.Optimizer]:
    """With `muon`, the hidden layers' matrices get Muon. Biases, heads and a user's own modules always get Adam."""
    networks = [part for part in module.modules() if isinstance(part, Network | GlobalCritic) and kind == "muon"]
    matrices = dict.fromkeys(matrix for network in networks for matrix in network.hidden_matrices())
    adam = torch.optim.Adam([weights for weights in module.parameters() if weights not in matrices], fused=True)
    return {"adam": adam, "muon": Muon(list(matrices))} if matrices else {"adam": adam}
