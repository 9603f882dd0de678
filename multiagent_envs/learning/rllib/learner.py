"""RLlib's PPO learner and loss, with a leaner loop over minibatches."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner

from multiagent_envs.core.rows import map_arrays


class BatchedLearner(PPOTorchLearner):
    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        params = self.get_parameters(self.module[module_id])
        optimizer = torch.optim.Adam(params, fused=True)
        self.register_optimizer(module_id=module_id, optimizer=optimizer, params=params, lr_or_lr_schedule=config.lr)

    def set_lr(self, lr: float) -> None:
        """Set the learning rate. RLlib's own schedules go by steps, and a run may go by time."""
        for policy in self.module.keys():  # noqa: SIM118
            self._set_optimizer_lr(self.get_optimizer(policy), lr)

    def _update(self, batch: dict[str, Any]) -> tuple[Any, Any, Any]:
        """A lone learner is handed the whole batch. Each policy sees each of its rows once an epoch.

        RLlib's own loop would repeat the rows of a rare policy until the commonest one had finished.
        """
        if self.config.num_learners > 1:  # RLlib's loop makes all learners take the same steps
            return super()._update(batch)
        losses = {}
        for policy, columns in batch.items():
            config = self.config.get_config_for_module(policy)
            for minibatch in _minibatches(dict(columns), config.num_epochs, config.minibatch_size):
                losses[policy] = self._descend(policy, config, minibatch)
        return {}, losses, {}

    def _descend(self, policy: str, config: Any, minibatch: dict[str, Any]) -> torch.Tensor:
        module, optimizer = self.module[policy], self.get_optimizer(policy)
        outputs = module.forward_train(minibatch)
        loss = self.compute_loss_for_module(module_id=policy, config=config, batch=minibatch, fwd_out=outputs)
        if not loss.isfinite():
            raise FloatingPointError(f"the loss of policy {policy!r} is {loss.item()}; lower lr or the rewards")
        optimizer.zero_grad()
        loss.backward()
        params = {self.get_param_ref(param): param for param in optimizer.param_groups[0]["params"]}
        gradients = {ref: param.grad for ref, param in params.items()}
        clipped = self.postprocess_gradients_for_module(
            module_id=policy, config=config, module_gradients_dict=gradients
        )
        for ref, gradient in clipped.items():
            params[ref].grad = gradient
        optimizer.step()
        return loss.detach()


def _minibatches(columns: dict[str, Any], epochs: int, size: int | None) -> Iterator[dict[str, Any]]:
    rows, device = len(columns["advantages"]), columns["advantages"].device
    for _ in range(epochs):
        for index in torch.randperm(rows, device=device).tensor_split(math.ceil(rows / (size or rows))):
            yield map_arrays(lambda column, index=index: column.index_select(0, index), columns)
