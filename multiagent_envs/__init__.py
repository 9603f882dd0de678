"""Multi-agent game environments for RLlib. Ray and torch are imported only by the names that need them."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

try:
    from games.errors import InputError
except ModuleNotFoundError as error:
    raise ImportError(
        f"{getattr(find_spec('games'), 'origin', None)} hides this suite's package `games`; rename it"
    ) from error

from games.compiler.randomness import draw as random_below
from games.ledger import ACTING, ENDED, TRUNCATED, WAITING, Rules
from multiagent_envs import registration  # noqa: F401  (registers the names)
from multiagent_envs.core.batch import Batch, EnvOptions, Outcome
from multiagent_envs.core.compiled import CompiledBatch
from multiagent_envs.core.global_state import GlobalState, global_state
from multiagent_envs.core.observer import Observer
from multiagent_envs.core.own_code import register_observation, register_reward
from multiagent_envs.core.registry import make_batch, names, register
from multiagent_envs.core.rows import Role, Rows, Step
from multiagent_envs.players.loading import load_player, make_player, register_player
from multiagent_envs.players.protocol import Player
from multiagent_envs.players.tabular_policy import Table
from multiagent_envs.wrappers.hierarchy import Hierarchy
from multiagent_envs.wrappers.option import Option

if TYPE_CHECKING:
    from multiagent_envs.adapters.gymnasium import make_single, make_vector
    from multiagent_envs.adapters.lifting import lift, register_foreign
    from multiagent_envs.adapters.pettingzoo import make_aec, make_parallel
    from multiagent_envs.adapters.rllib import make
    from multiagent_envs.arena.battlesnake.analysis import analyse
    from multiagent_envs.arena.battlesnake.client import url_player
    from multiagent_envs.arena.battlesnake.server import serve
    from multiagent_envs.arena.census import take_census
    from multiagent_envs.arena.datasets import record_dataset
    from multiagent_envs.arena.evaluation import evaluate
    from multiagent_envs.arena.export_player import export
    from multiagent_envs.arena.hosting.client import RemoteEnv
    from multiagent_envs.arena.replay import load_replay
    from multiagent_envs.arena.tournament import tournament
    from multiagent_envs.envs.env_checker import check_env
    from multiagent_envs.learning.policy_file import load_policy
    from multiagent_envs.learning.rllib.configs import batched_config, rllib_config
    from multiagent_envs.learning.rllib.ray_setup import register_envs, start_ray
    from multiagent_envs.learning.runs.training import train
    from multiagent_envs.wrappers.stack import register_wrapped, wrap

__version__ = "0.2.0"

__all__ = [
    "ACTING",
    "ENDED",
    "TRUNCATED",
    "WAITING",
    "Batch",
    "CompiledBatch",
    "EnvOptions",
    "GlobalState",
    "Hierarchy",
    "InputError",
    "Observer",
    "Option",
    "Outcome",
    "Player",
    "RemoteEnv",
    "Role",
    "Rows",
    "Rules",
    "Step",
    "Table",
    "analyse",
    "batched_config",
    "check_env",
    "evaluate",
    "export",
    "global_state",
    "lift",
    "load_player",
    "load_policy",
    "load_replay",
    "make",
    "make_aec",
    "make_batch",
    "make_parallel",
    "make_player",
    "make_single",
    "make_vector",
    "names",
    "random_below",
    "record_dataset",
    "register",
    "register_envs",
    "register_foreign",
    "register_observation",
    "register_player",
    "register_reward",
    "register_wrapped",
    "rllib_config",
    "serve",
    "start_ray",
    "take_census",
    "tournament",
    "train",
    "url_player",
    "wrap",
]

_HOMES = {
    "analyse": "arena.battlesnake.analysis",
    "url_player": "arena.battlesnake.client",
    "serve": "arena.battlesnake.server",
    "take_census": "arena.census",
    "record_dataset": "arena.datasets",
    "batched_config": "learning.rllib.configs",
    "evaluate": "arena.evaluation",
    "export": "arena.export_player",
    "lift": "adapters.lifting",
    "register_foreign": "adapters.lifting",
    "make_parallel": "adapters.pettingzoo",
    "make_aec": "adapters.pettingzoo",
    "make_single": "adapters.gymnasium",
    "make_vector": "adapters.gymnasium",
    "wrap": "wrappers.stack",
    "register_wrapped": "wrappers.stack",
    "check_env": "envs.env_checker",
    "load_policy": "learning.policy_file",
    "tournament": "arena.tournament",
    "RemoteEnv": "arena.hosting.client",
    "load_replay": "arena.replay",
    "make": "adapters.rllib",
    "register_envs": "learning.rllib.ray_setup",
    "rllib_config": "learning.rllib.configs",
    "start_ray": "learning.rllib.ray_setup",
    "train": "learning.runs.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
