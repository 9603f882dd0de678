from importlib.resources import files

import pytest

import multiagent_envs as mae


def test_each_is_under_three_megabytes():
    sizes = [len(file.read_bytes()) for file in files("multiagent_envs.players").joinpath("trained").iterdir()]
    assert len(sizes) == 5
    assert max(sizes) < 3e6


@pytest.mark.parametrize(
    ("name", "rival", "options", "least"),
    [
        ("battlesnake-v0", "territory", {}, 0.4),
        ("battlesnake-v0", "territory", {"num_snakes": 2}, 0.5),
        ("battlesnake-v0", "safe_random", {"width": 19, "height": 7, "ruleset": "wrapped"}, 0.8),
        ("bomberman-v0", "peaceful", {}, 0.8),
        ("bomberman-options-v0", "peaceful", {}, 0.8),
    ],
)
def test_it_beats_the_bots(name, rival, options, least):
    assert mae.evaluate(name, ["baseline", rival], 100, **options).players[0].win_rate > least


@pytest.mark.parametrize("name", ["hunter-prey-v0", "hunters-v0", "ecosystem-v0"])
def test_its_hunters_eat_more_than_random_ones(name):
    rivals = ["scripted"] * (name != "hunters-v0")
    trained, untrained = (
        mae.evaluate(name, [hunter, *rivals], 8, max_steps=100).players[0].statistics["meals_a_step"]
        for hunter in ("baseline", "random")
    )
    assert trained > 2 * untrained


@pytest.mark.parametrize("name", ["hunter-prey-v0", "ecosystem-v0"])
def test_both_species_last_to_the_limit(name):
    batch = mae.make_batch(name, 5, 0, autoreset=False)
    player, steps = mae.make_player("baseline", batch), batch.reset()
    while len(steps["hunter"].decisions):
        steps = batch.step({role: player.act(step.decisions) for role, step in steps.items()})
    assert sum(all(batch.census(game).values()) for game in range(5)) >= 4


def test_the_hierarchy_keeps_up_with_the_flat_network():
    flat, options = (
        mae.evaluate(name, ["baseline", "coin_collector"], 200).players[0].mean_score
        for name in ("bomberman-v0", "bomberman-options-v0")
    )
    assert options > 0.8 * flat
