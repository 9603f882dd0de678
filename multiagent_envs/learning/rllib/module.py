"""The network as an RLlib module, for stock algorithms and the batched one alike. None picks a masked action."""

from typing import Any

import torch
from ray.rllib.algorithms.dqn.default_dqn_rl_module import QF_PREDS
from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule
from ray.rllib.core.columns import Columns
from ray.rllib.core.learner.utils import make_target_network
from ray.rllib.core.rl_module.apis import (
    TARGET_NETWORK_ACTION_DIST_INPUTS,
    InferenceOnlyAPI,
    TargetNetworkAPI,
    ValueFunctionAPI,
)
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.utils.schedules.scheduler import Scheduler
from torch import Tensor

from multiagent_envs.learning.critic import GlobalCritic
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import NetworkOptions


def _network_of(module: Any) -> Network:
    given = {name: value for name, value in dict(module.model_config).items() if name in NetworkOptions.model_fields}
    return Network(module.observation_space["state"], module.action_space, NetworkOptions.parse(given))


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """The module for PPO and IMPALA. Its `model_config` takes the fields of `NetworkOptions`.

    With `global_state`, a space and a number of seats, values come from a central critic. With `bfloat16`, a
    feed-forward network's hidden layers use that type on a GPU that has it. The heads keep full precision.
    """

    def setup(self) -> None:
        self.network, central = _network_of(self), dict(self.model_config).get("global_state")
        self.critic = central and GlobalCritic(central["space"], central["seats"], self.network.options.hidden)
        self.action_dist_cls, self._prefers_bfloat16 = self.network.head, dict(self.model_config).get("bfloat16")

    def get_initial_state(self) -> dict[str, Tensor]:
        return self.network.first_state()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        outputs = self._forward_train(batch)
        del outputs[Columns.EMBEDDINGS]
        return outputs

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        obs = batch[Columns.OBS]
        outputs: dict[str, Any] = {}
        if self.network.memory is None:
            embeddings = self._embed(obs)
        else:
            embeddings, outputs[Columns.STATE_OUT] = self.network.embed_in_time(obs, batch[Columns.STATE_IN])
        return outputs | {
            Columns.ACTION_DIST_INPUTS: self.network.logits(embeddings, obs),
            Columns.EMBEDDINGS: embeddings,
        }

    def _embed(self, obs: Any) -> Tensor:
        is_on_gpu = self._prefers_bfloat16 and self.network.input_scale.is_cuda
        if not (is_on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)):
            return self.network.embed(obs)
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):  # a CUDA graph would keep stale weights
            return self.network.embed(obs).float()

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        seen = self._forward_train(batch)[Columns.EMBEDDINGS] if embeddings is None else embeddings
        return self.critic(batch["global_state"], batch["seat"], seen) if self.critic else self.network.values(seen)


class _WithTarget(TargetNetworkAPI):
    network: Network

    def make_target_networks(self) -> None:
        self._target = make_target_network(self.network)

    def get_target_network_pairs(self) -> list[tuple[Network, Network]]:
        return [(self.network, self._target)]

    def get_non_inference_attributes(self) -> list[str]:
        return ["_target"]


class MaskedTargetModule(_WithTarget, MaskedModule, InferenceOnlyAPI):
    """The module for APPO, which also needs a target network."""

    def forward_target(self, batch: dict[str, Any]) -> dict[str, Tensor]:
        return {TARGET_NETWORK_ACTION_DIST_INPUTS: self._target(batch[Columns.OBS])}


class MaskedQModule(_WithTarget, DefaultDQNTorchRLModule):
    """The module for duelling DQN. The action head gives advantages, so its likeliest action is the greedy one."""

    def setup(self) -> None:
        self.network, self.uses_double_q, self.num_atoms = _network_of(self), self.model_config["double_q"], 1
        self.action_dist_cls = self.network.head
        self.epsilon_schedule = Scheduler(fixed_value_or_schedule=self.model_config["epsilon"], framework="torch")

    def get_initial_state(self) -> dict[str, Tensor]:
        return {}

    def compute_q_values(self, batch: dict[str, Any]) -> dict[str, Tensor]:
        return _q_values(self.network, batch[Columns.OBS])

    def forward_target(self, batch: dict[str, Any]) -> dict[str, Tensor]:
        return _q_values(self._target, batch[Columns.OBS])


def _q_values(network: Network, obs: Any) -> dict[str, Tensor]:
    embeddings = network.embed(obs)
    advantages = network.action(embeddings)
    values = network.values(embeddings)[:, None] + advantages - advantages.mean(1, keepdim=True)
    # RLlib explores among the values that are neither -inf nor exactly 0.
    values = torch.where(values == 0, values + 1e-12, values)
    return {QF_PREDS: values.masked_fill(obs["action_mask"] == 0, -torch.inf)}
