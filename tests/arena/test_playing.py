"""The playing page, in Chromium and Firefox. Screenshots are left in each test's temporary folder."""

import select
import socket
import socketserver
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from browsers import DESKTOP, PHONE, SIDEWAYS, browser, open_tab, until  # noqa: F401  (fixtures)
from selenium.webdriver import Keys
from servers import serving

from multiagent_envs.arena.hosting import session as hosting
from multiagent_envs.arena.hosting.server import make_app

SOLO = {"num_snakes": 1, "map": {"starts": [[2, 5]]}}


@pytest.fixture
def host():
    """Gives a function that hosts a match, and returns its session and the address of each guest's seat."""
    with ExitStack() as stack:

        def start(env, players=("human",), tick=None, games=None, **options):
            session = hosting.Session(env, players, tick, 0, options, games)
            url = stack.enter_context(serving(make_app(session, lambda _: None, lambda: None)))
            return session, *(f"{url}/seat/{guest.token}" for guest in session.guests)

        yield start


@pytest.fixture
def sit(open_tab):  # noqa: F811
    def open_seat(url, notice="Your move", size=DESKTOP):
        (tab := open_tab(url, size)).expect("#notice", notice)
        return tab

    return open_seat


@contextmanager
def relay(url):
    """Yields an address that leads to `url`, and an event that cuts every connection for as long as it is set."""
    target, is_cut = urlsplit(url), threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((target.hostname, target.port)) as far:
                other = {far: self.request, self.request: far}
                while not is_cut.is_set():
                    for end in select.select([*other], [], [], 0.02)[0]:
                        if not (data := end.recv(1 << 16)):
                            return
                        other[end].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{target.path}", is_cut
        finally:
            is_cut.set()
            server.shutdown()


def head_of(session):
    return session.batch.state()["snakes"][0]["body"][0]


def test_a_game_outlasts_a_reload_and_a_lost_connection(host, sit):
    session, url = host("battlesnake-v0", games=1, max_turns=4, **SOLO)
    with relay(url) as (detour, is_cut):
        tab = sit(detour)
        tab.press(Keys.UP, Keys.RIGHT)  # the second comes before the page has heard of the first
        tab.expect("#position", "Turn 2")
        tab.browser.refresh()
        tab.expect("#notice", "Your move")
        is_cut.set()
        tab.expect("#notice", "The connection to the host is lost")
        assert tab.texts("#pad button") == []
        is_cut.clear()
        tab.expect("#notice", "Your move")
        assert (tab.text("#position"), head_of(session), session.results) == ("Turn 2", [3, 6], [])
        newer = sit(url)
        tab.expect("#notice", "This seat is now open in another window")
    newer.press(Keys.DOWN, Keys.DOWN)
    newer.expect("#notice", "Game over. The match is over")
    assert session.results[0]["faults"] == {}


def test_poker_waits_through_a_reload_and_a_fold_shows_no_hand(host, sit):
    session, first_url, second_url = host("leduc-v0", ["human", "human"])
    first = sit(first_url, "Waiting for B (human) to join")
    second = sit(second_url, "Waiting for A (human) to move")
    first.expect("#notice", "Your move")
    first.press("3", holding=Keys.CONTROL)
    first.press("c")
    first.expect("#notice", "Waiting for B (human) to move")
    second.browser.get("about:blank")
    first.expect("#notice", "Waiting for B (human) to reconnect")
    second.browser.get(second_url)
    second.expect("#notice", "Your move")
    second.press("3")
    first.expect("#notice", "Your move")
    first.click("[data-name=fold]")
    first.expect("#notice", "You lose. B (human) wins")
    second.expect("#notice", "You win")
    assert second.text("#caption") == "A calls, B raises, A folds"
    assert [tab.texts("#board text").count("?") for tab in (first, second)] == [
        2,
        2,
    ]  # the rival's, and the public card
    second.browser.refresh()
    second.expect("#notice", "You win")
    second.press(Keys.ENTER)
    second.expect("#notice", "Waiting for A (human) to be ready")
    first.click("#again")
    first.expect("#notice", "Your move")
    assert len(session.results) == 1


def test_the_clock_waits_for_a_first_move_and_a_second_bomb_can_be_laid(host, sit):
    session, url = host("bomberman-v0", tick=0.05, num_agents=1, size=9, scenario="coin-heaven", max_steps=5000)
    tab = sit(url, "The clock starts when you make it")
    time.sleep(0.3)
    assert session.steps == 0
    x, y = session.batch.state()["agents"][0]["xy"]
    across, back = (Keys.RIGHT, Keys.LEFT) if x == 1 else (Keys.LEFT, Keys.RIGHT)
    # One script sends all four, since a busy machine could be slower between them than the fuse.
    keys = [{Keys.RIGHT: "ArrowRight", Keys.LEFT: "ArrowLeft"}.get(key, key) for key in (across, " ", back)]
    press_all = "for (const key of arguments[0]) "
    press_all += "document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    tab.run(press_all, [*keys, "ArrowDown" if y == 1 else "ArrowUp"])
    until(lambda: session.steps > 12)
    assert session.batch.state()["agents"][0] | {"score": 0} == {
        "xy": [x, 2 if y == 1 else y - 1],
        "alive": True,
        "score": 0,
        "can_bomb": True,
    }
    tab.expect("#notice", "The clock is running")
    tab.press(" ")
    tab.expect("#notice", "Game over")
    assert "blew itself up" in tab.text(".remark")


