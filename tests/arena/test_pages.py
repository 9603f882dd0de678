"""The replay page, in Chromium and Firefox. Screenshots are left in each test's temporary folder."""

from functools import cache
from itertools import pairwise

import pytest
from browsers import DESKTOP, PHONE, SIDEWAYS, browser, open_tab, until  # noqa: F401  (fixtures)
from playing import untrained
from selenium.webdriver import Keys

from multiagent_envs.arena import export
from multiagent_envs.arena.match import Lineup
from multiagent_envs.arena.recording import record

STEPS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}


@cache
def snakes():
    """An untrained network with a centred view, among bots of one name."""
    return record(Lineup("battlesnake-v0", [untrained(observation="outlook"), "safe_random"], width=7, height=7), 1)


@cache
def game_of(name):
    options = {"max_steps": 12} if name.startswith(("bomberman", "eco", "hunter")) else {}
    return snakes() if name == "battlesnake-v0" else record(Lineup(name, [untrained(name, **options)], **options), 3)


@pytest.fixture
def view(open_tab, tmp_path):  # noqa: F811
    def open_page(replay, names=None, address=""):
        if names:
            replay = replay._replace(header=replay.header.model_copy(update={"players": names}))
        export.show(replay, path := tmp_path / f"{replay.header.env}.html", None)
        tab = open_tab(path.as_uri() + address)
        tab.expect("#position", " of ")
        return tab

    return open_page


def test_the_keys_and_buttons_move_through_the_game(view):
    tab, last = view(snakes(), address="#turn=3"), len(snakes().frames) - 1
    assert tab.text("#position") == f"Turn 3 of {last}"
    for key, turn in ((Keys.END, last), (Keys.LEFT, last - 1), (Keys.HOME, 0), (Keys.RIGHT, 1)):
        tab.press(key)
        assert tab.text("#position") == f"Turn {turn} of {last}"
    tab.click("#forward")
    until(lambda: tab.browser.current_url.endswith("#turn=2"))
    alt_left = "return document.body.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))"
    assert tab.run(alt_left, {"key": "ArrowLeft", "altKey": True, "bubbles": True, "cancelable": True})
    assert tab.text("#position") == f"Turn 2 of {last}"
    tab.press(" ")
    tab.expect("#position", f"Turn {last} of")
    assert tab.text("#play") == "Play"
    tab.click("#events li button")
    first_death = next(turn for turn, frame in enumerate(snakes().frames) if any(frame.causes))
    assert tab.text("#position") == f"Turn {first_death} of {last}"


def test_poker_plays_slowly_and_the_speed_can_be_changed(view):
    tab = view(game_of("leduc-v0"))
    tab.run("window.delays = []; window.setInterval = (_, delay) => delays.push(delay)")
    tab.press(" ", "+", "-", "-", "-")
    assert tab.run("return delays") == [1200, 600, 1200, 2400, 4800]


def test_names_stay_text_and_letters_tell_namesakes_apart(view):
    names = ["</script><script>window.ran = 1</script>", "<img src=x onerror='window.ran = 1'>", "蛇 змея", "蛇 змея"]
    tab = view(snakes(), names)
    tab.press(Keys.END)
    assert (tab.texts(".name"), tab.run("return window.ran")) == (names, None)
    tab.press(Keys.HOME)
    assert tab.texts(".card .tag") == tab.texts("#board text") == ["A", "B", "C", "D"]


def test_a_death_is_marked_and_explained_and_the_winner_named(view):
    frames, tab = snakes().frames, view(snakes(), ["ann", "bob", "cy", "di"])
    turn, death = next(
        (turn, death)
        for turn, frame in enumerate(frames)
        for death in frame.state.get("deaths", ())
        if death["by"] not in (None, death["snake"])
    )
    tab.run(f"location.hash = 'turn={turn}'")
    victim, killer = (["A (ann)", "B (bob)", "C (cy)", "D (di)"][death[key]] for key in ("snake", "by"))
    tab.expect("#notice", victim)
    assert killer in tab.text("#notice")
    remark = tab.text(f".card:nth-child({death['snake'] + 1}) .remark")
    assert (remark.startswith(f"Turn {turn}: "), remark.endswith(killer)) == (True, True)
    board, mark, (x, y) = tab.box("#board"), tab.box(".death.fresh"), death["body"][0]
    middle = [
        (mark[at] + mark[size] / 2 - board[at]) / board[size] * 7 for at, size in (("x", "width"), ("y", "height"))
    ]
    assert middle == pytest.approx([x + 0.5, 6.5 - y], abs=0.1)
    tab.press(Keys.END)
    winner = frames[-1].causes.index(None)
    assert tab.text("#notice").startswith(["A (ann)", "B (bob)", "C (cy)", "D (di)"][winner] + " wins")


