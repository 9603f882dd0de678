"""What the pages are told, and how a host treats people, without a browser."""

import base64
import json
import re
import signal
import zlib
from contextlib import contextmanager
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import ifaddr
import numpy as np
import pytest
from playing import untrained
from servers import command, serving
from websockets.sync.client import connect

import multiagent_envs as mae
from games.drawing.description import DIRECTIONS
from multiagent_envs.arena.hosting import session as hosting
from multiagent_envs.arena.hosting.server import make_app
from multiagent_envs.arena.match import Lineup
from multiagent_envs.arena.pages import viewer
from multiagent_envs.arena.pages.narration import stand_in
from multiagent_envs.arena.recording import record
from multiagent_envs.arena.replay_format import Decision, Note
from multiagent_envs.arena.serving import own_addresses


def story_of(replay):
    packed = re.search(r'type="text/plain">([^<]*)<', viewer.replay_page(replay))[1]
    about, *frames = json.loads(zlib.decompress(base64.b64decode(packed)))
    return SimpleNamespace(**about, frames=frames, texts=[event["text"] for event in about["events"]])


@pytest.mark.parametrize("options", [{}, {"width": 25, "height": 25, "num_snakes": 16}])
def test_a_battlesnake_page_takes_under_2500_bytes_a_turn(options):
    replay = record(Lineup("battlesnake-v0", ["baseline"], max_turns=60, **options), 0)
    assert len(viewer.replay_page(replay).encode()) < 2500 * len(replay.frames)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("battlesnake-v0", {"observation": "outlook", "ruleset": "wrapped"}),
        ("bomberman-v0", {"scenario": "empty", "max_steps": 20}),
        ("hunter-prey-v0", {"max_steps": 8}),
    ],
)
def test_the_move_marked_as_played_is_the_one_that_the_piece_makes(name, options, seed):
    frames, checked = story_of(record(Lineup(name, [untrained(name, **options)], True, **options), seed)).frames, 0
    for frame, following in pairwise(frames):
        for card, after in zip(frame["cards"], following["cards"], strict=True):
            step = np.subtract(after["place"] or 0, card["place"] or 0)
            step = (step + 1) % frame["board"]["width"] - 1
            if "played" in card and np.abs(step).sum() == 1:
                assert DIRECTIONS[card["played"]] == tuple(step)
                checked += 1
    assert checked


def test_a_bomb_that_kills_is_credited_to_its_owner():
    told = 0
    for seed in range(6):
        replay = record(Lineup("bomberman-v0", ["tactician", "peaceful"], size=7, scenario="empty"), seed)
        for event in story_of(replay).events:
            if "blown up" in event["text"]:
                before, after = (replay.frames[event["frame"] + shift].scores[0] for shift in (-1, 0))
                assert (event["text"].endswith("by A (tactician)"), after - before >= 5) == (True, True)
                told += 1
    assert told


def test_a_team_wins_together():
    replay = record(Lineup("battlesnake-v0", ["random", "territory"], teams=[[0, 2], [1, 3]]), 0)
    story = story_of(replay)
    assert [card["team"] for card in story.frames[0]["cards"]] == ["team 1", "team 2"] * 2
    assert story.texts[-1] == "B (territory) and D (territory) win"


def test_a_replay_from_the_first_release_tells_its_story():
    story = story_of(mae.load_replay(Path(__file__).parents[1] / "data/replay-v1.jsonl"))
    assert story.texts == ["A (random) ran into itself", "B (random) ran into itself", "Draw"]
    assert [card["place"] for card in story.frames[-1]["cards"]] == [[0, 5], [4, 5]]
    poker = record(Lineup("kuhn-v0", ["random"]), 0)
    for frame in poker.frames:
        del frame.state["table"]
    assert story_of(poker).frames[0]["text"].startswith("Kuhn poker: dealt")


def test_an_analysis_shows_its_advice_and_its_notes():
    opening, *rest = (replay := mae.load_replay(Path(__file__).parents[1] / "data/replay-v1.jsonl")).frames
    advice = Decision(seat=1, agent="snake_1", chances={"up": 0.9, "left": 0.1}, value=0.5, analyst="coach")
    opening = opening.model_copy(update={"decisions": [advice], "notes": [Note(seat=1, text="lost here")]})
    story = story_of(replay._replace(frames=[opening, *rest]))
    assert story.frames[0]["cards"][1]["remark"] == "Plays left; coach would play up"
    assert (story.events[0]["frame"], story.texts[0]) == (0, "B: lost here")


def test_a_page_that_stops_short_names_no_winner(monkeypatch, caplog):
    monkeypatch.setattr(viewer, "MAX_FRAMES", 2)
    story = story_of(record(Lineup("leduc-v0", ["random"]), 0))
    assert (len(story.frames), story.texts) == (2, ["This replay is cut off: it ends before the game does"])
    assert "stops after the game's first 2 steps" in caplog.text