def test_the_dead_are_told_so_and_may_skip_to_the_end(host, sit):
    session, url = host("bomberman-v0", ["human", "peaceful"], size=9, max_steps=600)
    tab = sit(url)
    for step, key in enumerate(" wwww", 1):
        tab.press(key)
        tab.expect("#position", f"Step {step}")
    tab.expect("#notice", "Your agent blew itself up. The game goes on")
    assert session.results == []
    tab.click("#skip")
    tab.expect("#position", "Step 600")
    tab.expect("#notice", "Draw")


def test_two_people_get_two_seats_and_can_tell_their_snakes_apart(host, sit, monkeypatch):
    monkeypatch.setattr(hosting, "COUNTDOWN", 1)
    session, *urls = host("battlesnake-v0", ["human", "human"], tick=600, width=7, height=7)
    assert session.names == ["human", "human", "safe_random", "safe_random"]
    tabs = [sit(urls[0], "Waiting for B (human) to join"), sit(urls[1])]
    for seat, tab in enumerate(tabs):
        tab.expect("#board .you", "You")
        (x, y) = session.batch.state()["snakes"][seat]["body"][0]
        assert tab.each("#board .own", "it.getAttribute('transform')") == [f"translate({x} {6 - y}) scale(1)"]
        assert tab.text("#you") == f"You are {'AB'[seat]}"
    tabs[0].press(Keys.UP)
    tabs[0].expect("#notice", "Waiting for B (human) to move")
    tabs[1].press(Keys.UP)
    tabs[0].expect("#notice", "The clock is running")


def test_a_phone_plays_by_swipes_and_pad_whatever_the_observation(host, sit, tmp_path):
    session, url = host("battlesnake-v0", observation="centred-planes", **SOLO)
    tab = sit(url, size=PHONE)
    for turn, (dx, dy) in enumerate([(80, 10), (5, 80)], 1):
        tab.swipe("#board", dx, dy)
        tab.expect("#position", f"Turn {turn}")
    tab.click("[data-name=left]")
    tab.expect("#position", "Turn 3")
    assert head_of(session) == [2, 4]
    assert tab.each("[aria-disabled=true]", "it.dataset.name") == ["right"]
    for size in (DESKTOP, PHONE, SIDEWAYS):
        tab.require_fit(size, "#pad", tmp_path)


def test_arrows_move_an_agent_that_plays_options(host, sit):
    session, url = host("bomberman-options-v0", ["human", "peaceful"], size=9, scenario="coin-heaven")
    tab = sit(url, "pick an option")
    x, y = session.batch.inner.state()["agents"][0]["xy"]
    tab.press(Keys.RIGHT if x == 1 else Keys.LEFT)
    tab.expect("#position", "Step 1")
    assert session.batch.inner.state()["agents"][0]["xy"] == [2 if x == 1 else x - 1, y]
    assert tab.each(".chosen", "it.dataset.name") == ["collect"]


def test_a_hunter_is_ringed_among_its_kind(host, sit):
    session, url = host("hunter-prey-v0", ["human", "scripted"], width=20, height=20)
    tab = sit(url)
    tab.press(Keys.LEFT if session.batch.animals("hunter")["x"][0] else Keys.RIGHT)
    tab.expect("#position", "Step 1")
    own = {name: column[0] for name, column in session.batch.animals("hunter").items()}
    assert tab.each("#board .own", "it.getAttribute('transform')") == [f"translate({own['x']} {own['y']}) scale(1)"]
    assert (own["number"], tab.text("#you")) == (0, "You are the ringed hunter")


def test_numbers_are_played_as_themselves(host, sit):
    tab = sit(host("oshi-zumo-v0")[1])
    tab.press("2")
    tab.expect("#caption", "A bid 2,")
    assert "arrow" not in tab.text("#hint")
    tab.browser.get(host("oshi-zumo-v0", preset="medium")[1])
    tab.expect("#notice", "Your move")
    tab.browser.find_element("css selector", "#fields input").send_keys(Keys.END, Keys.LEFT, Keys.ENTER)
    tab.expect("#caption", "A bid 24,")
    assert tab.each("#fields input", "it.max") == ["1"]
    tab.browser.get(host("loss-game-v0")[1])
    tab.expect("#notice", "Your move")
    tab.browser.find_element("css selector", "#fields input").send_keys(Keys.END, Keys.ENTER)
    tab.expect("#position", "Move 1")


def test_other_addresses_explain_themselves(host, open_tab):  # noqa: F811
    session, url = host("kuhn-v0")
    for address in (url.partition("/seat")[0], url[:-1]):
        tab = open_tab(address)
        assert "Each seat has a secret address" in tab.text("article")
        assert session.guests[0].token not in tab.browser.page_source
