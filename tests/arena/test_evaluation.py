import numpy as np
import pytest
from PIL import Image

import multiagent_envs as mae
from multiagent_envs.arena import export
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.arena.recording import record


def test_seats_rotate_and_the_last_player_fills_the_rest():
    seats = []

    class Spy:
        def __init__(self, batch, seed):
            pass

        def act(self, rows):
            seats.extend(rows.seat[rows.first].tolist())
            return np.zeros(len(rows), int)

    report = mae.evaluate("battlesnake-v0", ["random", Spy, "safe_random"], 8)
    assert seats == [1, 2, 3, 0] * 2
    assert [player.name for player in report.players] == ["random", "Spy", "safe_random", "safe_random"]


def test_the_counts_add_up_over_several_batches():
    report = mae.evaluate("battlesnake-v0", ["safe_random"], 2500, seed=1)
    assert sum(player.wins for player in report.players) + report.draws == 2500
    for player in report.players:
        assert player.wins + sum(player.causes_of_death.values()) == 2500
        assert player.interval[0] < player.win_rate < player.interval[1]
        assert player.interval[1] - player.interval[0] == pytest.approx(2 * 1.96 * (0.24 * 0.76 / 2500) ** 0.5, rel=0.1)
    assert report == mae.evaluate("battlesnake-v0", ["safe_random"], 2500, seed=1)
    assert report.players != mae.evaluate("battlesnake-v0", ["safe_random"], 2500, seed=2).players


def test_survivors_of_a_time_limit_draw_and_a_lone_snake_has_no_win_rate():
    assert mae.evaluate("battlesnake-v0", ["territory"], 10, max_turns=3).draws == 10
    (alone,) = mae.evaluate("battlesnake-v0", ["territory"], 5, ruleset="solo", max_turns=150).players
    assert (alone.win_rate, alone.mean_score) == (None, 150)


def test_the_gif_shows_the_first_game_of_the_evaluation(tmp_path):
    lineup = Lineup("battlesnake-v0", ["safe_random", "random"])
    match = Match(lineup, range(20), seed=3)
    for _ in match.play():
        pass
    export.show(record(lineup, 3), str(tmp_path / "game.gif"), None)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == match.batch.state(0)["turn"] + 1
        gif.seek(gif.n_frames - 1)
        assert np.abs(np.asarray(gif.convert("RGB"), int) - match.batch.render("rgb_array", 0, lineup.names)).mean() < 3


def test_a_name_cannot_steer_the_terminal():
    batch = mae.make_batch("battlesnake-v0", 1, num_snakes=1)
    batch.reset()
    assert "?[2J[red]x?:" in batch.render(names=["\x1b[2J[red]x\n"])
