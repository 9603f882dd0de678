"""Our requests and logs, held against those of the official Battlesnake CLI."""

import json
import socket
import sys

import httpx
import pytest
from running import run
from servers import mock_snake, serving

import multiagent_envs as mae


def shape(value):
    """The keys and types of JSON data."""
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [shape(item) for item in value[:1]] if isinstance(value, list) else type(value)


def as_log(capsys, replay, folder):
    assert run(capsys, "replay", replay, "--battlesnake-log", folder / "ours.log")[0] == 0
    return [*map(json.loads, (folder / "ours.log").read_text().splitlines())]


def test_our_requests_have_the_official_fields(reference):
    official = reference("official_logs/standard.jsonl.gz")[1]
    with mock_snake(lambda _: '{"move": "up"}') as (url, seen):
        mae.evaluate("battlesnake-v0", [url, "safe_random"], 1, max_turns=1)
    assert [shape(request) for _, request, _ in seen] == [shape(official)] * 3
    assert seen[0][1]["game"]["ruleset"]["settings"] == official["game"]["ruleset"]["settings"]


@pytest.mark.parametrize("name", ["solo", "solo_maze", "empty", "constrictor", "hz_rings"])
def test_a_log_that_we_write_again_has_the_official_result(name, reference, tmp_path, capsys):
    official = reference(f"official_logs/{name}.jsonl.gz")
    (tmp_path / "official.log").write_text("\n".join(map(json.dumps, official)))
    ours = as_log(capsys, tmp_path / "official.log", tmp_path)
    assert (len(ours), shape(ours[1])) == (len(official), shape(official[1]))
    assert ours[-1] == official[-1]
    for own, theirs in zip(ours[1:-1], official[1:-1], strict=True):
        assert [snake | {"latency": "0"} for snake in theirs["board"]["snakes"]] == own["board"]["snakes"]


def test_a_lone_snake_that_dies_does_not_draw(tmp_path, capsys):
    run(
        capsys,
        "evaluate",
        "--player",
        "random",
        "--games",
        1,
        "--set",
        "ruleset=solo",
        "--render",
        tmp_path / "a.jsonl",
    )
    assert as_log(capsys, tmp_path / "a.jsonl", tmp_path)[-1] == {"winnerId": "", "winnerName": "", "isDraw": False}


def test_replies_are_sent_at_once_without_uvloop(monkeypatch):
    async def app(scope, receive, send):
        if scope["type"] == "http":
            connection = send.__self__.transport.get_extra_info("socket")
            is_prompt = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": b"at once" if is_prompt else b"delayed"})

    monkeypatch.setitem(sys.modules, "uvloop", None)
    with serving(app) as url:
        assert httpx.get(url, trust_env=False).text == "at once"
