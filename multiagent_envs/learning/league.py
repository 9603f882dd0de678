"""A league of the learner's snapshots and of given players. The learner meets the harder members more often."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from games.options import Checked
from multiagent_envs.learning.policy import Policy
from multiagent_envs.learning.settings import LEAGUE, SELF

MAX_SNAPSHOTS, ACTIVE = 24, 3  # each active snapshot costs a pass through its network on every step
REMEMBERED_MEETINGS = 1000
ELO_SCALE = 400


@dataclass
class Member:
    rating: float
    meetings: float = 2  # a new member starts with one win and one loss
    ahead: float = 1

    @property
    def share(self) -> float:
        """The share of recent meetings in which this member finished ahead of the learner."""
        return self.ahead / self.meetings


class LeagueState(Checked):
    """All that a checkpoint keeps of a league, apart from the snapshots' networks."""

    members: dict[str, Member]
    rating: float
    active: list[str]
    rng: dict[str, Any]


class League:
    """Keeps Elo ratings. The first given player, or else the first snapshot, is rated 0.

    A snapshot keeps the rating that the learner had when it was taken.
    """

    def __init__(self, players: Sequence[str], seed: int | None) -> None:
        self.members, self.snapshots = {name: Member(0) for name in players}, dict[str, Policy]()
        self.rating, self._given, self._rng = 0.0, list(players), np.random.default_rng(seed)
        self._active = list(players)

    def add(self, name: str, policy: Policy) -> None:
        if len(self.snapshots) >= MAX_SNAPSHOTS:
            easiest = min(self.snapshots, key=lambda name: self.members[name].share)
            del self.snapshots[easiest], self.members[easiest]
        self.snapshots[name], self.members[name] = policy, Member(self.rating)
        past = self._hardness(list(self.snapshots))
        chosen = self._rng.choice(len(past), min(ACTIVE, len(past)), replace=False, p=list(past.values()))
        self._active = [*self._given, *(list(past)[index] for index in chosen)]

    def expand(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Returns the opponents' weights, with the weight of `league` shared among the active members."""
        expanded = {name: weight for name, weight in weights.items() if name != LEAGUE}
        for name, share in (self._hardness(self._active) or {SELF: 1}).items() if LEAGUE in weights else ():
            expanded[name] = expanded.get(name, 0) + share * weights[LEAGUE]
        return expanded

    def update_ratings(self, results: Mapping[str, tuple[float, float]]) -> None:
        """`results` holds each opponent's meetings with the learner, and in how many it finished ahead."""
        for name in results.keys() & self.members.keys():
            member, (meetings, ahead) = self.members[name], results[name]
            kept = max(1 - meetings / REMEMBERED_MEETINGS, 2 / member.meetings)
            member.meetings, member.ahead = kept * member.meetings + meetings, kept * member.ahead + ahead
        if not self._active:
            return
        shares = {name: np.clip(self.members[name].share, 0.01, 0.99) for name in self._active}
        leads = {name: float(ELO_SCALE * np.log10(1 / share - 1)) for name, share in shares.items()}
        anchors = self._given[:1] or self._active
        self.rating = float(
            np.average(
                [self.members[name].rating + leads[name] for name in anchors],
                weights=[self.members[name].meetings for name in anchors],
            )
        )
        for name in self._given[1:]:
            self.members[name].rating = self.rating - leads[name]

    def state(self) -> LeagueState:
        rng = dict(self._rng.bit_generator.state)
        return LeagueState(members=self.members, rating=self.rating, active=self._active, rng=rng)

    def restore(self, state: LeagueState, snapshots: Mapping[str, Policy]) -> None:
        self.members, self.snapshots = state.members, dict(snapshots)
        self.rating, self._active, self._rng.bit_generator.state = state.rating, state.active, state.rng

    def _hardness(self, names: Sequence[str]) -> dict[str, float]:
        squares = {name: max(self.members[name].share, 0.05) ** 2 for name in names}
        return {name: square / sum(squares.values()) for name, square in squares.items()}
