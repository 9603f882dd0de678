"""Measuring rates."""

import statistics
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from pydantic import Field, field_validator

from games.options import Options
from multiagent_envs.core.registry import lookup, names

# Without end, it does a piece of work, and yields the seconds that count and the units done.
Driver = Iterator[tuple[float, float]]
Key = TypeVar("Key", bound=Hashable)
clock = time.perf_counter


class Request(Options):
    envs: list[str] = Field(default_factory=names)
    seconds: float = Field(0.2, gt=0, le=3600)  # of each driver in each round
    rounds: int = Field(5, ge=1, le=1000)

    @field_validator("envs")
    @classmethod
    def _known_names(cls, envs: list[str]) -> list[str]:
        return [lookup(name).name for name in dict.fromkeys(envs)]

    def rates(self, drivers: Mapping[Key, Driver]) -> dict[Key, float]:
        """Medians. The drivers take turns, so that a drift in the machine's speed falls on all alike."""
        for driver in drivers.values():
            next(driver)  # it may set up or compile
        rounds = [{key: self._rate(driver) for key, driver in drivers.items()} for _ in range(self.rounds + 1)][1:]
        return {key: statistics.median(each[key] for each in rounds) for key in drivers}

    def speed_up(self, driver: Driver, faster: Driver) -> tuple[float, float]:
        """The first's rate, and the second's over it, on the same games: neither gets ahead, to dearer turns."""
        paired = zip(driver, faster, strict=True)
        next(paired)
        rounds = []
        for _ in range(self.rounds + 1):
            deadline, totals = clock() + 2 * self.seconds, np.zeros((2, 2))
            while not totals.all() or clock() < deadline:
                totals += next(paired)
            rounds.append(totals[:, 1] / totals[:, 0])
        rate, faster_rate = np.median(rounds[1:], axis=0).tolist()
        return rate, faster_rate / rate

    def _rate(self, driver: Driver) -> float:
        deadline, spent, done = clock() + self.seconds, 0.0, 0.0
        while not done or clock() < deadline:
            seconds, units = next(driver)
            spent, done = spent + seconds, done + units
        return done / spent


def training_observation(name: str) -> dict[str, Any]:
    """Returns the observation options that `train` starts a game from."""
    entry = lookup(name)
    return {key: value for key, value in entry.training.items() if key in entry.batch_type.options_type.viewing}


def calls(work: Callable[[], Any], units: float = 1) -> Driver:
    while True:
        start = clock()
        work()
        yield clock() - start, units