def test_arrows_point_where_the_snake_goes_and_the_value_is_plotted(view):
    frames, tab, seen = snakes().frames, view(snakes()), set()
    assert "ahead" in frames[0].decisions[0].chances
    for frame, following in pairwise(frames[:13]):
        if not following.state["snakes"][0]:
            break
        (x, y), (next_x, next_y) = (each.state["snakes"][0]["body"][0] for each in (frame, following))
        (move,) = tab.each(".arrow.played", "it.dataset.move")
        assert STEPS[move] == (next_x - x, next_y - y)
        assert tab.texts(".remark")[0] == f"Plays {move}"
        assert tab.text("[data-field=value] .readings") == f"A {round(frame.decisions[0].value, 2) + 0:g}"
        seen.add(move)
        tab.press(Keys.RIGHT)
    assert len(seen) > 2


def test_a_search_that_overrules_its_network_is_pointed_out(view):
    opening, *rest = snakes().frames
    sure = opening.decisions[0].model_copy(
        update={"chances": {"ahead": 0, "back": 0, "left": 1, "right": 0}, "played": "right"}
    )
    tab = view(snakes()._replace(frames=[opening.model_copy(update={"decisions": [sure]}), *rest]), ["net+search"] * 4)
    assert tab.texts(".remark")[0] == "Plays right: the search overruled the network's left"
    assert tab.each(".arrow", "[it.dataset.move, it.matches('.played')]") == [["left", False], ["right", True]]


def test_options_are_named_and_the_cards_keep_their_height(view):
    tab, heights = view(game_of("bomberman-options-v0")), set()
    assert tab.texts(".option")[0].startswith("Option: ")
    for _ in game_of("bomberman-options-v0").frames:
        heights.update(tab.each(".card", "it.offsetHeight"))
        tab.press(Keys.RIGHT)
    assert len(heights) == 1


def test_an_ecosystem_names_its_species_and_plots_them(view):
    replay = record(Lineup("ecosystem-v0", ["random"], num_hunters=1, num_prey=3), 0)
    tab = view(replay)
    assert tab.texts(".name") == ["hunter: random", "prey: random"]
    assert tab.each(".name", "getComputedStyle(it).color") == ["rgb(255, 96, 96)", "rgb(120, 200, 255)"]
    assert tab.texts("[data-field=level] .readings span") == ["1", "3"]
    assert len(tab.texts("[data-field=level] .line")) == 2
    tab.press(Keys.END)
    assert replay.frames[-1].state["counts"][0] == 0
    assert tab.text("#notice") == "The hunters died out"


@pytest.mark.parametrize(
    "name", ["battlesnake-v0", "bomberman-v0", "ecosystem-v0", "kuhn-v0", "oshi-zumo-v0", "loss-game-v0"]
)
def test_every_game_fits_a_desktop_and_a_phone(name, view, tmp_path):
    tab = view(game_of(name))
    tab.press(Keys.RIGHT)
    for size in (DESKTOP, PHONE, SIDEWAYS):
        tab.require_fit(size, "#play", tmp_path)


def test_a_notebook_shows_a_replay_inline(open_tab, tmp_path):  # noqa: F811
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8><p>Out[1]:{snakes()._repr_html_()}", "utf-8")
    tab = open_tab((tmp_path / "notebook.html").as_uri())
    tab.browser.switch_to.frame(0)
    tab.expect("#position", "Turn 0 of")
    tab.click("#forward")
    tab.expect("#position", "Turn 1 of")
    assert len(repr(snakes())) < 200
