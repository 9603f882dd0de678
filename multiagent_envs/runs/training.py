"""`train`: the way in. It checks the request first, and only then pays for importing Ray and torch."""

from pathlib import Path
from typing import Any

from multiagent_envs.files import require_unused
from multiagent_envs.runs.plan import Plan


def train(name: str, out: str | Path | None = None, address: str | None = None, **values: Any) -> Path:
    """Train by self-play with the batched PPO, and return the run folder.

    `values` are the game's options and the training settings. Ctrl-C saves, then raises `KeyboardInterrupt`.
    """
    plan, path = Plan(name, values), None if out is None else Path(out).expanduser()
    if path is not None:
        require_unused(path)
    from multiagent_envs.runs.loop import run

    return run(plan, path, address)
