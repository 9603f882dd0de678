"""Action distributions for any nesting of discrete and continuous spaces.

They have the methods that RLlib calls, but import no Ray, so a policy file plays with the code that trained it.
"""

import math
from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
import torch
import tree
from gymnasium import spaces
from torch import Tensor

from multiagent_envs.core.rows import Arrays, map_arrays, space_tree

# Finite, so that a banned action adds 0 to an entropy and not NaN.
BANNED = -1e9


class _Choice:
    def __init__(self, space: spaces.Discrete, outputs: Tensor) -> None:
        # Actions first: torch reduces a short last axis several times more slowly.
        self._logs, self._start = outputs.T.contiguous().log_softmax(0), int(space.start)

    def sample(self) -> Tensor:
        totals = self._logs.exp().cumsum(0)
        return (totals < (1 - torch.rand_like(totals[0])) * totals[-1]).sum(0) + self._start

    def mode(self) -> Tensor:
        return self._logs.max(0).indices + self._start

    def logp(self, actions: Tensor) -> Tensor:
        return self._logs.gather(0, actions.long()[None] - self._start)[0]

    def entropy(self) -> Tensor:
        return -(self._logs.exp() * self._logs).sum(0)

    def kl(self, other: Self) -> Tensor:
        return (self._logs.exp() * (self._logs - other._logs)).sum(0)


class _Choices:
    def __init__(self, space: spaces.MultiDiscrete, outputs: Tensor) -> None:
        sizes, self._shape = space.nvec.ravel().tolist(), space.shape
        parts = zip(sizes, space.start.ravel(), outputs.split(sizes, 1), strict=True)
        self._parts = [_Choice(spaces.Discrete(size, start=start), logits) for size, start, logits in parts]

    def sample(self) -> Tensor:
        return torch.stack([part.sample() for part in self._parts], 1).unflatten(1, self._shape)

    def mode(self) -> Tensor:
        return torch.stack([part.mode() for part in self._parts], 1).unflatten(1, self._shape)

    def logp(self, actions: Tensor) -> Tensor:
        return _total(map(_Choice.logp, self._parts, actions.flatten(1).T))

    def entropy(self) -> Tensor:
        return _total(map(_Choice.entropy, self._parts))

    def kl(self, other: Self) -> Tensor:
        return _total(map(_Choice.kl, self._parts, other._parts))


class _Gaussian:
    """Over -1 to 1 for a bounded box; `fit_to_space` stretches that to the bounds."""

    def __init__(self, space: spaces.Box, outputs: Tensor) -> None:
        mean, log_spread = outputs.chunk(2, 1)
        self._normal = torch.distributions.Normal(mean, log_spread.clamp(-8, 4).exp(), validate_args=False)
        self._shape = (len(outputs), *space.shape)

    def sample(self) -> Tensor:
        return self._normal.sample().reshape(self._shape)

    def mode(self) -> Tensor:
        return self._normal.mean.reshape(self._shape)

    def logp(self, actions: Tensor) -> Tensor:
        return self._normal.log_prob(actions.reshape(self._normal.batch_shape)).sum(1)

    def entropy(self) -> Tensor:
        return self._normal.entropy().sum(1)

    def kl(self, other: Self) -> Tensor:
        return torch.distributions.kl_divergence(self._normal, other._normal).sum(1)


def _total(terms: Iterable[Tensor]) -> Tensor:
    return reduce(add, terms)


def _as_choices(space: Any) -> Any:
    return spaces.MultiDiscrete(np.full(space.shape, 2)) if isinstance(space, spaces.MultiBinary) else space


def _kind_and_size(space: Any) -> tuple[Any, int]:
    if isinstance(space, spaces.Discrete):
        return _Choice, int(space.n)
    if isinstance(space, spaces.MultiDiscrete):
        return _Choices, int(space.nvec.sum())
    return _Gaussian, 2 * math.prod(space.shape)


class ActionHead:
    """Turns a network's outputs into a distribution. It stands where RLlib expects a distribution class."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.shape = map_arrays(_as_choices, space_tree(space))
        self._leaves = tree.flatten(self.shape)
        self._kinds, self._sizes = zip(*map(_kind_and_size, self._leaves), strict=True)
        self.size = sum(self._sizes)

    def from_logits(self, logits: Tensor) -> "ActionDistribution":
        leading, logits = logits.shape[:-1], logits.flatten(0, -2)  # recurrent and V-trace learners add a time axis
        outputs = logits.split(self._sizes, 1) if len(self._sizes) > 1 else [logits]
        parts = [kind(leaf, output) for kind, leaf, output in zip(self._kinds, self._leaves, outputs, strict=True)]
        return ActionDistribution(self.shape, parts, leading)

    def fit_to_space(self, actions: Any) -> Arrays:
        """Sampled tensors as arrays that the environment accepts."""
        return map_arrays(_fit, self.shape, actions)


def _fit(space: Any, actions: Tensor) -> Arrays:
    values = actions.cpu().numpy()
    if not isinstance(space, spaces.Box):
        return values
    if space.is_bounded():
        values = space.low + (values + 1) / 2 * (space.high - space.low)
    if np.issubdtype(space.dtype, np.integer):
        values = values.round()
    return values.clip(space.low, space.high).astype(space.dtype)


class ActionDistribution:
    def __init__(self, shape: Any, parts: list[Any], leading: torch.Size, greedy: bool = False) -> None:
        self._shape, self._parts, self._leading, self._greedy = shape, parts, leading, greedy

    def to_deterministic(self) -> "ActionDistribution":
        return ActionDistribution(self._shape, self._parts, self._leading, greedy=True)

    def sample(self) -> Any:
        leaves = [self._unfold(part.mode() if self._greedy else part.sample()) for part in self._parts]
        return tree.unflatten_as(self._shape, leaves) if isinstance(self._shape, dict | tuple) else leaves[0]

    def logp(self, actions: Any) -> Tensor:
        leaves = (leaf.flatten(0, len(self._leading) - 1) for leaf in tree.flatten(actions))
        return self._unfold(_total(part.logp(leaf) for part, leaf in zip(self._parts, leaves, strict=True)))

    def entropy(self) -> Tensor:
        return self._unfold(_total(part.entropy() for part in self._parts))

    def kl(self, other: Self) -> Tensor:
        return self._unfold(_total(part.kl(theirs) for part, theirs in zip(self._parts, other._parts, strict=True)))

    def _unfold(self, values: Tensor) -> Tensor:
        return values if len(self._leading) == 1 else values.unflatten(0, self._leading)
