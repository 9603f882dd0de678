"""Builds an RLlib module from a checkpoint's data. Its class is on the allow-list, or the user has imported it."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from ray.rllib.core.models.catalog import Catalog
from ray.rllib.core.rl_module.torch import TorchRLModule

from games.errors import InputError, known
from multiagent_envs.core.plugins import describe_exception, find_imported
from multiagent_envs.learning.checkpoint_pickles import Inert, reference_of
from multiagent_envs.learning.policy_file import restore_network
from multiagent_envs.learning.saved_module import OUR_MODULES, SavedModule

_ACTIVATIONS = ("linear", "relu", "tanh", "silu", "swish", "elu", "gelu", "leakyrelu", "sigmoid")
# The settings that shape a default module. Initialisers are left out: they may be code, and the weights replace them.
_SETTINGS = {
    *("fcnet_hiddens", "fcnet_activation", "fcnet_use_layernorm", "conv_filters", "conv_activation"),
    *("head_fcnet_hiddens", "head_fcnet_activation", "head_fcnet_use_layernorm", "free_log_std", "log_std_clip_param"),
    *("vf_share_layers", "use_lstm", "lstm_cell_size", "max_seq_len"),
    *("double_q", "dueling", "epsilon", "num_atoms", "v_min", "v_max"),
}


def restore_module(saved: SavedModule) -> Any:
    arguments = {"observation_space": saved.observation_space, "action_space": saved.action_space}
    config = {name: value for name, value in saved.model_config.items() if name in _SETTINGS}
    if saved.kind in OUR_MODULES:
        kind, options, observed = resolve_name(saved.kind), saved.network_options(), saved.observation_space
        restore_network(observed["state"], saved.action_space, options, saved.weights, "network.")  # type: ignore[index]
        config |= dict(options)
    elif saved.is_default:
        kind = resolve_name(saved.kind)
        for name, value in config.items():
            if name.endswith("activation") and value is not None:
                known(name, value, _ACTIVATIONS)
        # On the meta device a module takes no memory, so a checkpoint cannot claim more than the weights that it holds.
        with torch.device("meta"):
            _matching_weights(_build(kind, model_config=config, **arguments), saved)
    else:
        kind, config = _imported_class(saved.kind, TorchRLModule), _with_classes(saved.model_config)
        arguments |= {"catalog_class": _imported_class(saved.catalog, Catalog)} if saved.catalog else {}
    module = _build(kind, model_config=config, **arguments)
    module.load_state_dict({name: torch.tensor(array) for name, array in _matching_weights(module, saved).items()})
    return module.eval()


def _build(kind: Any, **arguments: Any) -> Any:
    try:
        return kind(**arguments)
    except Exception as error:
        raise InputError(f"cannot build the module {kind.__name__}: {describe_exception(error)}") from error


def _matching_weights(module: Any, saved: SavedModule) -> dict[str, Any]:
    weights = {name: saved.weights.get(name, np.zeros(0)) for name in module.state_dict()}
    for name, blank in module.state_dict().items():
        if weights[name].shape != blank.shape or not np.isfinite(weights[name]).all():
            raise InputError(f"{name} of {type(module).__name__} should be finite and of shape {list(blank.shape)}")
    return weights


def _imported_class(reference: str, base: type) -> Any:
    found = find_imported(reference)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{reference} should be a subclass of {base.__name__}")
    return found


def _with_classes(value: Any) -> Any:
    """The settings of a user's module may hold plain data, and the classes of torch modules."""
    if isinstance(value, dict):
        return {key: _with_classes(part) for key, part in value.items()}
    if isinstance(value, list):
        return [*map(_with_classes, value)]
    if not isinstance(value, Inert):
        return value
    if not (reference := reference_of(value)):
        raise InputError(f"its model_config holds an object that only its pickle could make ({value.name})")
    return _imported_class(reference, torch.nn.Module)
