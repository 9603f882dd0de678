"""`train` checks the request first, and only then pays for importing Ray and torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from games.errors import InputError
from multiagent_envs.files import require_unused, unused_run_folder
from multiagent_envs.learning.network_options import OWN
from multiagent_envs.learning.runs.description import read_description
from multiagent_envs.learning.runs.plan import Callback, Plan, checked_callbacks

# The settings that a resumed run may change.
_CHANGEABLE = (
    "minutes",
    "steps",
    "checkpoint_seconds",
    "evaluation_games",
    "evaluation_every",
    "runners",
    "workers",
    "gpu",
    "device",
)


def train(
    name: str,
    out: str | Path | None = None,
    address: str | None = None,
    resume: bool = False,
    callbacks: Sequence[Callback] = (),
    **values: Any,
) -> Path:
    """Train, and return the run folder. With `resume`, carry on the run in `out` from its last checkpoint.

    `values` are the game's options and the training settings. Ctrl-C saves, then raises `KeyboardInterrupt`.
    Each of `callbacks` is called with a dict of the latest metrics, about once a second and at each point of the curve.
    """
    callbacks = checked_callbacks(callbacks)
    path = None if out is None else Path(out).expanduser()
    plan = _resumed_plan(name, path, values) if resume else Plan(name, values)
    if path is not None and not resume:
        require_unused(path)
    from multiagent_envs.learning.runs.loop import run

    return run(plan, path or unused_run_folder(name), address, callbacks)


def _resumed_plan(name: str, path: Path | None, values: dict[str, Any]) -> Plan:
    earlier = read_description(path)
    if earlier.env != name:
        raise InputError(f"{path} is a run of {earlier.env}, not of {name}")
    before = {**earlier.options, **earlier.settings}
    if before.get("network") == OWN and "network" not in values:
        raise InputError(f"{path} has a network of your own; resume it with train(..., network=YourModule)")
    plan = Plan(name, {**before, **({"steps": None} if "minutes" in values else {}), **values}, is_resumed=True)
    now = plan.describe()
    for key, value in {**now["options"], **now["settings"]}.items():
        if key in values and key not in _CHANGEABLE and before.get(key) not in (value, OWN):
            raise InputError(
                f"{path} was started with {key}={before.get(key)}; resuming can change only {', '.join(_CHANGEABLE)}"
            )
    return plan
