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
    kl_weight: float | None = None


def loss_terms(module: Any, outputs: Columns, minibatch: Columns, settings: LossSettings) -> dict[str, Tensor]:
    """Returns PPO's loss as `total_loss`, and its parts. `outputs` are those of the module's training pass."""
    head, targets = module.get_train_action_dist_cls(), minibatch["value_targets"]
    distribution = head.from_logits(outputs["action_dist_inputs"])
    values = module.compute_values(minibatch, embeddings=outputs.get("embeddings"))
    ratio = (distribution.logp(minibatch["actions"]) - minibatch["action_logp"]).exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy = -mean(torch.min(ratio * minibatch["advantages"], clipped * minibatch["advantages"]), minibatch)
    value = mean((values - targets).square().clamp(max=settings.value_clip), minibatch)
    entropy = mean(distribution.entropy(), minibatch)
    total = policy + settings.value_weight * value - settings.entropy_weight * entropy
    explained = 1 - (targets - values.detach()).var(correction=0) / (targets.var(correction=0) + 1e-8)
    terms = {"policy_loss": policy, "vf_loss": value, "entropy": entropy, "vf_explained_var": explained.clamp(min=-1)}
    if getattr(module, "critic", None):  # the policy's own value head goes into its file, so it must learn too
        total = total + mean((module.network.values(outputs["embeddings"].detach()) - targets).square(), minibatch)
    if settings.kl_weight is not None:
        terms["mean_kl_loss"] = mean(head.from_logits(minibatch["action_dist_inputs"]).kl(distribution), minibatch)
        total = total + settings.kl_weight * terms["mean_kl_loss"]
    return terms | {"total_loss": total}


def standardise(columns: Columns) -> Columns:
    """Gives the advantages, as arrays or tensors, a mean of 0 and a spread of 1."""
    centred = columns["advantages"] - columns["advantages"].mean()
    return {**columns, "advantages": centred / max(float((centred**2).mean()) ** 0.5, 1e-4)}


def mean(terms: Tensor, minibatch: Columns) -> Tensor:
    """Padding is left out."""
    mask = minibatch.get("loss_mask")
    return terms.mean() if mask is None else (terms * mask).sum() / mask.sum()


def minibatches(columns: Columns, epochs: int, size: int, is_padded: bool = False) -> Iterator[tuple[int, Columns]]:
    """Yields each row once an epoch, in random order, in minibatches that each come with their number of rows.

    A recurrent network gets [sequence, time] tensors. With `is_padded`, any other always gets `size` rows.
    """
    rows, device = len(columns["advantages"]), columns["advantages"].device
    sequences = _sequences(columns["slot"], columns["first"]) if "state_in" in columns else None
    count = rows if sequences is None else len(sequences)
    for _ in range(epochs):
        for chosen in torch.randperm(count, device=device).tensor_split(min(math.ceil(rows / size), count)):
            if sequences is not None:
                yield rows * len(chosen) // count, _sequences_at(columns, sequences[chosen])
            elif is_padded:
                places = torch.arange(size, device=device)
                yield len(chosen), _rows_at(columns, chosen[places % len(chosen)]) | {"loss_mask": places < len(chosen)}
            else:
                yield len(chosen), _rows_at(columns, chosen)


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
