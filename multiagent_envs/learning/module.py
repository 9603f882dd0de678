"""The network as an RLlib module, for stock algorithms and the batched one alike."""

from typing import Any

from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import NetworkOptions


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """It never picks a masked action. Its `model_config` takes `hidden`."""

    def setup(self) -> None:
        given = {name: value for name, value in dict(self.model_config).items() if name in NetworkOptions.model_fields}
        self.network = Network(self.observation_space["state"], self.action_space, NetworkOptions.parse(given))
        self.action_dist_cls = self.network.head

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        embeddings = self.network.embed(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: self.network.logits(embeddings, batch[Columns.OBS])}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        embeddings = self.network.embed(batch[Columns.OBS])
        logits = self.network.logits(embeddings, batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: embeddings}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        return self.network.values(self.network.embed(batch[Columns.OBS]) if embeddings is None else embeddings)
