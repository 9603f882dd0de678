"""The viewer and the playing page, in a real Chromium. Screenshots are left in each test's temporary folder."""

import os
import shutil

import pytest
from playing import untrained
from playwright.sync_api import expect, sync_playwright
from servers import command

from multiagent_envs.arena import export
from multiagent_envs.arena.match import Lineup
from multiagent_envs.arena.recording import record

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("MULTIAGENT_ENVS_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("there is no chromium on PATH, and MULTIAGENT_ENVS_CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1180, "height": 760}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_default_timeout(30_000)
    expect.set_options(timeout=30_000)
    yield page
    page.close()
    assert errors == []


def test_the_viewer_plays_pauses_steps_and_scrubs(page, tmp_path):
    replay = record(Lineup("battlesnake-v0", [untrained(observation="outlook"), "territory", "safe_random"]), 1)
    names = ["</script><script>window.ran = 1</script>", "<img src=x onerror='window.ran = 1'>", "=1+1", "<!--"]
    last = len(replay.frames) - 1
    export.show(
        replay._replace(header=replay.header.model_copy(update={"players": names})), str(tmp_path / "game.html"), None
    )
    page.goto((tmp_path / "game.html").as_uri())
    position, opening = page.locator("#position"), page.get_attribute("#picture", "src")
    assert (page.locator(".name").all_text_contents(), page.evaluate("window.ran")) == (names, None)
    expect(page.locator(".seat").first).to_contain_text(f"value {replay.frames[0].decisions[0].value:.2f}")
    assert page.locator(".chance span:first-child").all_text_contents() == ["ahead", "back", "left", "right"]
    page.click("#forward")
    page.keyboard.press("ArrowRight")
    page.click("#back")
    expect(position).to_have_text(f"1 / {last}")
    assert page.get_attribute("#picture", "src") != opening
    page.click("#play")
    expect(position).not_to_have_text(f"1 / {last}")
    page.click("#play")
    paused = position.text_content()
    page.wait_for_timeout(300)
    assert position.text_content() == paused
    page.screenshot(path=tmp_path / "viewer.png")
    page.fill("#scrub", str(last))
    assert page.locator(".cause").all_text_contents() == [cause for cause in replay.frames[-1].causes if cause]
    assert page.locator(".score").all_text_contents() == [f"{score:g}" for score in replay.frames[-1].scores]


def test_a_person_plays_with_the_keyboard(page, tmp_path):
    with command(
        "play",
        "battlesnake-v0",
        "--player",
        "human",
        "--set",
        "num_snakes=1",
        "--set",
        "map={starts: [[1, 5]]}",
        "--set",
        "max_turns=3",
    ) as (process, [url]):
        page.goto(url)
        for key in ("ArrowUp", "ArrowLeft"):
            expect(page.locator("#actions button").first).to_be_enabled()
            before = page.get_attribute("#picture", "src")
            page.keyboard.press(key)
            expect(page.locator("#picture")).not_to_have_attribute("src", before or "")
        expect(page.get_by_role("button", name="down")).to_be_enabled()
        expect(page.get_by_role("button", name="left")).to_be_disabled()
        page.screenshot(path=tmp_path / "play.png")
        page.get_by_role("button", name="down").click()
        expect(page.locator("#notice")).to_contain_text("Game over")
        assert process.stdout.readline().startswith("Game 1")
