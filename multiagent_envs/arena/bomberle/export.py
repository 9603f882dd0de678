"""Writing a trained player as an agent folder."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from games.bomberman import exported
from games.bomberman.exported import DESCRIPTION_FILE, FORMAT_VERSION, WEIGHTS_FILE
from games.bomberman.observation_config import ObservationConfig
from games.errors import InputError
from multiagent_envs.arena.bomberle.vendoring import copy_code
from multiagent_envs.core.registry import lookup
from multiagent_envs.files import require_unused
from multiagent_envs.learning.torch_program import save_program
from multiagent_envs.players.loading import load_player

_ENVS = ("bomberman-v0", "bomberman-options-v0")
_CALLBACKS = '''"""A Bomberman player that was trained with multiagent-envs. It needs only {needs}."""

import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.append(str(FOLDER / "vendor"))

from {package}.bomberman.exported import ExportedAgent
{loader}

def setup(self):
    self.agent = ExportedAgent({arguments})


def act(self, game_state):
    return self.agent.act(game_state)
'''
_PROGRAM_LOADER = """

def load_program(path):
    import torch

    program = torch.export.load(path).module()
    return lambda *arrays: program(*(torch.as_tensor(array)[None] for array in arrays))
"""
_IN_NUMPY = {"needs": "NumPy and Numba", "loader": "", "arguments": "FOLDER"}
_IN_TORCH = {"needs": "NumPy, Numba and torch", "loader": _PROGRAM_LOADER, "arguments": "FOLDER, load_program"}


def export_agent(player: Any, out: str | Path, seat: int = 0) -> Path:
    """Writes anything that `load_player` takes into the new folder `out`. `seat` picks a per-seat policy."""
    folder, policy = Path(out).expanduser(), load_player(player, _ENVS[0])
    require_unused(folder)
    _require_exportable(policy, player if isinstance(player, str | Path) else "this player", seat)
    if "." in folder.resolve().name:
        raise InputError(f"BombeRLe imports a folder by its name, so {folder.resolve().name!r} must have no dot")
    description = {
        "format_version": FORMAT_VERSION,
        "is_hierarchy": policy.env == _ENVS[1],
        "squash": False,
        "size": policy.options["size"],
        "sight": {name: policy.options[name] for name in ObservationConfig.model_fields},
    }
    networks = {role: each[seat % len(each)] for role, each in getattr(policy, "networks", {}).items()}
    shapes = {network.options for network in networks.values()}
    is_mlp = len(shapes) == 1 and next(iter(shapes)).network == "mlp"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as temporary:
        draft = Path(temporary, "agent")
        draft.mkdir()
        if is_mlp:
            description |= shapes.pop().model_dump(include={"squash", "activation", "sees_mask"})
        else:
            for role in lookup(policy.env).make_batch(1, **policy.options).roles:
                save_program(policy, role, seat, draft / f"{role}.pt2")
        package = copy_code(exported, draft / "vendor")
        (draft / "callbacks.py").write_text(_CALLBACKS.format(package=package, **(_IN_NUMPY if is_mlp else _IN_TORCH)))
        (draft / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2))
        np.savez(draft / WEIGHTS_FILE, allow_pickle=False, **(_plain_weights(networks) if is_mlp else {}))
        shutil.copytree(draft, folder, dirs_exist_ok=True, copy_function=shutil.move)
    return folder


def _require_exportable(policy: Any, name: str | Path, seat: int) -> None:
    if policy.env not in _ENVS:
        raise InputError(f"{name} plays {policy.env}; only players of {' and '.join(_ENVS)} can be exported")
    if not (hasattr(policy, "networks") or hasattr(policy, "modules")):
        raise InputError(f"{name} is a solved strategy, and only a network can be exported")
    options = lookup(policy.env).parse_options(policy.options)
    if own := getattr(options, "own_observation", None):
        raise InputError(f"{name} sees the {own}, and an exported agent has only the built-in observations")
    if not 0 <= seat < policy.options["num_agents"]:
        raise InputError(f"seat is {seat}; seats are 0 to {policy.options['num_agents'] - 1}")


def _plain_weights(networks: Mapping[str, Any]) -> dict[str, Any]:
    return {
        f"{role}.{index}.{part}": array
        for role, network in networks.items()
        for index, layer in enumerate(network.plain_layers())
        for part, array in zip(("weight", "bias"), layer, strict=True)
    }
