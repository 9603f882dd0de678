"""The Battlesnake API, in both directions."""

import copy
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from playing import untrained
from servers import command, mock_snake, request_for, serving

import multiagent_envs as mae
from games.battlesnake.state import MOVES
from multiagent_envs.arena.battlesnake import api
from multiagent_envs.arena.battlesnake.server import make_app


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


@pytest.mark.parametrize(
    ("view", "rules"),
    [
        ({"observation": "outlook", "window": 7}, {"ruleset": "royale", "shrink_every": 3}),
        ({"observation": "centred-planes", "network": "lstm"}, {"ruleset": "wrapped", "width": 7, "height": 9}),
        ({"observation": "bordered-num", "seats": 4}, {"ruleset": "constrictor"}),
    ],
)
def test_the_served_move_is_the_move_in_training(view, rules, client):
    policy = untrained(**view, **rules)
    batch = mae.make_batch("battlesnake-v0", 3, 0, autoreset=False, **rules)
    player = mae.make_player(policy, batch)
    mover = mae.make_player("safe_random", batch, 0)
    rows = batch.reset()["snake"].decisions
    with serving(make_app(policy, search=False)) as url, ThreadPoolExecutor(12) as pool:
        assert client.get(url).json()["apiversion"] == "1"
        while len(rows):
            requests = [request_for(batch, game, seat) for game, seat in zip(rows.game, rows.seat, strict=True)]
            served = pool.map(lambda request: client.post(f"{url}/move", json=request).json()["move"], requests)
            assert list(served) == [MOVES[move] for move in player.act(rows)]
            rows = batch.step({"snake": mover.act(rows)})["snake"].decisions


def test_the_served_baseline_plays_as_in_training_without_search(client):
    with serving(make_app("baseline", search=False)) as url:
        for snakes in (2, 4):
            batch = mae.make_batch("battlesnake-v0", 1, 0, num_snakes=snakes)
            player, rows = mae.make_player("baseline", batch), batch.reset()["snake"].decisions
            for _ in range(25):
                moves = player.act(rows)
                requests = [request_for(batch, 0, seat, f"of {snakes}") for seat in rows.seat]
                served = [client.post(f"{url}/move", json=request).json()["move"] for request in requests]
                assert served == [MOVES[move] for move in moves]
                rows = batch.step({"snake": moves})["snake"].decisions


def opening(**options):
    batch = mae.make_batch("battlesnake-v0", 1, 0, **options)
    batch.reset()
    return request_for(batch, 0, 0)


def changed(request, path, value):
    request = part = copy.deepcopy(request)
    *keys, last = [int(key) if key.isdecimal() else key for key in path.split(".")]
    for key in keys:
        part = part[key]
    part[last] = value
    return request


@pytest.fixture(scope="module")
def served():
    app = make_app(untrained())
    with serving(app) as url:
        yield url, app.state.mover


def cells(*points):
    return [{"x": x, "y": y} for x, y in points]


@pytest.mark.parametrize(
    ("path", "value", "field"),
    [
        ("board.width", 10_000, "board.width"),
        ("board.height", -1, "board.height"),
        ("board.snakes.1.id", "snake_0", "board.snakes.1.id"),
        ("board.snakes.2.body", cells((11, 0), (10, 0)), "board.snakes.2.body"),
        ("board.snakes.2.body", cells((2**70, 0), (0, 0)), "board.snakes.2.body"),
        ("board.snakes.2.body", cells((0, 0), (0, 2)), "board.snakes.2.body: has a gap"),
        ("board.snakes.2.body", cells((0, 0), (0, 1), (0, 0)), "board.snakes.2.body: overlaps"),
        ("board.snakes.2.body", [], "board.snakes.2.body"),
        ("board.snakes.0.health", 0, "board.snakes.0.health"),
        ("board.snakes.0.body.0.x", "left", "board.snakes.0.body.0.x"),
        ("board.snakes", [], "you.id"),
        ("board.food", cells((-1, 3)), "board.food"),
        ("board.hazards", cells((1, 3)) * 300, "board.hazards"),
        ("turn", -1, "turn"),
        ("you", None, "you"),
        ("game", {}, "game.id"),
    ],
)
def test_an_impossible_request_gets_a_4xx_that_names_the_field(path, value, field, served, client):
    for route in ("start", "move"):
        answer = client.post(f"{served[0]}/{route}", json=changed(opening(), path, value))
        assert (answer.status_code, field in answer.json()["error"]) == (422, True)
    assert client.post(f"{served[0]}/move", json=opening()).json()["move"] in MOVES


def test_malformed_and_oversized_bodies(served, client):
    bodies = (b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000, b" " * 2_000_000, iter([b" " * 600_000] * 2))
    assert [client.post(f"{served[0]}/move", content=body).status_code for body in bodies] == [422] * 5 + [413] * 2


def test_what_the_real_engine_may_send(served, client, caplog):
    url, request = served[0], opening()
    squad = changed(changed(request, "game.ruleset.name", "squad"), "board.snakes.1.body", request["you"]["body"])
    odd = [
        squad,
        changed(request, "game.ruleset.name", "new-mode"),
        changed(request, "board.hazards", cells((-3, 40))),
        changed(request, "surprise", 1),
    ]
    for each in [*odd, opening(width=19, height=19), opening(width=3, height=3, num_snakes=1)]:
        assert client.post(f"{url}/move", json=each).json()["move"] in MOVES
    assert "territory bot plays on the 19 x 19 board" in caplog.text
    assert (
        client.post(
            f"{url}/end", json=changed(changed(request, "you.body", cells((-1, 0))), "board.snakes", [])
        ).status_code
        == 200
    )


