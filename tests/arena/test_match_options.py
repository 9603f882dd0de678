"""What an evaluation reports and records is what it played."""

import json

import pytest
from playing import untrained
from running import run

import multiagent_envs as mae
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.arena.recording import Recorder, record
from multiagent_envs.core.registry import lookup


@pytest.mark.parametrize(
    ("name", "trained", "given", "expected"),
    [
        (
            "hunter-prey-v0",
            {"hunter_drain": 2, "max_steps": 2},
            {"preset": "Classic"},
            {"width": 200, "num_prey": 100, "hunter_drain": 1, "max_steps": 2},
        ),
        (
            "hunter-prey-v0",
            {"preset": "classic", "max_steps": 2},
            {"preset": "lasting", "width": 30},
            {"width": 30, "height": 50},
        ),
        ("ecosystem-v0", {"width": 30, "max_steps": 2}, {"birthplace": "random"}, {"width": 30}),
        ("oshi-zumo-v0", {"size": 2, "on_illegal": "raise"}, {"preset": "small"}, {"size": 1, "on_illegal": "raise"}),
        ("battlesnake-v0", {}, {"ruleset": "solo"}, {"num_snakes": 1}),
        ("battlesnake-v0", {"ruleset": "solo"}, {"ruleset": "standard"}, {"num_snakes": 4}),
        ("battlesnake-v0", {"num_snakes": 2}, {"ruleset": "royale"}, {"num_snakes": 2}),
        ("bomberman-v0", {"coins": 1, "max_steps": 2}, {"scenario": "coin-heaven"}, {"coins": None, "max_steps": 2}),
    ],
)
def test_a_given_option_displaces_the_trained_values_that_it_implies(name, trained, given, expected):
    options = mae.evaluate(name, [untrained(name, **trained)], 1, **given).options
    assert {key: options[key] for key in expected} == expected


class FirstAllowed:
    def __init__(self, batch, seed):
        pass

    def act(self, rows):
        return rows.action_mask.argmax(axis=1)


def test_the_report_names_only_the_observations_and_masks_that_were_used(caplog):
    def reported(*players, **options):
        report = mae.evaluate("battlesnake-v0", players, 1, max_turns=2, **options)
        return report.options.get("observation"), report.options.get("heuristics")

    flat, bordered = (untrained(observation=name, heuristics=[]) for name in ("flat-num", "bordered-num"))
    assert reported("random") == reported("baseline", flat) == (None, None)
    assert reported(flat, "random") == reported(flat, observation="flat-num") == ("flat-num", [])
    assert reported(flat, bordered) == (None, [])
    assert reported(FirstAllowed, flat, observation="flat-51s", heuristics=[]) == ("flat-51s", [])
    assert "observation" not in mae.tournament("battlesnake-v0", ["random", "safe_random"], 4, max_turns=2).options
    assert "mask" not in mae.evaluate("bomberman-options-v0", ["peaceful"], 1, max_steps=2).options
    assert "no effect" not in caplog.text
    assert reported(flat, observation="planes") == ("flat-num", [])
    assert "observation has no effect" in caplog.text


@pytest.mark.parametrize(
    ("name", "player"),
    [
        ("battlesnake-v0", "baseline"),
        ("timed-snakes-v0", "baseline"),
        ("hunters-v0", "baseline"),
    ],
)
def test_a_baseline_samples_when_asked(name, player):
    if name not in mae.names():
        mae.register_wrapped(name, "battlesnake-v0", time_limit=5)
    batch = mae.make_batch(name, 32, 0)
    ((rows, _),) = batch.reset().values()
    for _ in range(3):  # the opening move is all but certain
        ((rows, _),) = batch.step({rows.role.name: rows.action_mask.argmax(axis=1)}).values()

    def actions(seed, sample):
        return mae.make_player(player, batch, seed, sample).act(rows).tolist()

    assert actions(1, None) == actions(2, None)
    assert actions(1, True) == actions(1, True) != actions(2, True)


def test_render_shows_the_game_that_was_counted(tmp_path, capsys):
    """This player makes other moves each time that it is seated, as a search does."""
    seatings = []

    def unrepeatable(batch, seed):
        seatings.append(batch)
        return mae.make_player("safe_random", batch, len(seatings))

    entry = lookup("battlesnake-v0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(entry.bots, "unrepeatable", unrepeatable)
        arguments = ("--player", "unrepeatable", "--games", 1, "--json", "--render", tmp_path / "game.jsonl")
        report = json.loads(run(capsys, "evaluate", *arguments)[1])
    assert mae.load_replay(tmp_path / "game.jsonl").frames[-1].scores == [
        each["mean_score"] for each in report["players"]
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("battlesnake-v0", {}),
        ("bomberman-options-v0", {"max_steps": 30}),
        ("hunter-prey-v0", {"max_steps": 9}),
        ("leduc-v0", {}),
    ],
)
def test_the_first_of_many_games_is_recorded_as_if_it_were_alone(name, options):
    lineup = Lineup(name, [untrained(name, **options)])
    match, recorder = Match(lineup, range(8), 3), Recorder(lineup, 3)
    for steps in match.play():
        recorder.watch(match, steps)

    def summary(replay):
        return [(frame.state, frame.scores, [each.agent for each in frame.decisions]) for frame in replay.frames]

    assert summary(recorder.replay()) == summary(record(lineup, 3))


@pytest.mark.parametrize(
    ("actions", "history"),
    [
        ([2, 0], "raise, fold"),
        ([1, 1, 1, 2, 0], "shown; call, raise, fold"),
        ([1, 1, 2, 1], "shown; raise, call"),
        ([0], "dealt"),
    ],
)
def test_leduc_shows_a_fold(actions, history):
    batch = mae.make_batch("leduc-v0", 1, 0, autoreset=False)
    batch.reset()
    for action in actions:
        batch.step({"player": [action]})
    assert batch.render().splitlines()[0].endswith(history)
