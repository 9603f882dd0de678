"""Action distributions for any nesting of discrete and continuous spaces.

They have the methods that RLlib calls, but import no Ray, so a policy file plays with the code that trained it.
"""

import math
from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
import optree
import torch
from gymnasium import spaces
from torch import Tensor
from torch.distributions import Categorical
from torch.distributions.utils import lazy_property

from multiagent_envs.core.rows import Arrays, leaves, map_arrays, space_tree

# Finite, so that a banned action adds 0 to an entropy and not NaN.
BANNED = -1e9


class _ShortCategorical(Categorical):
    """Keeps the actions as the outer axis in memory, since torch is several times slower along a short inner one."""

    def __init__(self, logits: Tensor) -> None:
        super().__init__(logits=logits.T.contiguous().T, validate_args=False)

    @lazy_property
    def probs(self) -> Tensor:
        return self.logits.exp()

    def sample(self, sample_shape: Any = ()) -> Tensor:
        totals = self.probs.T.cumsum(0)
        return (totals < (1 - torch.rand_like(totals[0])) * totals[-1]).sum(0)


class _Categoricals:
    """Independent choices: one for a `Discrete` space, and one for each entry of a `MultiDiscrete`."""

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete, outputs: Tensor) -> None:
        self._logits = outputs.split(sizes_of(space), 1)
        self._parts = [_ShortCategorical(logits) for logits in self._logits]
        self._starts, self._shape = np.ravel(space.start).tolist(), (len(outputs), *np.shape(space.start))

    def sample(self) -> Tensor:
        return self._as_actions(part.sample() for part in self._parts)

    def mode(self) -> Tensor:
        return self._as_actions(logits.argmax(1) for logits in self._logits)  # normalising could round to a tie

    def logp(self, actions: Tensor) -> Tensor:
        columns = zip(self._parts, actions.reshape(len(actions), len(self._parts)).T, self._starts, strict=True)
        return _total(part.log_prob(column.long() - start) for part, column, start in columns)

    def entropy(self) -> Tensor:
        return _total(part.entropy() for part in self._parts)

    def kl(self, other: Self) -> Tensor:
        # torch's `kl_divergence` is infinite as soon as one of the other's probabilities underflows to 0.
        pairs = zip(self._parts, other._parts, strict=True)
        return _total((ours.probs * (ours.logits - theirs.logits)).sum(1) for ours, theirs in pairs)

    def _as_actions(self, indices: Iterable[Tensor]) -> Tensor:
        columns = [index + start for index, start in zip(indices, self._starts, strict=True)]
        return torch.stack(columns, 1).reshape(self._shape)


class _Gaussian:
    """A normal distribution. For a bounded box, `fit_to_space` stretches -1 to 1 over the bounds."""

    def __init__(self, space: spaces.Box, outputs: Tensor) -> None:
        mean, log_spread = outputs.chunk(2, 1)
        self._normal = torch.distributions.Normal(mean, log_spread.clamp(-8, 4).exp(), validate_args=False)
        self._shape = (len(outputs), *space.shape)

    def sample(self) -> Tensor:
        return self._normal.rsample().detach().reshape(self._shape)  # `sample` may wait for a GPU, to check the spread

    def mode(self) -> Tensor:
        return self._normal.mean.reshape(self._shape)

    def logp(self, actions: Tensor) -> Tensor:
        return self._normal.log_prob(actions.reshape(self._normal.batch_shape)).sum(1)

    def entropy(self) -> Tensor:
        return self._normal.entropy().sum(1)

    def kl(self, other: Self) -> Tensor:
        return torch.distributions.kl_divergence(self._normal, other._normal).sum(1)


def sizes_of(space: spaces.Discrete | spaces.MultiDiscrete) -> list[int]:
    """The number of values that each entry of the space can take."""
    return np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()


def _total(terms: Iterable[Tensor]) -> Tensor:
    return reduce(add, terms)


def _as_choices(space: Any) -> Any:
    return spaces.MultiDiscrete(np.full(space.shape, 2)) if isinstance(space, spaces.MultiBinary) else space


def _kind_and_size(space: Any) -> tuple[Any, int]:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return _Categoricals, sum(sizes_of(space))
    return _Gaussian, 2 * math.prod(space.shape)


class ActionHead:
    """Turns a network's outputs into a distribution. It stands where RLlib expects a distribution class."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.shape = map_arrays(_as_choices, space_tree(space))
        self._leaves = leaves(self.shape)
        self._kinds, self._sizes = zip(*map(_kind_and_size, self._leaves), strict=True)
        self.size = sum(self._sizes)
        self._bounds: dict[Any, Tensor] = {}  # on each device, since a CUDA graph cannot copy them there

    def from_logits(self, logits: Tensor) -> "ActionDistribution":
        leading, logits = logits.shape[:-1], logits.flatten(0, -2)  # recurrent and V-trace learners add a time axis
        outputs = logits.split(self._sizes, 1) if len(self._sizes) > 1 else [logits]
        parts = [kind(leaf, output) for kind, leaf, output in zip(self._kinds, self._leaves, outputs, strict=True)]
        return ActionDistribution(self.shape, parts, leading)

    def fit_to_space(self, actions: Any) -> Arrays:
        """Turn sampled tensors into arrays that the environment accepts."""
        return map_arrays(lambda part: part.cpu().numpy(), self.fit(actions))

    def fit(self, actions: Any) -> Any:
        """As `fit_to_space`, but the result stays on the device."""
        return map_arrays(self._fit, self.shape, actions)

    def _fit(self, space: Any, actions: Tensor) -> Tensor:
        if not isinstance(space, spaces.Box):
            return actions
        if (
            key := (space.low.tobytes(), space.high.tobytes(), space.shape, space.dtype, actions.device)
        ) not in self._bounds:
            bounds = np.array([space.low, space.high], np.result_type(space.dtype, np.float32))
            self._bounds[key] = torch.from_numpy(bounds).to(actions.device)
        low, high = self._bounds[key]
        values = low + (actions + 1) / 2 * (high - low) if space.is_bounded() else actions
        values = values.round() if np.issubdtype(space.dtype, np.integer) else values
        return values.clamp(low, high).to(getattr(torch, space.low.dtype.name))


class ActionDistribution:
    def __init__(self, shape: Any, parts: list[Any], leading: torch.Size, greedy: bool = False) -> None:
        self._shape, self._parts, self._leading, self._greedy = shape, parts, leading, greedy

    def to_deterministic(self) -> "ActionDistribution":
        return ActionDistribution(self._shape, self._parts, self._leading, greedy=True)

    def sample(self) -> Any:
        parts = [self._unfold(part.mode() if self._greedy else part.sample()) for part in self._parts]
        shape: Any = self._shape
        return optree.tree_structure(shape).unflatten(parts) if isinstance(self._shape, dict | tuple) else parts[0]

    def logp(self, actions: Any) -> Tensor:
        chosen = (leaf.flatten(0, len(self._leading) - 1) for leaf in leaves(actions))
        return self._unfold(_total(part.logp(leaf) for part, leaf in zip(self._parts, chosen, strict=True)))

    def entropy(self) -> Tensor:
        return self._unfold(_total(part.entropy() for part in self._parts))

    def kl(self, other: Self) -> Tensor:
        return self._unfold(_total(part.kl(theirs) for part, theirs in zip(self._parts, other._parts, strict=True)))

    def _unfold(self, values: Tensor) -> Tensor:
        return values if len(self._leading) == 1 else values.unflatten(0, self._leading)
