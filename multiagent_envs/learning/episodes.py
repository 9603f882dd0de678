"""Lengths and returns of episodes, kept across rollouts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiagent_envs.core.rows import Rows


class EpisodeTally:
    def __init__(self, num_games: int, policies: Iterable[str]) -> None:
        self._lengths = np.zeros(num_games, np.int64)
        self._returns = {policy: np.zeros(num_games) for policy in policies}
        self._ended_lengths: list[NDArray[Any]] = []
        self._ended_returns: dict[str, list[NDArray[Any]]] = defaultdict(list)

    def add_rewards(self, policy: str, rows: Rows) -> None:
        self._returns[policy] += np.bincount(rows.game, rows.reward, len(self._lengths))

    def end_step(self, finished: NDArray[np.bool_]) -> None:
        """Call this after adding the rewards of a step's endings. Its decisions may belong to the next episode."""
        self._lengths += 1
        games = np.flatnonzero(finished)
        if len(games):
            self.add_episodes(self._lengths[games], {policy: each[games] for policy, each in self._returns.items()})
            for totals in (self._lengths, *self._returns.values()):
                totals[games] = 0

    def add_episodes(self, lengths: NDArray[Any], returns: Mapping[str, NDArray[Any]]) -> None:
        self._ended_lengths.append(lengths)
        for policy, values in returns.items():
            self._ended_returns[policy].append(values)

    def collect(self) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
        """Returns the lengths of the episodes that have ended since the last call, and each policy's returns."""
        lengths = np.concatenate(self._ended_lengths or [np.zeros(0)])
        returns = {policy: np.concatenate(parts) for policy, parts in self._ended_returns.items()}
        self._ended_lengths, self._ended_returns = [], defaultdict(list)
        return lengths, returns
