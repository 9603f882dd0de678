"""Turns RLlib's checkpoints, algorithms and modules into players. Reading a checkpoint runs none of its code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gymnasium import spaces

from games.errors import InputError
from multiagent_envs.core.own_code import playing_options
from multiagent_envs.core.registry import lookup, names
from multiagent_envs.learning.checkpoint_pickles import read_pickle, rebuild, reference_of
from multiagent_envs.learning.module_player import ModulePolicy, assign_modules
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.saved_module import SavedModule
from multiagent_envs.players.policy_format import RLLIB_CLASS_FILE

MODULES_FOLDER = Path("learner_group", "learner", "rl_module")
_WEIGHTS_FILE = "module_state.pkl"
_ADAPTER_ARGUMENTS = ("flat", "seed", "render_mode")  # in `env_config`, beside the game's options
# The parts of a config that are read. The others, such as `policy_mapping_fn`, stay inert.
_CONFIG_KEYS = ("env", "env_config", "_env_to_module_connector", "_module_to_env_connector", "normalize_actions")
Game = tuple[str | None, Mapping[str, Any]]  # a name, if it is known, and options


def read_rllib_checkpoint(folder: Path, game: Game) -> Policy | ModulePolicy:
    """Reads the checkpoint of an algorithm or of modules. `game` is used if the checkpoint does not name one."""
    inner, place = folder / MODULES_FOLDER, folder.resolve()
    # The folder of a module may lie inside an algorithm's checkpoint, which then tells the game.
    algorithms = [up for up in (place, *place.parents[:4]) if place == up or place.is_relative_to(up / MODULES_FOLDER)]
    algorithm = next((up for up in algorithms if (up / "algorithm_state.pkl").exists()), None)
    top = inner if algorithm == place else folder
    with _naming(folder):
        if not top.is_dir():
            raise InputError(f"it has no {MODULES_FOLDER}, so it is not whole, or is of RLlib's old API stack")
        folders = sorted(file.parent for file in top.glob(f"*/{RLLIB_CLASS_FILE}")) or [top]
        saved = {each.resolve().name: _read_module(each) for each in folders}
        env, options = _game_of(_read_config(algorithm), saved) if algorithm else (None, {})
        if env:
            lookup(env).parse_options(options).require_self_contained()
        return _policy_of(saved, (env, options) if env else game)


def adopt_rllib_object(source: Any, game: Game) -> Policy | ModulePolicy:
    """Takes a live `Algorithm`, `RLModule` or `MultiRLModule`. Only an algorithm knows its game."""
    is_algorithm = not hasattr(source, "forward_inference")
    if is_algorithm and getattr(source.env_runner, "module", None) is None:  # an offline algorithm has no runner
        with TemporaryDirectory() as folder:
            return read_rllib_checkpoint(Path(source.save_to_path(folder)), game)
    module = source.env_runner.module if is_algorithm else source
    modules = dict(module.items()) if hasattr(module, "keys") else {type(module).__name__: module}
    saved = {name: SavedModule.of(each) for name, each in modules.items()}
    if is_algorithm:
        own = _game_of({key: getattr(source.config, key) for key in _CONFIG_KEYS}, saved)
        game = own if own[0] else game
    return _policy_of(saved, game, modules)


def _policy_of(saved: Mapping[str, SavedModule], game: Game, live: Any = None) -> Policy | ModulePolicy:
    """Returns a `Policy`, which needs no Ray, if the game is known and a network can stand in for each module."""
    env, options = game
    if env:
        batch = lookup(env).make_batch(1, **options)
        options, assigned = batch.options.saved(), assign_modules(saved, batch.roles)
        networks: Any = {name: [each.as_network(batch.roles[name]) for each in assigned[name]] for name in assigned}
        if networks.keys() == batch.roles.keys() and all(None not in each for each in networks.values()):
            return Policy(env, options, networks)
        saved = {name: each for name, each in saved.items() if any(each is used for used in chain(*assigned.values()))}
    if live is None:
        from multiagent_envs.learning.rllib.restoring import restore_module  # it imports Ray

        live = {name: restore_module(each) for name, each in saved.items()}
    return ModulePolicy(live, env, options)


def _game_of(config: Mapping[str, Any], saved: Mapping[str, SavedModule]) -> Game:
    """Returns the game of an algorithm's config, and refuses a config whose modules would not play as they trained."""
    if config["_env_to_module_connector"] is not None or config["_module_to_env_connector"] is not None:
        raise InputError(
            "its config has connectors of its own, and without them its modules would not act as in training; "
            "train with flat=True or rllib_config, and change observations with a registered observation or `wrap`"
        )
    is_continuous = any(isinstance(each.action_space, spaces.Box) for each in saved.values())
    if is_continuous and not config["normalize_actions"]:
        raise InputError("it was trained with normalize_actions=False, and only normalised actions are supported")
    env = config["env"].removeprefix("multiagent_envs:") if isinstance(config["env"], str) else None
    if env not in names(derived=True):
        return None, {}
    given = {name: value for name, value in config["env_config"].items() if name not in _ADAPTER_ARGUMENTS}
    return env, playing_options(env, given)


def _read_config(folder: Path) -> dict[str, Any]:
    config = read_pickle(folder / RLLIB_CLASS_FILE)["ctor_args_and_kwargs"][0][0]
    return {key: rebuild(config[key]) for key in _CONFIG_KEYS}


def _read_module(folder: Path) -> SavedModule:
    header, weights = (rebuild(read_pickle(folder / name)) for name in (RLLIB_CLASS_FILE, _WEIGHTS_FILE))
    arguments = header["ctor_args_and_kwargs"][1]
    both_spaces = arguments["observation_space"], arguments["action_space"]
    if not all(isinstance(space, spaces.Space) for space in both_spaces):
        raise InputError(f"the module {folder.name} has a kind of space that these games do not use")
    kind, catalog = reference_of(header["class"]), reference_of(arguments.get("catalog_class"))
    if kind is None:
        raise InputError(f"the class of the module {folder.name} has no name")
    arrays = {str(name): array for name, array in weights.items() if isinstance(array, np.ndarray)}
    return SavedModule(kind, catalog, *both_spaces, dict(arguments["model_config"] or {}), arrays)


@contextmanager
def _naming(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error if str(error).startswith("cannot load") else InputError(f"cannot load {folder}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, AssertionError, RecursionError) as error:
        raise InputError(f"cannot load {folder}: it is damaged, or not laid out as RLlib's are ({error!r})") from error
