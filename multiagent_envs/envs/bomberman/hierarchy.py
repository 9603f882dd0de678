"""Bomberman with options: collect a coin, destroy a crate, or kill a rival."""

from functools import partial
from typing import Any

from pydantic import Field, field_validator

from games.bomberman.skills import OPTION_STEPS, SKILLS, Skill
from games.errors import with_known_keys
from multiagent_envs.core.rows import Rows
from multiagent_envs.envs.bomberman.options import BombermanOptions
from multiagent_envs.wrappers.hierarchy import Hierarchy
from multiagent_envs.wrappers.option import LowRewards, Option

CRATE_BONUS = 0.01


def _has(info: str, rows: Rows) -> Any:
    return rows.table[info] > 0


def _crate_bonus(rows: Rows) -> Any:
    return CRATE_BONUS * rows.table["destroyed"]


def _option(skill: Skill) -> Option:
    succeeded, offered = partial(_has, skill.gains), partial(_has, skill.needs)
    bonus = _crate_bonus if skill.name == "kill" else None
    return Option(skill.name, succeeded, offered, bonus, {"observation": skill.name}, skill.banned)


class BombermanHierarchyOptions(BombermanOptions):
    low_rewards: dict[str, dict[str, float]] = Field(
        {}, description="By option, changes to its rewards: `success`, `timeout`, `death`, `step` and `game`."
    )

    @field_validator("low_rewards", mode="before")
    @classmethod
    def _known_terms(cls, value: Any) -> Any:
        by_option = with_known_keys("option", value, [skill.name for skill in SKILLS])
        if not isinstance(by_option, dict):
            return by_option
        return {name: with_known_keys("low reward", terms, LowRewards._fields) for name, terms in by_option.items()}


class BombermanHierarchy(Hierarchy):
    base = "bomberman-v0"
    options_type = BombermanHierarchyOptions
    choices = tuple(map(_option, SKILLS))
    option_steps = OPTION_STEPS
    rules_view = {"observation": "none", "window": None, "mask": "none"}
    rules_read_obs = False

    def _low_rewards(self, option: str) -> LowRewards:
        return super()._low_rewards(option)._replace(**self.options.low_rewards.get(option, {}))
