"""Teams in matches, in Bomberman, and in a user's game."""

import json

import numpy as np
import pytest
from gymnasium import spaces

import multiagent_envs as mae
from games.bomberman import Game
from games.errors import InputError
from multiagent_envs.arena.match import Lineup, Match
from multiagent_envs.arena.tournament import tournament
from multiagent_envs.cli import main
from multiagent_envs.wrappers.wrapper import Wrapper

PAIRS = [[0, 3], [1, 2]]
SMALL = {"width": 7, "height": 7, "teams": PAIRS}


class Bids(mae.Batch):
    """Three seats each name a number once, and score it. The first and the last are a team."""

    options_type, teams = mae.EnvOptions, ([1], [2, 0])
    role = mae.Role("player", spaces.Box(0, 1, (1,)), spaces.Discrete(9), 3, 3)

    def __init__(self, options, settings):
        super().__init__(options, settings, [self.role], 3)

    def _reset(self, streams):
        table = np.zeros(3 * self.num_games, self.role.row_type)
        table["slot"], table["first"] = range(len(table)), True
        table["game"], table["seat"], table["agent"] = *np.divmod(table["slot"], 3), table["slot"] % 3
        self.rows = mae.Rows(self.role, table, np.zeros((len(table), 1), np.float32), np.ones((len(table), 9), bool))
        return {"player": mae.Step(self.rows, self.rows[:0])}

    def _step(self, actions):
        self._finished[:], self._scores[:] = True, actions["player"].reshape(-1, 3)
        return {"player": mae.Step(self.rows[:0], self.rows)}


def bidding(*by_seat):
    return lambda batch, seed: type("Bidder", (), {"act": lambda self, rows: np.array(by_seat)[rows.seat]})()


def test_a_users_game_declares_teams_that_share_the_mean_score():
    mae.register("bids-v0", Bids)
    batch = Wrapper(inner := mae.make_batch("bids-v0", 1), [inner.role])
    batch.reset(), batch.step({"player": [8, 3, 0]})
    assert (batch.outcome.score.tolist(), batch.outcome.rank.tolist()) == ([[4, 3, 4]], [[1, 2, 1]])
    report = mae.evaluate("bids-v0", [bidding(8, 5, 0), bidding(2, 3, 2)], games=10)
    assert [(each.wins, each.mean_score, each.mean_rank) for each in report.players] == [(10, 4.5, 1), (0, 2.5, 2)]
    assert [each.agents for each in report.players] == [{"player": 15}] * 2
    with pytest.raises(InputError, match="each of the seats 0 to 2 once"):
        type("Wrong", (Bids,), {"teams": [[0], [1]]})(batch.options, batch.settings)


def test_team_mates_rotate_together():
    lineup = Lineup("battlesnake-v0", ["safe_random", "random"], **SMALL)
    assert lineup.names == ["safe_random", "random", "random", "safe_random"]
    assert Match(lineup, range(2), 0).place_of_seat.tolist() == [[0, 1, 1, 0], [1, 0, 0, 1]]
    with pytest.raises(InputError, match="got 4 players for 2 teams; give one player for each team"):
        Lineup("battlesnake-v0", ["random"] * 4, **SMALL)


def test_a_team_wins_as_one():
    report = mae.evaluate("battlesnake-v0", ["safe_random", "random"], games=100, **SMALL)
    better, worse = report.players
    assert better.wins > 90
    assert better.wins + worse.wins + report.draws == 100
    assert better.agents == worse.agents == {"snake": 200}
    best, worst = tournament("battlesnake-v0", ["random", "safe_random"], 40, **SMALL).players
    assert (best.name, best.games, worst.games) == ("safe_random", 40, 40)
    assert best.wins > 35


@pytest.mark.parametrize(("env", "options"), [("battlesnake-v0", SMALL), ("bomberman-v0", {"size": 7, "teams": PAIRS})])
def test_games_with_teams_keep_the_contract(env, options):
    mae.check_env(env, **options)


def test_bombing_a_team_mate_scores_nothing_and_the_round_ends_with_one_team():
    field = ["#######", "#.....#", "#.#.#.#", "#.....#", "#.#.#.#", "#.....#", "#######"]
    start = {"field": field, "agents": [{"xy": xy} for xy in ([3, 1], [4, 1], [1, 1], [5, 5])]}
    game = Game.from_state(start, teams=[[0, 2, 3], [1]])
    for action in ("BOMB", "DOWN", "DOWN", "LEFT", "WAIT"):
        events = game.step([action, None, None, None])
    assert events[0] == ["BOMB_EXPLODED", "KILLED_OPPONENT", "OPPONENT_ELIMINATED", "WAITED"]
    assert [agent["score"] for agent in game.state()["agents"]] == [5, 0, 0, 0]
    assert game._games["cause"].tolist() == [[0, 2, 3, 0]]
    for _ in range(4):
        game.step([None] * 4)
    assert game.over


def test_bomberman_team_mates_pool_their_points_and_see_each_other_dimmer():
    batch = mae.make_batch("bomberman-v0", 16, 0, size=7, scenario="coin-heaven", teams=PAIRS, autoreset=False)
    rows, player, returns = batch.reset()["agent"].decisions, mae.make_player("random", batch, 0), np.zeros((16, 4))
    for seat, others in enumerate(rows.obs["board"][:4, -1]):
        shades = [others[y - 1, x - 1] for x, y in (agent["xy"] for agent in batch.state()["agents"])]
        assert shades == [0 if other == seat else 63 if other + seat == 3 else 255 for other in range(4)]
    while len(rows):
        step = batch.step({"agent": player.act(rows)})["agent"]
        for each in step:
            np.add.at(returns, (each.game, each.seat), each.reward)
        rows = step.decisions
    pooled = batch.games["score"] + batch.games["score"][:, ::-1]
    assert (batch.outcome.score == pooled).all()
    assert (returns == pooled - pooled[:, [1, 0, 3, 2]]).all()
    assert returns.any()
    assert step.endings.obs["status"][:, 2] == pytest.approx(pooled[step.endings.game, step.endings.seat] / 10)


def test_the_command_takes_a_player_for_each_team(capsys):
    players = ["--player", "safe_random", "--player", "random"]
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", *players, "--games", "20", "--json", "--set", f"teams={PAIRS}"])
    report = json.loads(capsys.readouterr().out)
    assert (report["options"]["teams"], [each["name"] for each in report["players"]]) == (
        PAIRS,
        ["safe_random", "random"],
    )
    assert report["draws"] < 5
