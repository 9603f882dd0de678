import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playing import SHORT, untrained

import multiagent_envs as mae
from multiagent_envs.arena.battlesnake.logs import lines_of
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.arena.recording import record
from multiagent_envs.arena.replay_format import save_lines
from multiagent_envs.arena.standings import save_results
from multiagent_envs.cli import main


@pytest.mark.parametrize("name", mae.names())
def test_a_replay_of_any_game_shows_what_the_batch_showed(name, tmp_path):
    options = SHORT.get(name, {"max_steps": 30} if "bomberman" in name else {})
    lineup = Lineup(name, [untrained(name, **options)], **options)
    record(lineup, 3).save(tmp_path / "game.jsonl")
    replay, match = mae.load_replay(tmp_path / "game.jsonl"), Match(lineup, range(1), 3)
    shown = [match.batch.render("ansi", names=lineup.names) for _ in match.play() if match.batch.took_time]
    assert [replay.draw(index, "ansi") for index in range(len(replay.frames))] == shown
    assert (replay.draw(-1, "rgb_array") == match.batch.render("rgb_array", names=lineup.names)).all()
    assert (replay.frames[-1].scores, replay.is_whole) == (match.batch.outcome.score[0].tolist(), True)
    assert all(frame.decisions for frame in replay.frames[:-1])
    assert all(
        sum(each.chances.values()) == pytest.approx(1, abs=1e-3) for each in replay.frames[0].decisions if each.chances
    )


@pytest.fixture(params=["ours", "official"])
def saved(request, tmp_path):
    replay = record(Lineup("battlesnake-v0", ["safe_random"], width=7, height=7, ruleset="royale", shrink_every=4), 0)
    path = tmp_path / "game.jsonl"
    replay.save(path) if request.param == "ours" else save_lines(lines_of(replay), path)
    return path, replay


def test_a_file_reads_the_same_however_it_was_saved(saved):
    path, original = saved
    text, clean = path.read_text(), mae.load_replay(path)
    assert json.dumps([frame.state["snakes"] for frame in clean.frames]) == json.dumps(
        [frame.state["snakes"] for frame in original.frames]
    )
    assert clean.frames[-1].scores == original.frames[-1].scores
    for data in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        *(text.replace("\n", end).encode() for end in ("\r\n", "\r", "\n \n\n")),
        text.strip().encode(),
    ):
        path.write_bytes(data)
        assert mae.load_replay(path) == clean


def test_a_cut_off_file_plays_as_far_as_it_goes_and_says_so(saved, caplog):
    path, _ = saved
    whole, lines = mae.load_replay(path), path.read_text().splitlines(keepends=True)
    for text in ("".join(lines[:4]), "".join(lines[:5])[:-30]):
        path.write_text(text)
        assert mae.load_replay(path) == whole._replace(frames=whole.frames[:3], is_whole=False)
    assert "cut off; it plays as far as frame 2" in caplog.text
    for text, message in (
        (lines[0], "before its first frame"),
        ("".join([*lines[:2], "{oops\n", *lines[2:]]), "line 3 is not"),
        ("{}", "neither a replay"),
    ):
        path.write_text(text)
        with pytest.raises(mae.InputError, match=message):
            mae.load_replay(path)


def test_a_damaged_frame_is_an_error_and_not_a_huge_picture(saved):
    path, _ = saved
    path.write_text(path.read_text().replace('"width":7', '"width":70000'))
    with pytest.raises(mae.InputError, match="width is 70000"):
        mae.load_replay(path).draw(0, "rgb_array")


def test_a_replay_of_format_version_1_opens():
    replay = mae.load_replay(Path(__file__).parents[1] / "data/replay-v1.jsonl")
    assert (replay.header.format_version, replay.is_whole, replay.draw(-1, "ansi").count("\n")) == (1, True, 9)


def run(*arguments):
    with pytest.raises(SystemExit, match=r"^0$"):
        main([*map(str, arguments)])


def test_the_commands_write_every_form(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("evaluate", "--player", "random", "--games", 1, "--render", "game.jsonl")
    run("replay", "game.jsonl", "--battlesnake-log", "official.log")
    run("replay", "official.log", "--render", "game.gif")
    run("replay", "game.jsonl")
    run("replay", "game.jsonl")
    first, *turns, result = map(json.loads, Path("official.log").read_text().splitlines())
    assert (first["ruleset"]["name"], set(result), turns[0]["you"]["length"]) == (
        "standard",
        {"winnerId", "winnerName", "isDraw"},
        3,
    )
    assert Image.open("game.gif").n_frames == len(turns)
    assert Path("game.html").read_text() == Path("game-2.html").read_text()


def named(name, bot):
    def seat_at(batch, seed):
        return mae.make_player(bot, batch, seed)

    seat_at.__name__ = name
    return seat_at


@pytest.mark.parametrize("snakes", [2, 4, 6])
def test_a_tournament_ranks_players_by_strength_and_keeps_names_as_text(snakes, tmp_path):
    players = [named("=1+1", "random"), "territory", named("<script>$x^$", "safe_random"), named("twin", "safe_random")]
    results = mae.tournament("battlesnake-v0", players, 240, num_snakes=snakes, max_turns=150)
    best, second, third, worst = results.players
    assert (best.name, worst.name, {each.games for each in results.players}) == ("territory", "=1+1", {60 * snakes})
    assert best.interval[0] > second.interval[1] > third.interval[1] - 1 > second.interval[0] - 1
    assert third.interval[0] > worst.interval[1]
    shares = np.array(results.head_to_head, float)
    np.testing.assert_allclose(shares + shares.T, np.where(np.eye(4), np.nan, 1))
    save_results(results, tmp_path)
    with (tmp_path / "ratings.csv").open() as file:
        cells = list(csv.reader(file))
    assert cells[-1][0] == "'=1+1"
    assert not any(cell.startswith(("=", "+", "@")) for row in cells for cell in row)
    assert Image.open(tmp_path / "head_to_head.png").width > 400


@pytest.mark.parametrize(
    ("name", "players", "message"),
    [
        ("battlesnake-v0", ["random"], "2 to 200"),
        ("battlesnake-v0", ["random"] * 2, "given twice"),
        ("hunter-prey-v0", ["random", "scripted"], "do not compete"),
    ],
)
def test_a_tournament_that_cannot_be_is_refused(name, players, message):
    with pytest.raises(mae.InputError, match=message):
        mae.tournament(name, players)
