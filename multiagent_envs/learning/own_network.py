"""Checks a torch module of the user's own before anything is built on it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from games.errors import InputError
from multiagent_envs.core.plugins import describe_exception
from multiagent_envs.core.rows import map_arrays

TRIAL_ROWS = 3


def check_own_network(make: Callable[..., Any], space: spaces.Space[Any]) -> None:
    """Builds the module and tries it on a few observations. Torch's random numbers are left as they were."""
    name = f"the network {getattr(make, '__qualname__', make)}"
    obs = map_arrays(lambda part: torch.tensor(np.array([part] * TRIAL_ROWS)), space.sample())
    try:
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            module = make(space)
            features = module(obs)
    except Exception as error:
        raise InputError(f"{name} failed on observations of {space}: {describe_exception(error)}") from error
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"{name} should make a torch module, but made a {type(module).__name__}")
    if not isinstance(features, torch.Tensor):
        raise InputError(f"{name} should return a tensor of features, but returned a {type(features).__name__}")
    if features.ndim != 2 or len(features) != TRIAL_ROWS or not features.numel() or features.dtype != torch.float32:
        raise InputError(
            f"{name} should return float32 of shape [rows, features], "
            f"but for {TRIAL_ROWS} rows it returned {features.dtype} of shape {list(features.shape)}"
        )
    if not features.isfinite().all():
        raise InputError(f"{name} returned NaN or infinity")
