"""The competitor's kit: a served snake's looks and records, causes of death, analysis, and matches against URLs."""

import csv
import json
import threading
import time
from collections import Counter

import httpx
import numpy as np
import pytest
from running import run
from servers import command, mock_snake, request_for, serving

import multiagent_envs as mae
from games.battlesnake import Game
from games.battlesnake.state import MOVES
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.battlesnake.analysis import analyse
from multiagent_envs.arena.battlesnake.client import Pace, url_player
from multiagent_envs.arena.battlesnake.deaths import explain_deaths, move_between
from multiagent_envs.arena.battlesnake.logs import rules_of
from multiagent_envs.arena.battlesnake.server import make_app
from multiagent_envs.arena.match import Lineup
from multiagent_envs.arena.recording import record

ENV = "battlesnake-v0"
PATIENT = 60_000  # a timeout that a busy machine cannot miss


def table_in(folder):
    with (folder / "games.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_serves_its_looks_and_records_its_games(tmp_path):
    looks = "--author", 'a "b"', "--colour", "FF8800", "--head", "bendr", "--tail", "curled"
    with command("serve", "safe_random", "--port", 0, "--record", tmp_path / "new", *looks) as (process, [url]):
        info = httpx.get(url, trust_env=False, timeout=60).json()
        report = mae.evaluate(ENV, [url_player(url, PATIENT), "safe_random"], 6, width=7, height=7, num_snakes=3)
        process.terminate()
        process.wait()
    assert [info[key] for key in ("author", "color", "head", "tail")] == ['a "b"', "#FF8800", "bendr", "curled"]
    rows, standing = table_in(tmp_path / "new"), report.players[0]
    assert (len(rows), [row["result"] for row in rows].count("won")) == (6, standing.wins)
    causes = Counter()
    for row in rows:
        replay = mae.load_replay(tmp_path / "new" / row["file"])
        seat = [snake["id"] for snake in replay.header.official_snakes].index(row["snake"])
        causes.update(filter(None, [replay.frames[-1].causes[seat]]))
        lines = [*map(json.loads, (tmp_path / "new" / row["file"]).read_text().splitlines())]
        times = [line["answer"]["milliseconds"] for line in lines if "answer" in line]
        assert (replay.is_whole, len(times), max(times)) == (True, int(row["last_turn"]) + 1, float(row["slowest_ms"]))
    assert causes == standing.causes_of_death


def test_a_recording_keeps_odd_ids_as_text_and_counts_late_moves(tmp_path):
    batch = mae.make_batch(ENV, 1, 0)
    batch.reset()
    request = request_for(batch, 0, 0, "=../../x")
    for _ in range(2):  # the second server adds to the first one's table
        with serving(make_app("safe_random", record=tmp_path)) as url:
            for turn, latency in enumerate(["", "90", "60000", "soon"]):
                sent = request | {"turn": turn}
                sent["game"]["timeout"], sent["board"]["snakes"][0]["latency"] = PATIENT, latency
                assert httpx.post(f"{url}/move", json=sent, trust_env=False, timeout=60).status_code == 200
    rows = table_in(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(["games.csv", *(row["file"] for row in rows)])
    summary = [(row["game"], row["result"], row["slowest_round_trip_ms"], row["late_moves"]) for row in rows]
    assert summary == [("'=../../x", "unfinished", "60000", "1")] * 2


def test_bad_looks_and_folders_are_refused(tmp_path, capsys):
    (tmp_path / "games.csv").write_text("my,own\n")
    for flags, fault in [
        (("--color", "red"), "six hexadecimal digits"),
        (("--record", tmp_path), "other columns"),
        (("--record", tmp_path / "games.csv"), "cannot record into"),
    ]:
        code, _, error = run(capsys, "serve", "random", "--port", 0, *flags)
        assert (code, fault in error) == (2, True)
    assert (tmp_path / "games.csv").read_text() == "my,own\n"


@pytest.mark.parametrize("ruleset", ["standard", "wrapped", "constrictor", "royale"])
def test_the_true_cause_is_among_those_given_for_a_snake_that_never_reverses(ruleset):
    size, rng, exact = {"width": 7, "height": 7}, np.random.default_rng(0), Counter()
    rules = {"ruleset": ruleset, "shrink_every": 2, "hazard_damage": 40, **size}
    for seed in range(25):
        game = Game(seed, **rules)
        while not game.over:
            before = game.state() | size
            necks = [snake and move_between(*snake["body"][:2], before) for snake in before["snakes"]]
            deaths = game.step([rng.choice([move for move in MOVES if move != neck]) for neck in necks])
            given = explain_deaths(before, game.state() | size, rules)
            assert sorted(given) == [death["snake"] for death in deaths]
            for death in deaths:
                cause = given[death["snake"]].cause
                assert death["cause"] in cause.split(" or ") or any(
                    each.cause == "head-collision" for each in given.values()
                )
                exact[cause == death["cause"]] += 1
    assert exact[True] > exact[False]


def test_every_death_in_the_official_logs_gets_a_cause(reference, tmp_path):
    for name in ("7x7", "arcade_maze", "constrictor", "royale", "snail_mode", "solo_maze"):
        (tmp_path / "log").write_text("\n".join(map(json.dumps, reference(f"official_logs/{name}.jsonl.gz"))))
        causes = mae.load_replay(tmp_path / "log").frames[-1].causes
        assert any(causes)
        assert "eliminated" not in causes


def log_of(path, snakes, moves):
    """Writes an official log of a game on 7 x 7 without food, in which the snakes are Ann and Bob."""
    rules = {"width": 7, "height": 7, "food_spawn_chance": 0, "minimum_food": 0}
    game = Game.from_state({"snakes": [{"health": 90, "body": body} for body in snakes]}, **rules)
    lines = [api.write_game("g", game.rules.model_dump())]
    for turn in [*moves, None]:
        board = api.write_board(game.state(), 7, 7, ["Ann", "Bob"])
        lines.append({"game": lines[0], "turn": len(lines) - 1, "board": board, "you": board["snakes"][0]})
        turn and game.step(turn)
    text = "\n".join(map(json.dumps, [*lines, {"winnerId": "snake_1", "winnerName": "Bob", "isDraw": False}]))
    path.write_text(text.replace("snake_", "id-"))
    return path


@pytest.fixture
def pocket(tmp_path):
    """On turn 1 Ann turns left into a pocket of two cells, where she dies two turns later."""
    ann = [[2, 1], [1, 1], [0, 1], [0, 2], [0, 3], [0, 4], [0, 5], [0, 6], [1, 6]]
    moves = [["down", "down"], ["left", "right"], ["left", "up"], ["left", "up"]]
    return log_of(tmp_path / "pocket.jsonl", [ann, [[5, 4], [5, 5], [5, 6]]], moves)


def test_a_cause_that_the_log_leaves_open_lists_the_possibilities(pocket, tmp_path):
    assert mae.load_replay(pocket).frames[-1].causes == ["snake-self-collision or wall-collision", None]
    short, long = [[2, 3], [1, 3], [0, 3]], [[4, 3], [5, 3], [6, 3], [6, 4]]
    last = mae.load_replay(log_of(tmp_path / "heads.jsonl", [short, long], [["right", "left"]])).frames[-1]
    assert (last.causes, last.state["deaths"]) == (
        ["head-collision", None],
        [{"snake": 0, "by": 1, "body": [(3, 3), (2, 3), (1, 3)]}],
    )


@pytest.mark.parametrize("player", ["territory", "baseline"])
def test_the_lost_turn_is_the_step_into_the_pocket(player, pocket):
    ann, bob = analyse(pocket, player).snakes
    assert (ann.id, ann.last_turn, ann.lost_on, list(ann.saving_moves)) == ("id-0", 3, 1, ["right"])
    assert (bob.cause, bob.lost_on) == (None, None)


def test_a_death_in_a_gap_of_the_record_gets_no_lost_turn(pocket):
    lines = pocket.read_text().splitlines()
    pocket.write_text("\n".join(lines[:3] + lines[-2:]))
    ann = analyse(pocket, "territory").snakes[0]
    assert (ann.cause, ann.last_turn, ann.lost_on) == ("eliminated", 1, None)


def test_a_network_has_the_opinions_that_it_had_in_the_game():
    replay = record(Lineup(ENV, ["baseline"], ruleset="wrapped", max_turns=15), 3)
    opinions = analyse(replay).opinions
    decisions = [decision for frame in replay.frames for decision in frame.decisions]
    assert len(opinions) == len(decisions) > 40
    assert np.allclose([each.value for each in opinions], [each.value for each in decisions], atol=1e-3)
    for opinion, decision in zip(opinions, decisions, strict=True):
        assert opinion.played in (opinion.preferred, None)
        assert opinion.probs[opinion.preferred] == pytest.approx(max(decision.chances.values()), abs=1e-3)


def test_the_analyse_command(pocket, tmp_path, capsys):
    asking = "analyse", pocket, "--player", "territory"
    code, out, _ = run(capsys, *asking, "--json", "--snake", "Ann", "--render", tmp_path / "noted.jsonl")
    assert (code, [each["played"] for each in json.loads(out)["opinions"]]) == (0, ["down", "left", "left", None])
    noted = mae.load_replay(tmp_path / "noted.jsonl")
    assert [len(frame.notes) for frame in noted.frames] == [0, 1, 0, 0, 0]
    assert "lost here" in run(capsys, *asking)[1]
    assert "give a seat: 0 (Ann), 1 (Bob)" in run(capsys, *asking, "--snake", "Cy")[2]
    assert "already uses it" in run(capsys, *asking, "--render", pocket)[2]
    with pytest.raises(mae.InputError, match="only Battlesnake"):
        analyse(record(Lineup("kuhn-v0", ["random"]), 0))


def test_games_against_a_url_run_together_and_each_hears_of_its_end():
    barrier = threading.Barrier(4)

    def answer(request):
        if request["turn"] == 0:
            barrier.wait(30)
        return '{"move": "up"}'

    with mock_snake(answer) as (url, seen):
        assert mae.evaluate(ENV, [url_player(url, PATIENT, 4), "safe_random"], 8).players[0].faults == {}
    assert {request["game"]["timeout"] for _, request, _ in seen} == {PATIENT}
    for game in {request["game"]["id"] for _, request, _ in seen}:
        paths = [path for path, request, _ in seen if request["game"]["id"] == game]
        assert (paths[0], set(paths[1:-1]), paths[-1]) == ("/start", {"/move"}, "/end")


def test_the_timeout_flag_decides_what_is_late(capsys):
    def answer(request):
        time.sleep(0.6)
        return json.dumps({"move": MOVES[0]})

    def faults(*flags):
        game = "--games", 1, "--set", "max_turns=1", "--json"
        return json.loads(run(capsys, "evaluate", "--player", url, *game, *flags)[1])["players"][0]["faults"]

    with mock_snake(answer) as (url, _):
        assert (faults(), faults("--timeout", PATIENT)) == ({"too slow": 1}, {})
        assert "timeout is 0" in run(capsys, "evaluate", "--player", url, "--timeout", 0)[2]
    assert "none of these is" in run(capsys, "evaluate", "--player", "random", "--timeout", 100)[2]


@pytest.mark.parametrize("share", [0.001, 0.02, 0.1, 0.24, 0.3, 0.9])
def test_the_pace_never_makes_a_server_with_one_thread_late(share):
    serial, threaded = Pace(None), Pace(None)
    for _ in range(100):
        assert serial.games * share < 1
        serial.note(serial.games, serial.games * share)
        threaded.note(threaded.games, share)
    assert threaded.games == (16 if share < 0.25 else 1)


@pytest.mark.parametrize("ruleset", ["standard", "wrapped"])
def test_squads_pass_through_requests_records_and_logs(ruleset, tmp_path, capsys):
    rules = {"ruleset": ruleset, "width": 7, "height": 7, "teams": ((0, 2), (1, 3))}
    rules |= {"allow_body_collisions": True, "shared_elimination": True}
    with serving(make_app("safe_random", record=tmp_path)) as url:
        replay = record(Lineup(ENV, [url_player(url, PATIENT)], **rules), 0)
    rows = sorted(table_in(tmp_path), key=lambda row: row["snake"])
    causes = replay.frames[-1].causes
    assert [row["result"] for row in rows] == ["drew" if all(causes) else "lost" if each else "won" for each in causes]
    assert {row["ruleset"] for row in rows} == {ruleset.replace("standard", "squad")}
    replay.save(tmp_path / "own.jsonl")
    run(capsys, "replay", tmp_path / "own.jsonl", "--battlesnake-log", tmp_path / "log")
    imported = mae.load_replay(tmp_path / "log")
    assert (
        rules_of(imported.header).items() >= {name: rules[name] for name in rules.keys() - {"width", "height"}}.items()
    )
    assert json.loads((tmp_path / "log").read_text().splitlines()[-1])["isDraw"] == all(causes)
    for true, given in zip(causes, imported.frames[-1].causes, strict=True):
        assert (given is None, given == "eliminated") == (true is None, False)
    assert len(analyse(imported, "safe_random").snakes) == 4


def test_a_url_is_told_the_map_and_refuses_a_mix():
    with mock_snake(lambda _: '{"move": "up"}') as (url, seen):
        mae.evaluate(ENV, [url], 1, map="hz_spiral", max_turns=1)
        with pytest.raises(mae.InputError, match="mix of rules"):
            mae.evaluate(ENV, [url], 1, mix=[{"ruleset": "wrapped"}, {}])
    assert {request["game"]["map"] for _, request, _ in seen} == {"hz_spiral"}
