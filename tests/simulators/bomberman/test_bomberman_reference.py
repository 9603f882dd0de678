"""Rounds recorded from BombeRLe."""

import numpy as np

from games.bomberman import Game


def comparable(events, after):
    """The reference tells some of those who die together of each other's deaths, in no fixed order."""
    return [
        listed and [event for event in listed if agent["alive"] or event != "OPPONENT_ELIMINATED"]
        for listed, agent in zip(events, after["agents"], strict=True)
    ]


def test_every_step_matches(reference):
    steps = 0
    for round_ in reference("bomberman_games.jsonl.gz"):
        game = Game.from_state(round_["start"])
        assert game.state() == round_["start"]
        for step in round_["steps"]:
            assert not game.over
            assert game.step(step["actions"], step["order"]) == comparable(step["events"], step["after"])
            assert game.state() == step["after"]
            steps += 1
        assert game.over
    assert steps == 22_896


def test_openings_have_the_reference_crates_and_coins(reference):
    def summary(starts):
        crates = np.array([[[cell == "x" for cell in row] for row in start["field"]] for start in starts])
        coins = {(len(start["coins"]), len(start["hidden_coins"])) for start in starts}
        corners = {tuple(agent["xy"]) for start in starts for agent in start["agents"]}
        return crates, coins, corners

    rounds = reference("bomberman_games.jsonl.gz")
    for scenario in ("classic", "loot-crate", "coin-heaven", "empty"):
        theirs = summary([round_["start"] for round_ in rounds if round_["scenario"] == scenario])
        ours = summary([Game(seed, scenario=scenario).state() for seed in range(200)])
        assert ours[1:] == theirs[1:]
        assert abs(ours[0].mean() - theirs[0].mean()) < 0.02
        if scenario == "classic":
            assert (ours[0].any(axis=0) == theirs[0].any(axis=0)).all()