def test_memory_is_bounded_when_no_game_ends(client, monkeypatch):
    monkeypatch.setattr("multiagent_envs.arena.battlesnake.mover.MAX_GAMES", 5)
    app = make_app("safe_random")
    with serving(app) as url:
        for number in range(60):
            request = changed(opening(width=7 + number // 6), "game.id", str(number))
            assert client.post(f"{url}/move", json=request).status_code == 200
    assert [len(board.places) for board in app.state.mover.boards.values()] == [5] * 8


def scores(*players, games=3, **options):
    return [
        (each.mean_score, each.faults) for each in mae.evaluate("battlesnake-v0", players, games, **options).players
    ]


def test_a_policy_of_a_masked_game_is_served_within_its_masks():
    policy = untrained("masked-battlesnake-v0", population=["eater"])
    state = {"food": [[9, 5]], "hazards": [], "snakes": [{"health": 90, "body": [[5, 5], [5, 4], [5, 3]]}]}
    board = api.write_board(state, 11, 11, ["a"])
    request = {"game": {"id": "g"}, "turn": 3, "board": board, "you": board["snakes"][0]}
    with serving(make_app(policy)) as url:
        assert httpx.post(f"{url}/move", json=request, trust_env=False).json() == {"move": "right"}


def test_a_url_plays_as_the_player_behind_it_and_survives_its_death(tmp_path):
    untrained(observation="centred-planes").save(tmp_path / "policy.safetensors")
    with command("serve", tmp_path, "--port", 0) as (process, [url]):
        assert scores(url, "territory", games=1) == scores(str(tmp_path), "territory", games=1)

        def assassin(batch, seed):
            process.kill()
            process.wait()
            return mae.make_player("territory", batch, seed)

        assert scores(url, assassin, games=2)[0][1]["broken"] > 2
    with pytest.raises(mae.InputError, match="no Battlesnake answers"):
        scores(url)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("late", "too slow"),
        ('{"move": "UP!"}', "bad action"),
        ('{"move": []}', "bad action"),
        ("[]", "bad action"),
        ("<html>", "broken"),
        (None, "broken"),
        ("x" * 99_999, "broken"),
    ],
    ids=range(7),
)
def test_a_faulty_answer_repeats_the_heading_and_is_counted(body, kind):
    def answer(request):
        if request["turn"] == 1 and body == "late":
            time.sleep(0.7)
        return body if request["turn"] == 1 else '{"move": "right"}'

    with mock_snake(answer) as (url, seen):
        assert scores(url, games=1, num_snakes=1, map={"starts": [(6, 5)]}) == [(4, {kind: 1})]
    assert [path for path, *_ in seen] == ["/start", *["/move"] * 5, "/end"]
    assert len({request["game"]["id"] for _, request, _ in seen}) == 1


def test_urls_are_asked_at_the_same_time():
    barrier = threading.Barrier(4)

    def answer(request):
        barrier.wait(0.4)
        return '{"move": "up"}'

    with mock_snake(answer) as (one, _), mock_snake(answer) as (other, _):
        assert scores(one, other, games=1, max_turns=1) == [(1, {})] * 4


@pytest.mark.parametrize("name", ["timed-snakes-v0", "restricted-battlesnake-v0"])
def test_urls_behind_a_wrapper_are_asked_together_and_hear_of_the_end(name):
    barrier, options = threading.Barrier(2), {"num_snakes": 2, "max_turns": 1}

    def answer(request):
        barrier.wait(0.4)
        return '{"move": "up"}'

    if name not in mae.names(derived=True):
        mae.register_wrapped(name, "battlesnake-v0", time_limit=5)
    options |= {"population": ["random"]} if name.startswith("restricted") else {}
    with mock_snake(answer) as (one, heard), mock_snake(answer) as (other, _):
        assert [player.faults for player in mae.evaluate(name, [one, other], 1, **options).players] == [{}, {}]
    assert [path for path, *_ in heard] == ["/start", "/move", "/end"]


def test_evaluate_plays_the_sparring_snake(reference):
    script = Path(os.environ["MULTIAGENT_ENVS_REFERENCE"]).parent / "sparring/snake.py"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, script, str(port)]) as process:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)) and process.poll() is None:
                time.sleep(0.05)
            standing = mae.evaluate("battlesnake-v0", [f"http://127.0.0.1:{port}", "random"], 4).players[0]
        finally:
            process.kill()
    assert (standing.wins >= 3, standing.faults) == (True, {})


def test_search_takes_the_move_that_its_guide_misses(client):
    """Left is a pocket of two cells, and the guide always goes left."""
    own = {"health": 90, "body": [[2, 0], [2, 1], [1, 1], [0, 1], [0, 2], [0, 3], [0, 4], [0, 5], [0, 6]]}
    state = {"turn": 9, "food": [], "hazards": [], "snakes": [own, {"health": 90, "body": [[9, 9], [9, 8]]}]}
    board = api.write_board(state, 11, 11, ["a", "b"])
    request = json.loads(json.dumps(changed(opening(), "board", board)))
    moves = []
    for player in ("attacker", "attacker+search:200"):
        with serving(make_app(player)) as url:
            moves.append(
                client.post(f"{url}/move", json=changed(request, "board.snakes.1.body", cells((0, 9), (0, 10)))).json()[
                    "move"
                ]
            )
    assert moves == ["left", "right"]
    with pytest.raises(mae.InputError, match="from 2 to"):
        scores("territory+search:soon")
