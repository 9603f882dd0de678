"""Workers: remote runners that learn on their own games, so that no observation travels.

The learner keeps the weights and the optimiser. For each minibatch it sends the weights, and steps along the mean of
the workers' gradients. A worker therefore holds nothing that its death could lose, apart from its games.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import torch
from torch import nn

from multiagent_envs.learning.gradients import Backward, Gradients, flatten, unflatten
from multiagent_envs.learning.network import to_tensors
from multiagent_envs.learning.ppo import LossSettings, loss_terms, standardise

Weights = Mapping[str, Any]  # by policy, as one flat array


class Worker:
    """The part of a remote runner that computes gradients."""

    def __init__(self, modules: Any, config: Any, device: Any) -> None:
        self._modules, self._config, self._device = modules, config, device
        self._backwards: dict[str, tuple[LossSettings, Backward]] = {}
        self._pending: dict[str, Iterator[Gradients]] = {}

    @torch.no_grad()
    def load(self, weights: Weights) -> None:
        for policy, array in weights.items():
            torch._foreach_copy_(list(self._modules[policy].parameters()), unflatten(array, self._modules[policy]))

    def begin(self, columns: Mapping[str, Any], settings: Mapping[str, LossSettings]) -> None:
        self._pending = {}
        for policy in columns.keys() & settings.keys():
            config, module = self._config.get_config_for_module(policy), self._modules[policy]
            if self._backwards.get(policy, [None])[0] != settings[policy]:
                loss_of = partial(_loss, module, settings[policy])
                self._backwards[policy] = settings[policy], Backward(module, loss_of, config.can_graph(module))
            rows = to_tensors(standardise(columns[policy]), self._device)
            self._pending[policy] = self._backwards[policy][1].over(rows, config.num_epochs, config.minibatch_size)

    def next_gradients(self) -> dict[str, tuple[int, Any, dict[str, float]]]:
        """Returns the rows, gradients and terms of one minibatch, for each policy that has any left."""
        found = {policy: each for policy, pending in self._pending.items() if (each := next(pending, None))}
        return {
            policy: (rows, flatten(parts, self._modules[policy]), {name: term.item() for name, term in terms.items()})
            for policy, (rows, parts, terms) in found.items()
        }


def _loss(module: Any, settings: LossSettings, minibatch: Any) -> Any:
    return loss_terms(module, module.forward_train(minibatch), minibatch, settings)


def weights_of(modules: Mapping[str, nn.Module]) -> Weights:
    return {policy: flatten(list(module.parameters()), module) for policy, module in modules.items()}


def mean_gradients(answers: list[Any], modules: Mapping[str, nn.Module]) -> dict[str, Gradients]:
    """Averages the workers' answers for each policy, weighted by their rows."""
    shares, rows = defaultdict(list), Counter[str]()
    for policy, share in (item for answer in answers for item in answer.items()):
        shares[policy].append(share)
        rows[policy] += share[0]
    means = {}
    for policy, parts in shares.items():
        array = sum(count / rows[policy] * gradients for count, gradients, _ in parts)
        terms = {name: sum(count / rows[policy] * each[name] for count, _, each in parts) for name in parts[0][2]}
        means[policy] = Gradients(rows[policy], unflatten(array, modules[policy]), to_tensors(terms))
    return means
