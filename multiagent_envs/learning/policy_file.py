"""Policies on disk: safetensors, with a description in the metadata. Loading one runs no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open

from games.errors import InputError
from games.options import Checked
from multiagent_envs.files import replacing
from multiagent_envs.learning.network import Network
from multiagent_envs.learning.network_options import NetworkOptions
from multiagent_envs.learning.policy import Policy
from multiagent_envs.registry import lookup

FORMAT = "multiagent-envs policy"
FORMAT_VERSION = 1
NAME_IN_RUN_FOLDER = "policy.safetensors"


class _Description(Checked):
    env: str
    options: dict[str, Any]
    networks: dict[str, list[NetworkOptions]] = Field(min_length=1)


def save_policy(policy: Policy, path: str | Path) -> None:
    tensors = {
        f"{role}.{seat}.{name}": tensor.contiguous().clone()
        for role, networks in policy.networks.items()
        for seat, network in enumerate(networks)
        for name, tensor in network.state_dict().items()
    }
    shapes = {role: [net.options.model_dump() for net in networks] for role, networks in policy.networks.items()}
    metadata = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "env": policy.env,
        "options": json.dumps(policy.options),
        "networks": json.dumps(shapes),
    }
    with replacing(Path(path)) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, {**metadata, "sha256": _digest(metadata, tensors)}))


def load_policy(path: str | Path) -> Policy:
    """Read a policy file, or the one in a run folder."""
    path = Path(path) / NAME_IN_RUN_FOLDER if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"there is no policy file at {path}")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            _check_format(metadata)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata.pop("sha256", None) != _digest(metadata, tensors):
            raise InputError("it is damaged: its contents do not match its checksum")
        parts = {name: json.loads(metadata.get(name, "null")) for name in ("options", "networks")}
        return _build(_Description.parse({**metadata, **parts}), tensors)
    except (SafetensorError, json.JSONDecodeError) as error:
        raise InputError(f"cannot load {path}: it is damaged, or is not a policy file ({error})") from None
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None


def _check_format(metadata: Mapping[str, str]) -> None:
    if metadata.get("format") != FORMAT:
        raise InputError("it is a safetensors file, but not a policy file of this package")
    version = metadata.get("format_version")
    if version != str(FORMAT_VERSION):
        raise InputError(f"its format version is {version}, and this release reads {FORMAT_VERSION}; upgrade it")


def _digest(metadata: Mapping[str, str], tensors: Mapping[str, torch.Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _build(description: _Description, tensors: Mapping[str, torch.Tensor]) -> Policy:
    networks: dict[str, list[Network]] = {}
    for name, role in lookup(description.env).make_batch(1, **description.options).roles.items():
        if not description.networks.get(name):
            raise InputError(f"it has no network for role {name!r}")
        # With no memory behind them, so that the file's claims cost nothing until its weights bear them out.
        with torch.device("meta"):
            networks[name] = [Network(role.observation_space, role.action_space, n) for n in description.networks[name]]
        for seat, network in enumerate(networks[name]):
            _load_weights(network, f"{name}.{seat}.", tensors)
    return Policy(description.env, description.options, networks)


def _load_weights(network: Network, prefix: str, tensors: Mapping[str, torch.Tensor]) -> None:
    weights = {}
    for name, blank in network.state_dict().items():
        tensor = weights[name] = tensors.get(prefix + name, torch.zeros(0))
        if (tensor.shape, tensor.dtype) != (blank.shape, blank.dtype) or not tensor.isfinite().all():
            raise InputError(f"{prefix}{name} should be finite float32 of shape {list(blank.shape)}, and is not")
    network.load_state_dict(weights, assign=True)
