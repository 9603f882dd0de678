"""Starting Ray so that a local run stays on this machine, and registering the names with Tune."""

import atexit
import logging
import os
import pickle
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from multiagent_envs.core.plugins import adopt_plugins, all_plugins
from multiagent_envs.core.registry import DERIVED, Entry, enter, lookup, names

_TRAINABLES = {"BatchedPPO": "multiagent_envs.learning.runs.trial:BatchedPPO"}


def start_ray(address: str | None = None, **init_options: Any) -> None:
    """Start a local Ray, or join the cluster at `address`, and register the names.

    `address` defaults to `RAY_ADDRESS`. A Ray that is already running is kept. `init_options` go to `ray.init`.
    """
    if not _is_running():
        init_options = {"logging_level": logging.WARNING, **init_options}
        if (address := _cluster_address(address)) is None:
            _start_on_loopback(init_options)
        else:
            import ray

            ray.init(address, **init_options)
    register_envs()


def register_envs() -> None:
    """Register every name, and "BatchedPPO", with Tune. Ray forgets them on `shutdown`; this is safe to repeat."""
    from ray.tune.registry import register_env, register_trainable

    from multiagent_envs.learning.rllib.stock_check import check_stock_configs

    check_stock_configs()
    for name in names(derived=True):
        register_env(name, _Creator(name))
    for name, trainable in _TRAINABLES.items():
        register_trainable(name, resolve_name(trainable))


def adopt_registered_game(name: str) -> None:
    """In a Ray worker, enter the game of this name and the plug-ins, as the user's own process registered them."""
    from ray.tune.registry import ENV_CREATOR, _global_registry

    _global_registry.get(ENV_CREATOR, name).enter_entries()


@contextmanager
def running_ray(address: str | None = None) -> Iterator[bool]:
    """Start Ray and stop it afterwards, unless it was running before. Yields whether this started a local Ray."""
    was_running = _is_running()
    start_ray(address)
    try:
        yield not was_running and _cluster_address(address) is None
    finally:
        if not was_running:
            sys.modules["ray"].shutdown()


def _is_running() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _cluster_address(address: str | None) -> str | None:
    """The cluster to join, or None for a local Ray."""
    # `ray job submit` sets RAY_ADDRESS to the cluster for its job. In the user's own shell it is often the URL of the
    # job server, which `ray.init` cannot join.
    inherited = os.environ.get("RAY_ADDRESS", "")
    address = address or (None if inherited.startswith(("http://", "https://")) else inherited)
    return address if address and address != "local" else None


class _SeparatelyPickled(dict[Any, Any]):
    """Unpickling leaves out a plug-in that the process cannot import, so that it stops only a run that uses it."""

    def __reduce__(self) -> Any:
        from ray import cloudpickle

        return _importable, ({key: cloudpickle.dumps(plugin) for key, plugin in self.items()},)


def _importable(pickles: Mapping[Any, bytes]) -> _SeparatelyPickled:
    plugins = _SeparatelyPickled()
    for key, data in pickles.items():
        with suppress(ImportError):
            plugins[key] = pickle.loads(data)
    return plugins


class _Creator:
    """Makes an environment for Tune. It carries the user's own game and plug-ins, so that remote runners know them."""

    def __init__(self, name: str) -> None:
        self._entries, self._plugins = [lookup(name)], _SeparatelyPickled(all_plugins())
        while base := _base_name(self._entries[-1]):
            self._entries.append(lookup(base))

    def __call__(self, env_config: Mapping[str, Any]) -> Any:
        from multiagent_envs.adapters.rllib import make

        self.enter_entries()
        return make(self._entries[0].name, **env_config)

    def enter_entries(self) -> None:
        adopt_plugins(self._plugins)
        for entry in self._entries:
            enter(entry)


def _base_name(entry: Entry) -> str | None:
    """The name of the game that `entry` wraps. A class named by a string is not imported: any process can find it."""
    return entry.name.partition("-")[2] if entry.name.startswith(DERIVED) else getattr(entry.batch, "base", None)


@contextmanager
def loopback_settings() -> Iterator[None]:
    """Keep the Ray processes that start in this block on loopback, if they are given the node address 127.0.0.1."""
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
    import ray

    # Ray reads that variable on import, which may have come first, and then rewrites 127.0.0.1.
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = False
    # Python looks for `pip install --user` packages under the home, and the workers still need them.
    # It finds the home by USERPROFILE on Windows, and by HOME elsewhere.
    with _environment(HOME=_private_home(), USERPROFILE=_private_home(), PYTHONUSERBASE=site.getuserbase()):
        yield


def _start_on_loopback(init_options: dict[str, Any]) -> None:
    with loopback_settings():
        sys.modules["ray"].init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **init_options)


@cache
def _private_home() -> str:
    """A home folder for Ray's processes. Without `ray_bootstrap_config.yaml` there, Ray queries cloud metadata."""
    home = tempfile.TemporaryDirectory(prefix="multiagent-envs-home-", ignore_cleanup_errors=True)
    atexit.register(home.cleanup)
    Path(home.name, "ray_bootstrap_config.yaml").write_text("{}")
    # Ray would make its own token, and announce it on every run.
    token = Path(home.name, ".ray", "auth_token")
    token.parent.mkdir(mode=0o700)
    token.touch(mode=0o600)
    token.write_text(secrets.token_hex(32))
    return home.name


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
