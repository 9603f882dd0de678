"""Bomberman with options: collect a coin, destroy a crate, or kill a rival."""

from functools import partial
from typing import Any

from games.bomberman.skills import OPTION_STEPS, SKILLS, Skill
from multiagent_envs.core.rows import Rows
from multiagent_envs.wrappers.hierarchy import Hierarchy
from multiagent_envs.wrappers.option import Option

CRATE_BONUS = 0.01


def _has(info: str, rows: Rows) -> Any:
    return rows.table[info] > 0


def _crate_bonus(rows: Rows) -> Any:
    return CRATE_BONUS * rows.table["destroyed"]


def _option(skill: Skill) -> Option:
    succeeded, offered = partial(_has, skill.gains), partial(_has, skill.needs)
    bonus = _crate_bonus if skill.name == "kill" else None
    return Option(skill.name, succeeded, offered, bonus, {"observation": skill.name}, skill.banned)


class BombermanHierarchy(Hierarchy):
    base = "bomberman-v0"
    choices = tuple(map(_option, SKILLS))
    option_steps = OPTION_STEPS
    rules_view = {"observation": "none", "window": None, "mask": "none"}
    rules_read_obs = False
