"""An RLlib module as plain data, and the same function as one of this suite's networks where that is possible."""

from dataclasses import asdict, is_dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from multiagent_envs.adapters.by_id import agent_space
from multiagent_envs.core.flattening import Flattener
from multiagent_envs.core.rows import Role, leaves, scale_of, space_tree
from multiagent_envs.learning.checkpoint_pickles import Inert, reference_of
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import OWN, NetworkOptions
from multiagent_envs.learning.policy_file import given_network, restore_network

# The classes that a checkpoint may name without `--import`.
OUR_MODULES = [f"multiagent_envs.learning.rllib.module:Masked{kind}Module" for kind in ("", "Target", "Q")]
DEFAULT_MODULES = [
    f"ray.rllib.algorithms.{name.lower()}.torch.default_{name.lower()}_torch_rl_module:Default{name}TorchRLModule"
    for name in ("PPO", "APPO", "DQN", "BC")
]
_DEFAULT_CATALOGS = [
    f"ray.rllib.algorithms.{name.lower()}.{name.lower()}_catalog:{name}Catalog" for name in ("PPO", "DQN", "BC")
]
# With any of these, RLlib's default module is more than an MLP.
_EXTRAS = ("use_lstm", "fcnet_use_layernorm", "head_fcnet_hiddens")
# Where the default modules keep their hidden layers, by whether the value function has layers of its own.
_SHARED_ENCODERS, _ACTOR_ENCODERS = ("encoder.encoder", "encoder", "_encoder"), ("encoder.actor_encoder",)
_ACTION_HEADS = ("pi", "af", "_pi_head")


class SavedModule(NamedTuple):
    kind: str  # its class, as `module:Name`
    catalog: str | None  # likewise
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    model_config: dict[str, Any]
    weights: dict[str, Any]

    @classmethod
    def of(cls, module: Any) -> Self:
        """Describes a live module. The weights are copies, so further training does not change them."""
        kind, catalog = (each and f"{type(each).__module__}:{type(each).__name__}" for each in (module, module.catalog))
        config: Any = module.model_config or {}
        weights = {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}
        config = asdict(config) if is_dataclass(config) else dict(config)  # type: ignore[arg-type]
        return cls(kind, catalog, module.observation_space, module.action_space, config, weights)

    @property
    def is_default(self) -> bool:
        return self.kind in DEFAULT_MODULES and self.catalog in (None, *_DEFAULT_CATALOGS)

    def network_options(self) -> NetworkOptions:
        """Returns the shape of the network in one of this suite's modules."""
        given = {name: value for name, value in self.model_config.items() if name in NetworkOptions.model_fields}
        if isinstance(pickled := given.get("network"), Inert):
            given["network"] = given_network.get() or reference_of(pickled) or OWN
        return NetworkOptions.parse(given)

    def as_network(self, role: Role) -> Network | None:
        """Returns a network that gives the same logits, or None if only RLlib can run this module."""
        if self.kind in OUR_MODULES and self.observation_space == agent_space(role):
            options, weights = self.network_options(), self.weights
        elif self._is_flat_mlp(role):
            options, weights = self._translate_mlp(role)
        else:
            return None
        return restore_network(role.observation_space, role.action_space, options, weights, "network.")

    def _is_flat_mlp(self, role: Role) -> bool:
        config = self.model_config
        is_plain = not any(map(config.get, _EXTRAS)) and config.get("num_atoms", 1) == 1
        is_flat = role.mask_size > 0 and self.observation_space == Flattener(role).space
        has_layers = self._layers(_SHARED_ENCODERS + _ACTOR_ENCODERS) and len(self._layers(_ACTION_HEADS)) == 1
        return bool(self.is_default and is_plain and is_flat and has_layers and self._activation in ("relu", "tanh"))

    @property
    def _activation(self) -> str:
        return str(self.model_config.get("fcnet_activation", "tanh")).lower()

    def _layers(self, parts: tuple[str, ...]) -> list[str]:
        """Returns the names of the linear layers in those parts, in order."""
        prefixes = tuple(f"{part}.net.mlp." for part in parts)
        names = [name for name in self.weights if name.startswith(prefixes) and name.endswith(".weight")]
        return [name.removesuffix(".weight") for name in names]

    def _translate_mlp(self, role: Role) -> tuple[NetworkOptions, dict[str, Any]]:
        """A value function with hidden layers of its own has no place in a `Network`, whose value is then 0."""
        shared = self._layers(_SHARED_ENCODERS)
        hidden, values = shared or self._layers(_ACTOR_ENCODERS), self._layers(("vf",)) if shared else []
        widths = [len(np.atleast_1d(self.weights[f"{name}.weight"])) for name in hidden]
        options = NetworkOptions.parse({"hidden": widths, "activation": self._activation, "sees_mask": True})
        ours = {f"layers.{index}": name for index, name in enumerate(hidden)}
        ours |= {"action": self._layers(_ACTION_HEADS)[0], **dict(zip(["value"], values, strict=False))}
        parts = leaves(space_tree(role.observation_space))
        weights = {
            "input_scale": np.concatenate([*map(scale_of, parts), np.ones(role.mask_size, np.float32)]),
            "value.weight": np.zeros((1, widths[-1]), np.float32),
            "value.bias": np.zeros(1, np.float32),
        }
        for name, theirs in ours.items():
            weights |= {
                f"{name}.{part}": self.weights.get(f"{theirs}.{part}", np.zeros(0)) for part in ("weight", "bias")
            }
        return options, {f"network.{name}": array for name, array in weights.items()}
