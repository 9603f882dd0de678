"""Writing a trained player as an agent folder."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from games.bomberman import exported
from games.bomberman.exported import DESCRIPTION_FILE, FORMAT_VERSION, WEIGHTS_FILE
from games.bomberman.observation_config import ObservationConfig
from games.errors import InputError
from multiagent_envs import players
from multiagent_envs.arena.bomberle.vendoring import copy_code
from multiagent_envs.core.registry import lookup
from multiagent_envs.files import require_unused
from multiagent_envs.learning.policy_file import Policy, load_policy

_ENVS = ("bomberman-v0", "bomberman-options-v0")
_CALLBACKS = '''"""A Bomberman player that was trained with multiagent-envs. It needs only NumPy and Numba."""

import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.append(str(FOLDER / "vendor"))

from {package}.bomberman.exported import ExportedAgent


def setup(self):
    self.agent = ExportedAgent(FOLDER)


def act(self, game_state):
    return self.agent.act(game_state)
'''


def export_agent(player: str | Path, out: str | Path, seat: int = 0) -> Path:
    """Writes `baseline`, a run folder or a policy file into the new folder `out`. `seat` picks a per-seat policy."""
    folder, policy = Path(out).expanduser(), _find_policy(player)
    require_unused(folder)
    if policy.env not in _ENVS:
        raise InputError(f"{player} plays {policy.env}; only players of {' and '.join(_ENVS)} can be exported")
    if not 0 <= seat < policy.options["num_agents"]:
        raise InputError(f"seat is {seat}; seats are 0 to {policy.options['num_agents'] - 1}")
    if any(networks[0].options.network != "mlp" for networks in policy.networks.values()):
        raise InputError(f"{player} is not an mlp, which is what an exported agent runs")
    if "." in folder.resolve().name:
        raise InputError(f"BombeRLe imports a folder by its name, so {folder.resolve().name!r} must have no dot")
    weights = {
        f"{role}.{index}.{part}": array
        for role, networks in policy.networks.items()
        for index, layer in enumerate(networks[seat % len(networks)].plain_layers())
        for part, array in zip(("weight", "bias"), layer, strict=True)
    }
    description = {
        "format_version": FORMAT_VERSION,
        "is_hierarchy": policy.env == _ENVS[1],
        "squash": next(iter(policy.networks.values()))[0].options.squash,
        "size": policy.options["size"],
        "sight": {name: policy.options[name] for name in ObservationConfig.model_fields},
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as temporary:
        draft = Path(temporary, "agent")
        draft.mkdir()
        (draft / "callbacks.py").write_text(_CALLBACKS.format(package=copy_code(exported, draft / "vendor")))
        (draft / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2))
        np.savez(draft / WEIGHTS_FILE, allow_pickle=False, **weights)
        shutil.copytree(draft, folder, dirs_exist_ok=True, copy_function=shutil.move)
    return folder


def _find_policy(player: str | Path) -> Policy:
    path = Path(player).expanduser()
    if path.exists() or str(player) not in lookup(_ENVS[0]).bots:
        return load_policy(path)
    if str(player) != "baseline":
        raise InputError(f"{player} is a scripted bot; export `baseline`, a run folder or a policy file")
    return load_policy(Path(players.__file__).with_name("trained") / "bomberman.safetensors")
