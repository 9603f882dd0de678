"""The RLlib learner around our PPO update."""

from typing import Any

import torch
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core.learner.learner import DEFAULT_OPTIMIZER
from ray.rllib.utils.torch_utils import clip_gradients, explained_variance

from multiagent_envs.learning.ppo import Columns, LossSettings, make_optimizers, mean, minibatches, ppo_loss


class BatchedLearner(PPOTorchLearner):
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

    def compute_loss_for_module(self, *, module_id: str, config: Any, batch: Columns, fwd_out: Any) -> torch.Tensor:
        module = self.module[module_id].unwrapped()
        head = module.get_train_action_dist_cls()
        distribution = head.from_logits(fwd_out["action_dist_inputs"])
        values = module.compute_values(batch, embeddings=fwd_out.get("embeddings"))
        entropy_weight = self.entropy_coeff_schedulers_per_module[module_id].get_current_value()
        value_weight = config.vf_loss_coeff * config.use_critic
        loss = ppo_loss(
            distribution,
            values,
            batch,
            LossSettings(config.clip_param, entropy_weight, value_weight, config.vf_clip_param),
        )
        total, terms = loss.total, {"policy_loss": loss.policy, "vf_loss": loss.value, "entropy": loss.entropy}
        if getattr(module, "critic", None):  # the policy's own value head goes into its file, so it must learn too
            own_values = module.network.values(fwd_out["embeddings"].detach())
            total = total + mean((own_values - batch["value_targets"]).square(), batch)
        if config.use_kl_loss:
            terms["mean_kl_loss"] = mean(head.from_logits(batch["action_dist_inputs"]).kl(distribution), batch)
            total = total + self.curr_kl_coeffs_per_module[module_id] * terms["mean_kl_loss"]
        self._latest[module_id] = terms, batch["value_targets"], values
        return total

    def before_gradient_based_update(self, **arguments: Any) -> None:
        super().before_gradient_based_update(**arguments)
        self._latest: dict[str, Any] = {}  # by policy: what its last minibatch gave

    def after_gradient_based_update(self, **arguments: Any) -> None:
        """Logs only the last minibatch, as that is all that RLlib reports."""
        for policy, (terms, targets, values) in self._latest.items():
            terms["vf_explained_var"] = explained_variance(targets.flatten(), values.flatten())
            for name, term in terms.items():
                self.metrics.log_value((policy, name), term.item(), window=1)
        self._latest = {}
        super().after_gradient_based_update(**arguments)

    def _update(self, batch: dict[str, Any]) -> tuple[Any, Any, Any]:
        """A lone learner is handed the whole batch. Each policy sees each of its rows once an epoch.

        RLlib's own loop would repeat the rows of a rare policy until the commonest one had finished.
        """
        if self.config.num_learners > 1:  # RLlib's loop makes all learners take the same steps
            return super()._update(batch)
        losses = {}
        for policy, columns in batch.items():
            config = self.config.get_config_for_module(policy)
            for minibatch in minibatches(dict(columns), config.num_epochs, config.minibatch_size or len(columns)):
                losses[policy] = self._descend(policy, config, minibatch)
        return {}, losses, {}

    def _descend(self, policy: str, config: Any, minibatch: Columns) -> torch.Tensor:
        module = self.module[policy]
        outputs = module.forward_train(minibatch)
        loss = self.compute_loss_for_module(module_id=policy, config=config, batch=minibatch, fwd_out=outputs)
        if not loss.isfinite():
            raise FloatingPointError(f"the loss of policy {policy!r} is {loss.item()}; lower lr or the rewards")
        module.zero_grad()
        loss.backward()
        if config.grad_clip and config.grad_clip_by == "global_norm":  # torch's own takes a third of RLlib's time
            torch.nn.utils.clip_grad_norm_(module.parameters(), config.grad_clip, foreach=True)
        elif config.grad_clip:
            gradients = {weights: weights.grad for weights in module.parameters()}
            clip_gradients(gradients, grad_clip=config.grad_clip, grad_clip_by=config.grad_clip_by)
            for weights, gradient in gradients.items():
                weights.grad = gradient
        for _, optimizer in self.get_optimizers_for_module(policy):
            optimizer.step()
        return loss.detach()
