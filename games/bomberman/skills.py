"""The three options of the hierarchy, in terms of an agent's infos."""

from typing import NamedTuple

from games.bomberman.state import BOMB

OPTION_STEPS = 20


class Skill(NamedTuple):
    name: str  # it is also the name of the option's observation
    needs: str  # the info that must be above 0 for the option to be offered
    gains: str  # the info that is above 0 when the option succeeds
    banned: tuple[int, ...] = ()


SKILLS = (
    Skill("collect", "coins", "collected", (BOMB,)),
    Skill("destroy", "crates", "destroyed"),
    Skill("kill", "rivals", "killed"),
)
