"""The container behind policy files and strategies: safetensors, with a description and a checksum. It runs no code."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from games.errors import InputError
from games.options import Checked
from multiagent_envs.core.plugins import SCRIPT, how_to_import, is_module_name
from multiagent_envs.files import replacing, user_path

MAX_BYTES = 4 << 30
POLICY, STRATEGY = "multiagent-envs policy", "multiagent-envs strategy"
MIXTURE = "multiagent-envs mixture"  # a solver saves it under the name of a strategy
NAMES_IN_A_FOLDER = {POLICY: "policy.safetensors", STRATEGY: "strategy.safetensors"}
# The registry of readers by format. Each is imported on first use, since a policy needs torch.
_PLAYER_READERS = {
    POLICY: "multiagent_envs.learning.policy_file:read_policy",
    STRATEGY: "multiagent_envs.players.tabular_policy:read_table",
    MIXTURE: "restricted.mixture:read_mixture",
}
_CHECKPOINT_READER = "multiagent_envs.learning.rllib_checkpoint:read_rllib_checkpoint"
RLLIB_CLASS_FILE, _TRIAL_FILE = "class_and_ctor_args.pkl", "params.json"  # these mark a checkpoint, and a Tune trial


class FileContents(NamedTuple):
    """The contents of such a file. Writing it adds the checksum."""

    format: str
    version: int
    description: Mapping[str, str]
    arrays: Mapping[str, NDArray[Any]]

    def to_bytes(self) -> bytes:
        metadata = {"format": self.format, "format_version": str(self.version), **self.description}
        arrays = {name: array.copy(order="C") for name, array in self.arrays.items()}
        return safetensors.numpy.save(arrays, {**metadata, "sha256": _digest(metadata, arrays)})

    def save(self, path: str | Path) -> None:
        with replacing(user_path(path)) as draft:
            draft.write_bytes(self.to_bytes())

    def require_version(self, newest: int) -> None:
        if not 1 <= self.version <= newest:
            raise InputError(f"its format version is {self.version}, and this release reads {newest}; upgrade it")


class _Imports(Checked):
    imports: list[str]  # the modules that registered the game, observations and rewards that a file names


def parse_contents(data: bytes, *formats: str) -> FileContents:
    """Reads a file of one of these formats, and verifies its checksum."""
    try:
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__") or {}
        if metadata.get("format") not in formats:
            raise InputError("it is a safetensors file, but not a policy file or strategy of this package")
        arrays = safetensors.numpy.load(data)
        if metadata.pop("sha256", None) != _digest(metadata, arrays):
            raise InputError("it is damaged: its contents do not match its checksum")
        return FileContents(metadata.pop("format"), int(metadata.pop("format_version")), metadata, arrays)
    except InputError:
        raise
    except (SafetensorError, ValueError, AttributeError, KeyError, RecursionError) as error:
        raise InputError(f"it is damaged, or is not a policy file ({str(error)[:80]})") from None


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """Yields the file's bytes, and names the file in any fault found in them."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES >> 30} GiB")
        yield path.read_bytes()
    except (InputError, json.JSONDecodeError) as error:
        raise InputError(f"cannot load {path}: {error}") from None


def read_player(data: bytes) -> Any:
    """Returns the `Policy` or `Table` that a file's bytes hold."""
    contents = parse_contents(data, *_PLAYER_READERS)
    try:
        return resolve_name(_PLAYER_READERS[contents.format])(contents)
    except InputError as error:
        # The list is read only after a failure, because the user may have registered the same names in another way.
        modules = _Imports.parse({"imports": json.loads(contents.description.get("imports", "[]"))}).imports
        missing = [name for name in modules if is_module_name(name) and (name == SCRIPT or name not in sys.modules)]
        if missing and how_to_import(missing) not in str(error):
            raise InputError(
                f"it needs code that is not imported; {how_to_import(missing)}. Without it: {error}"
            ) from None
        raise


def load_player(path: str | Path, game: tuple[str | None, Mapping[str, Any]] = (None, {})) -> Any:
    """Loads a file, a run folder, an RLlib checkpoint, or the newest checkpoint of a Tune trial.

    `game` is a name and options, for an RLlib module that does not tell its own.
    """
    path = user_path(path)
    candidates = [path / name for name in NAMES_IN_A_FOLDER.values()] if path.is_dir() else [path]
    for file in filter(Path.is_file, candidates):
        with reading(file) as data:
            return read_player(data)
    if (path / RLLIB_CLASS_FILE).is_file():
        return resolve_name(_CHECKPOINT_READER)(path, game)
    if checkpoints := _checkpoints_of_trial(path):
        return load_player(checkpoints[-1], game)
    raise InputError(f"there is no policy file at {candidates[0]}")


def _checkpoints_of_trial(folder: Path) -> list[Path]:
    """Lists a Tune trial's checkpoints, oldest first. The folder may also be an experiment that has one trial."""
    if checkpoints := sorted(filter(Path.is_dir, folder.glob("checkpoint_[0-9]*"))):
        return checkpoints
    if (folder / _TRIAL_FILE).is_file():
        raise InputError(f"the trial {folder} saved no checkpoint; give tune.run checkpoint_at_end=True")
    trials = sorted(file.parent for file in folder.glob(f"*/{_TRIAL_FILE}"))
    if len(trials) > 1:
        raise InputError(f"{folder} holds {len(trials)} trials; name one of them, such as {trials[0]}")
    return _checkpoints_of_trial(trials[0]) if trials else []


def _digest(metadata: Mapping[str, str], arrays: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {list(array.shape)}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
