"""The state machine of options. An agent plays the option that it chose until that succeeds or runs out of time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_OPTION = -1
Flags = NDArray[np.bool_]


class OptionStatus(NamedTuple):
    """An entry for each agent that was asked about."""

    option: NDArray[np.intp]  # the one that it was playing, or NO_OPTION
    succeeded: Flags
    timed_out: Flags


class OptionProgress:
    """Holds the option that each slot is playing, and for how many steps it has done so."""

    def __init__(self, slots: int, max_steps: int) -> None:
        self.option, self._age, self._max_steps = np.full(slots, NO_OPTION), np.zeros(slots, np.int64), max_steps

    def start(self, slots: NDArray[Any], options: Any) -> None:
        self.option[slots], self._age[slots] = options, 0

    def advance(self, slots: NDArray[Any], first: Flags, elapsed: Any, successes: Flags) -> OptionStatus:
        """Counts the time passed, and ends the options that are over. `successes` is by [option, agent].

        An agent that is new (`first`), or whose option has ended, is left with NO_OPTION and must choose.
        """
        self.option[slots[first]] = NO_OPTION
        options, age = self.option.take(slots), self._age.take(slots) + elapsed
        self._age[slots], succeeded = age, np.zeros(len(slots), bool)
        for option, has_succeeded in enumerate(successes):
            succeeded |= has_succeeded & (options == option)
        timed_out = (options != NO_OPTION) & (age >= self._max_steps)
        self.option[slots[succeeded | timed_out]] = NO_OPTION
        return OptionStatus(options, succeeded, timed_out)


def option_masks(offered: Flags) -> Flags:
    """Turns whether each option is offered, by [option, agent], into masks. An agent offered none may pick any."""
    return np.ascontiguousarray((offered | ~offered.any(axis=0)).T)


def ban_actions(masks: Flags, banned: Sequence[int]) -> None:
    """Takes the banned actions out of each [agent, action] mask, unless that would leave it empty."""
    if len(banned):
        others = [masks[:, action] for action in range(masks.shape[1]) if action not in banned]
        has_no_other = ~np.logical_or.reduce(others, initial=False)
        for action in banned:
            masks[:, action] &= has_no_other
