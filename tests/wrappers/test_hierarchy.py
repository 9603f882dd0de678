"""The options wrapper on other games than Bomberman, and hierarchies as players."""

import pytest
from playing import untrained

import multiagent_envs as mae
from multiagent_envs.core.registry import Entry


def standings(name, players, **options):
    report = mae.evaluate(name, players, 12, **options)
    return [(each.wins, each.mean_score, each.causes_of_death) for each in report.players]


@pytest.mark.parametrize(
    ("name", "base", "options", "other_view"),
    [
        ("bomberman-options-v0", "bomberman-v0", {"window": 5, "mask": "escapable", "size": 9}, {"window": 3}),
        ("snake-options-v0", "battlesnake-v0", {"width": 7, "height": 7}, {"observation": "centred-planes"}),
        ("pond-options-v0", "pond-v0", {}, {}),
    ],
)
def test_players_cross_between_a_hierarchy_and_its_base_and_play_alike(name, base, options, other_view):
    hierarchy, flat = untrained(name, **options), untrained(base, **options)
    at_home = standings(name, [hierarchy, flat], **options)
    assert at_home == standings(base, [hierarchy, flat])
    assert (
        at_home == standings(name, [hierarchy, flat], **other_view) == standings(base, [hierarchy, flat], **other_view)
    )
    assert at_home != standings(base, [flat], **options)


def test_a_report_counts_each_option_and_each_death_once():
    standing = mae.evaluate("bomberman-options-v0", ["random"], 50, scenario="loot-crate", coins=200).players[0]
    assert set(standing.agents) == {"high", "collect", "destroy", "kill"}
    assert sum(standing.causes_of_death.values()) == standing.agents["high"] == 50


@pytest.mark.parametrize(
    ("base", "option", "message"),
    [
        ("kuhn-v0", mae.Option("high", len), "names other than 'high'"),
        ("pond-v0", mae.Option("a", len), "set `role`"),
        ("kuhn-v0", mae.Option("a", len, banned=[2]), r"bans \[2\]"),
    ],
)
def test_faulty_definitions_are_refused(base, option, message):
    with pytest.raises(mae.InputError, match=message):
        Entry("faulty-v0", type("Faulty", (mae.Hierarchy,), {"base": base, "choices": [option]})).make_batch(1)
