"""What a replay page says of each policy's choice: its probabilities as the viewer sees the board, and its move."""

from collections.abc import Mapping, Sequence
from typing import Any

from games.drawing.description import Card, on_board
from multiagent_envs.arena.replay_format import Decision
from multiagent_envs.core.rows import role_of
from multiagent_envs.wrappers.option import HIGH

MOST_SHOWN = 6  # actions of one decision


class ChoiceTeller:
    """Follows one seat through a replay. It remembers the seat's latest choice of an option, which lasts many steps."""

    def __init__(self, player: str, has_many_agents: bool) -> None:
        self._searches, self._has_many_agents = "+search" in player, has_many_agents
        self._high: Decision | None = None
        self._age = 0

    def tell(self, decisions: Sequence[Decision], card: Card, after: Card | None) -> dict[str, Any]:
        """Returns fields for the seat's card in one frame. `after` is its card in the next frame."""
        self._age += 1
        low = None
        for decision in decisions:
            if role_of(decision.agent) == HIGH:
                self._high, self._age = decision, 1
            else:
                low = decision
        if low is None:
            return {}
        told: dict[str, Any] = {"value": (self._high or low).value}
        if self._high and (option := role_of(low.agent)) in self._high.chances:
            share = self._high.chances[option]
            told["option"] = f"Option: {option} ({share:.0%} likely), step {self._age}"
        if not low.chances:
            return told
        names = dict(zip(low.chances, on_board([*low.chances], card.heading), strict=True))
        chances = {names[name]: chance for name, chance in low.chances.items()}
        played = names.get(low.played, low.played) if low.played else after and after.heading
        if not low.played and played not in chances:
            played = None
        shown = sorted(chances, key=lambda name: (name != played, -chances[name]))[:MOST_SHOWN]
        order = on_board([*low.chances], card.heading and "up")  # the same in every frame
        return told | {
            "chances": [(name, chances[name]) for name in order if name in shown],
            "played": played,
            "remark": self._remark(low, chances, played),
        }

    def _remark(self, decision: Decision, chances: Mapping[str, float], played: str | None) -> str:
        best = max(chances, key=lambda name: (chances[name], name == played))
        plays = f"{decision.agent} plays {played}" if self._has_many_agents else f"Plays {played}"
        if decision.analyst:
            advice = f"{decision.analyst} {'agrees' if best == played else f'would play {best}'}"
            return f"{plays}; {advice}" if played else advice
        if played is None:
            return f"Its likeliest move is {best}"
        if played == best:
            return plays
        if self._searches:
            return f"{plays}: the search overruled the network's {best}"
        return f"{plays}, though {best} was likelier"
