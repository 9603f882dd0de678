"""Options and settings from `--config` and `--set`. Both are YAML, which includes JSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from games.errors import InputError

MAX_CONFIG_BYTES = 4 << 20


def gather_values(base: Mapping[str, Any], config: Path | None, assignments: Sequence[str]) -> dict[str, Any]:
    """Later sources win."""
    values = {**base, **(_read_config(config) if config else {})}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set takes KEY=VALUE, but got {assignment!r}")
        values[key.strip().lower()] = _parse(text, f"--set {key}")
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


def _parse(source: str | bytes, origin: str) -> Any:
    try:
        return _lower_keys(YAML(typ="safe", pure=True).load(source), origin)
    except RecursionError:
        raise InputError(f"cannot read {origin}: it is nested too deeply") from None
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        where = f", line {mark.line + 1}" if mark and isinstance(source, bytes) else ""
        raise InputError(f"cannot read {origin}{where}: {problem or str(error).splitlines()[0]}") from None


def _lower_keys(value: Any, origin: str) -> Any:
    if not isinstance(value, dict):
        return value
    lowered = {}
    for key, item in value.items():
        if str(key).lower() in lowered:
            raise InputError(f"{origin} sets {str(key).lower()!r} twice")
        lowered[str(key).lower()] = _lower_keys(item, origin)
    return lowered
