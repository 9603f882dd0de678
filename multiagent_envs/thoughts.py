"""Listening in on what networks make of the positions that they play."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from multiagent_envs.rows import Rows


class Thought(NamedTuple):
    rows: Rows  # as the player saw them
    chances: Any  # [row, action]; no columns for an action without a mask
    values: Any  # [row], or None


listener: ContextVar[list[Thought] | None] = ContextVar("listener", default=None)


@contextmanager
def listening() -> Iterator[list[Thought]]:
    """An outer listener hears them too."""
    outer, heard = listener.get(), list[Thought]()
    token = listener.set(heard)
    try:
        yield heard
    finally:
        listener.reset(token)
        if outer is not None:
            outer += heard
