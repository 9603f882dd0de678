"""One checkpoint of a run: RLlib's own, with the league's snapshots and the run's progress added.

RLlib pickles each component's class apart from its state. Only the state is read here, and it is plain arrays and
numbers, so a run resumes however the classes of this package have moved since it was saved.
"""

import hashlib
import json
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray
from pydantic import ConfigDict

from games.errors import InputError
from games.options import Checked
from multiagent_envs.learning.league import LeagueState
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.policy_file import load_policy
from multiagent_envs.learning.runs.points import Point

CLASS_FILE = "class_and_ctor_args.pkl"
_PROGRESS = "progress.json"
_ALGORITHM, _LEARNER = "algorithm_state.pkl", "learner_group/learner/state.pkl"
_WEIGHTS = "learner_group/learner/rl_module/{}/module_state.pkl"


class Progress(Checked):
    model_config = ConfigDict(allow_inf_nan=True)  # a measure with no data is NaN

    seconds: float
    points: list[Point]
    agent_steps: int
    league: LeagueState


class _ProgressFile(Progress):
    sha256: dict[str, str] = {}  # of each state file; 0.1.0 wrote none


class Checkpoint(NamedTuple):
    iteration: int
    weights: dict[str, dict[str, NDArray[Any]]]  # by policy, then by the parameter's name
    optimizers: dict[str, Any]  # by name: the policy as `module_id`, and torch's state dict as `state`
    metrics: dict[str, Any]  # the state of RLlib's logger, which holds the lifetime counters
    snapshots: dict[str, Policy]
    progress: Progress


def write_checkpoint(path: Path, algorithm: Any, snapshots: Mapping[str, Policy], progress: Progress) -> None:
    algorithm.save_to_path(path)
    for name, policy in snapshots.items():
        policy.save(path / f"{name}.safetensors")
    states = [path / _ALGORITHM, path / _LEARNER, *path.glob(_WEIGHTS.format("*"))]
    digests = {file.relative_to(path).as_posix(): _digest(file.read_bytes()) for file in states}
    (path / _PROGRESS).write_text(json.dumps({**progress.model_dump(), "sha256": digests}))


def read_checkpoint(path: Path, league: list[str], network: Callable[..., Any] | None) -> Checkpoint:
    """Raises an `InputError` that names the file if any part is missing or damaged.

    `league` names the members that are not snapshots, and `network` is the user's own module, if the run has one.
    """
    progress = _read(path / _PROGRESS, lambda data: _ProgressFile.parse(json.loads(data)))

    def state(name: str) -> Any:
        return _read(path / name, pickle.loads, progress.sha256.get(name))

    algorithm, optimizers = state(_ALGORITHM), state(_LEARNER)["optimizer"]
    weights = {each["module_id"]: state(_WEIGHTS.format(each["module_id"])) for each in optimizers.values()}
    snapshots = {
        name: load_policy(path / f"{name}.safetensors", network)
        for name in progress.league.members
        if name not in league
    }
    return Checkpoint(
        algorithm["training_iteration"], weights, optimizers, algorithm["metrics_logger"], snapshots, progress
    )


def _read(file: Path, parse: Callable[[bytes], Any], digest: str | None = None) -> Any:
    try:
        data = file.read_bytes()
        if digest not in (None, _digest(data)):
            raise InputError("its contents do not match its checksum")
        return parse(data)
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"cannot read {file}: {getattr(error, 'strerror', error)}") from None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
