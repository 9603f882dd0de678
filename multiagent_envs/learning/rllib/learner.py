"""The RLlib learner around our PPO update."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import torch
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.learner.learner import DEFAULT_OPTIMIZER
from ray.rllib.utils.torch_utils import clip_gradients

from multiagent_envs.learning.gradients import Backward, Gradients, Terms
from multiagent_envs.learning.ppo import Columns, LossSettings, loss_terms, make_optimizers


class BatchedLearner(PPOTorchLearner):
    @cached_property
    def _backwards(self) -> dict[str, tuple[LossSettings, Backward]]:
        return {}

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        for kind, optimizer in make_optimizers(self.module[module_id], config.optimizer_kind).items():
            self.register_optimizer(
                module_id=module_id,
                optimizer_name=DEFAULT_OPTIMIZER if kind == "adam" else kind,
                optimizer=optimizer,
                params=optimizer.param_groups[0]["params"],
                lr_or_lr_schedule=config.lr,
            )

    def set_lr(self, lr: float) -> None:
        """Set the learning rate. RLlib's own schedules go by steps, and a run may go by time."""
        for policy in self.module.keys():  # noqa: SIM118
            for _, optimizer in self.get_optimizers_for_module(policy):
                self._set_optimizer_lr(optimizer, lr)

    def loss_settings(self, policy: str) -> LossSettings:
        config = self.config.get_config_for_module(policy)
        return LossSettings(
            config.clip_param,
            float(self.entropy_coeff_schedulers_per_module[policy].get_current_value()),
            config.vf_loss_coeff * config.use_critic,
            config.vf_clip_param,
            float(self.curr_kl_coeffs_per_module[policy]) if config.use_kl_loss else None,
        )

    def compute_loss_for_module(self, *, module_id: str, config: Any, batch: Columns, fwd_out: Any) -> torch.Tensor:
        module = self.module[module_id].unwrapped()
        self._latest[module_id] = loss_terms(module, fwd_out, batch, self._settings[module_id])
        return self._latest[module_id]["total_loss"]

    def before_gradient_based_update(self, **arguments: Any) -> None:
        super().before_gradient_based_update(**arguments)
        self._latest: dict[str, Terms] = {}  # by policy: what its last minibatch gave
        self._settings = {policy: self.loss_settings(policy) for policy in self.module.keys()}  # noqa: SIM118

    def after_gradient_based_update(self, **arguments: Any) -> None:
        """Logs only the last minibatch, as that is all that RLlib reports."""
        for policy, terms in self._latest.items():
            _require_finite(policy, terms)
            for name, term in terms.items():
                self.metrics.log_value((policy, name), term.item(), window=1)
        self._latest = {}
        super().after_gradient_based_update(**arguments)

    def learn_from(self, steps: Iterable[Mapping[str, Gradients]], timesteps: dict[str, Any]) -> Any:
        """Does what `update` does, with gradients that were computed elsewhere."""
        self._weights_seq_no += 1
        self.before_gradient_based_update(timesteps=timesteps)
        for by_policy in steps:
            for policy, gradients in by_policy.items():
                self._descend(policy, gradients)
        self.after_gradient_based_update(timesteps=timesteps)
        return self.metrics.reduce()

    def _update(self, batch: dict[str, Any]) -> tuple[Any, Any, Any]:
        """A lone learner is handed the whole batch. Each policy sees each of its rows once an epoch.

        RLlib's own loop would repeat the rows of a rare policy until the commonest one had finished.
        """
        if self.config.num_learners > 1:  # RLlib's loop makes all learners take the same steps
            return super()._update(batch)
        for policy, columns in batch.items():
            config = self.config.get_config_for_module(policy)
            if self._backwards.get(policy, [None])[0] != self._settings[policy]:  # a graph keeps its loss's weights
                module = self.module[policy]
                backward = Backward(module, partial(self._loss, policy, config), config.can_graph(module))
                self._backwards[policy] = self._settings[policy], backward
            size = config.minibatch_size or len(columns)
            for gradients in self._backwards[policy][1].over(dict(columns), config.num_epochs, size):
                self._descend(policy, gradients)
        return {}, {}, {}

    def _loss(self, policy: str, config: Any, minibatch: Columns) -> Terms:
        outputs = self.module[policy].forward_train(minibatch)
        total = self.compute_loss_for_module(module_id=policy, config=config, batch=minibatch, fwd_out=outputs)
        return self._latest.get(policy, {}) | {"total_loss": total}

    def _descend(self, policy: str, gradients: Gradients) -> None:
        config, parameters = self.config.get_config_for_module(policy), list(self.module[policy].parameters())
        self._latest[policy] = gradients.terms
        if not gradients.terms["total_loss"].is_cuda:  # on a GPU, checking would make the host wait
            _require_finite(policy, gradients.terms)
        by_parameter = dict(zip(parameters, gradients.by_parameter, strict=True))
        if config.grad_clip and config.grad_clip_by != "global_norm":
            clip_gradients(by_parameter, grad_clip=config.grad_clip, grad_clip_by=config.grad_clip_by)
        for weights, gradient in by_parameter.items():
            weights.grad = gradient
        if config.grad_clip and config.grad_clip_by == "global_norm":  # torch's own takes a third of RLlib's time
            torch.nn.utils.clip_grad_norm_(parameters, config.grad_clip, foreach=True)
        for _, optimizer in self.get_optimizers_for_module(policy):
            optimizer.step()


def _require_finite(policy: str, terms: Terms) -> None:
    if not (loss := terms["total_loss"]).isfinite():
        raise FloatingPointError(f"the loss of policy {policy!r} is {loss.item()}; lower lr or the rewards")