@pytest.mark.parametrize("name", ["battlesnake-v0", "bomberman-v0", "ecosystem-v0", "leduc-v0", "oshi-zumo-v0"])
def test_a_frame_with_a_field_missing_or_odd_is_shown_or_refused(name):
    replay = record(Lineup(name, ["random"], **({"max_steps": 2} if name == "ecosystem-v0" else {})), 0)
    first, last, refusals = replay.frames[0], replay.frames[-1], 0
    for key, odd in product(last.state, [None, -1, "x", [], [None], [[99, 99]], [{"by": 99}], {}]):
        frames = [first, last.model_copy(update={"state": last.state | {key: odd}})]
        try:
            assert len(story_of(replay._replace(frames=frames)).frames) == 2
        except mae.InputError:
            refusals += 1
    assert refusals


def test_a_game_without_shapes_shows_its_own_pixels_or_its_text():
    class Painted(mae.Batch):
        @classmethod
        def draw_snapshot(cls, snapshot, mode, names):
            return np.zeros((4, 4, 3), np.uint8)

    draw = {"ansi": "\x1b[31mround 1\x1b[0m", "rgb_array": Painted.draw_snapshot({}, "rgb_array", None)}.get
    assert stand_in(mae.Batch, draw) == {"text": "round 1"}
    assert stand_in(Painted, draw)["image"].startswith("data:image/png")


@contextmanager
def page_of(url):
    """Yields a function that sends a page's message, if it is given one, and returns the first view in some state."""
    with connect(url.replace("http", "ws") + "/page", proxy=None) as socket:

        def until(state, **message):
            if message:
                socket.send(json.dumps(message))
            while (view := json.loads(socket.recv(60)))["state"] != state:
                pass
            return view

        yield until


@contextmanager
def hosted(env, players, **options):
    session = hosting.Session(env, players, None, 0, options)
    with serving(make_app(session, lambda _: None, lambda: None)) as url:
        yield session, *(f"{url}/seat/{guest.token}" for guest in session.guests)


def letters_in(view):
    return [shape["text"] for sprite in view["sprites"] for shape in sprite if shape.get("text") in ("J", "Q", "K")]


def test_a_rivals_card_is_sent_only_after_a_showdown():
    with hosted("kuhn-v0", ["human", "human"]) as (_, *urls), page_of(urls[0]) as first, page_of(urls[1]) as second:
        for answer, shown in (("pass", 1), ("bet", 2)):
            assert len(letters_in(first("turn"))) == 1
            first("wait", type="press", name="bet")
            second("turn")
            assert len(letters_in(second("over", type="press", name=answer))) == len(letters_in(first("over"))) == shown
            first("wait", type="again")
            second("wait", type="again")


def test_the_others_play_on_once_a_person_has_been_away_too_long(monkeypatch):
    monkeypatch.setattr(hosting, "GRACE_SECONDS", 0.05)
    with hosted("kuhn-v0", ["human", "human"]) as (session, *urls), page_of(urls[1]) as second:
        with page_of(urls[0]) as first:
            first("turn")
        second("turn")
        assert second("over", type="press", name="bet")["result"] == "You win"
        assert session.results[0]["faults"] == {0: {"absent": 2}}


def test_a_bad_message_from_a_page_is_explained_and_costs_no_move():
    with hosted("oshi-zumo-v0", ["human"]) as (session, url), page_of(url) as page:
        page("turn")
        assert "chose 99" in page("out", type="action", action=99)["status"]
        assert "type is 'cheat'" in page("out", type="cheat")["status"]
        assert session.steps == 0


def test_any_seat_takes_a_page_or_a_process_but_not_both():
    with hosted("kuhn-v0", ["remote", "random"]) as (_, url):
        with page_of(url) as page:
            page("turn")
            with pytest.raises(ConnectionError, match="this seat is taken"):
                mae.RemoteEnv(url)
        env = mae.RemoteEnv(url)
        assert env.observation_space.contains(env.reset()[0])
        env.close()


def test_each_launch_deals_anew_and_ctrl_c_gives_no_result():
    seeds = []
    for _ in range(2):
        with command("play", "kuhn-v0", "--player", "remote", "--player", "random", "--json") as (process, [url]):
            env = mae.RemoteEnv(url)
            env.reset()
            while not env.step(0)[2]:
                pass
            env.reset()
            process.send_signal(signal.SIGINT)
            (result,) = process.communicate(timeout=60)[0].strip().splitlines()
            seeds.append(json.loads(result)["seed"])
    assert seeds[0] != seeds[1]


def test_listening_everywhere_gives_an_address_that_others_can_open(monkeypatch):
    def adapters(*addresses):
        return lambda: [ifaddr.Adapter("", "", [ifaddr.IP(each, 8, "") for each in addresses])]

    monkeypatch.setattr(
        ifaddr, "get_adapters", adapters("127.0.0.1", ("fe80::1", 0, 2), "192.0.2.7", ("2001:db8::7", 0, 0))
    )
    assert (own_addresses(4), own_addresses(6)) == (["192.0.2.7"], ["2001:db8::7"])
    monkeypatch.setattr(ifaddr, "get_adapters", adapters("127.0.0.1"))
    assert own_addresses(4) == ["127.0.0.1"]
