"""Options and settings from `--config` and `--set`. Both are YAML, which includes JSON."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from games.errors import InputError
from multiagent_envs.core.plugins import import_plugin

MAX_CONFIG_BYTES = 4 << 20
MAX_VALUES = 1_000_000  # with aliases expanded
PLAYERS_BY_WEIGHT = "opponents"  # the one setting whose keys may be paths


class _Constructor(SafeConstructor):
    """No option is a date, so `2027-01-04` stays text, such as the name of a folder."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def gather_values(base: Mapping[str, Any], config: Path | None, assignments: Sequence[str]) -> dict[str, Any]:
    """Merges the three sources. The config file overrides `base`, and `--set` overrides both."""
    values = {**base, **(_read_config(config) if config else {})}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set takes KEY=VALUE, but got {assignment!r}")
        name = key.strip().lower()
        values[name] = _parse(text, f"--set {key}", name == PLAYERS_BY_WEIGHT)
        # Typing a class's name is consent to import it. A config file may be a stranger's, so it needs `--import`.
        if name == "network" and isinstance(values[name], str) and ":" in values[name]:
            import_plugin(values[name].partition(":")[0])
    return values


def _read_config(path: Path) -> dict[str, Any]:
    if not path.exists() or path.is_dir():
        raise InputError(f"there is no config file at {path}")
    with path.open("rb") as file:
        data = file.read(MAX_CONFIG_BYTES + 1)
    if len(data) > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_CONFIG_BYTES >> 20} MiB for a config file")
    values = _parse(data, str(path))
    if values is not None and not isinstance(values, dict):
        raise InputError(f"{path} should hold `name: value` lines, or a JSON object")
    return values or {}


def _parse(source: str | bytes, origin: str, keys_are_players: bool = False) -> Any:
    try:
        return _lower_keys(_load(source), keys_are_players)
    except RecursionError:
        raise InputError(f"cannot read {origin}: it is nested too deeply") from None
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        where = f", line {mark.line + 1}" if mark and isinstance(source, bytes) else ""
        raise InputError(f"cannot read {origin}{where}: {problem or str(error).splitlines()[0]}") from None
    except (ValueError, TypeError, LookupError, AssertionError) as error:  # ruamel.yaml raises these too
        raise InputError(f"cannot read {origin}: {error}") from None


def _load(source: str | bytes) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    root = yaml.compose(source)
    if root is None:
        return None
    if _expanded_size(root) > MAX_VALUES:
        raise InputError(f"with its aliases expanded, it has over {MAX_VALUES:,} values")
    return yaml.constructor.construct_document(root)


def _expanded_size(root: Node) -> int:
    @cache  # an alias is the same node again, so each node is visited once
    def size(node: Node) -> int:
        if isinstance(node, MappingNode):
            return 1 + sum(size(key) + size(value) for key, value in node.value)
        return 1 + sum(map(size, node.value)) if isinstance(node, SequenceNode) else 1

    return size(root)


def _lower_keys(value: Any, keys_are_players: bool = False) -> Any:
    """Names may be in any case, but the path or URL of a player keeps its own."""
    if not isinstance(value, dict):
        return value
    lowered = {}
    for key, item in value.items():
        name = str(key) if keys_are_players and _is_path(str(key)) else str(key).lower()
        if name in lowered:
            raise InputError(f"it sets {name!r} twice")
        lowered[name] = _lower_keys(item, name == PLAYERS_BY_WEIGHT)
    return lowered


def _is_path(player: str) -> bool:
    return not player.isidentifier() or os.path.exists(player)
