"""PSRO and NXDO on games without a tree, against equilibria that are known."""

import numpy as np
import pytest
from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv

import multiagent_envs as mae
from multiagent_envs.core.registry import lookup
from restricted import Mixture, solve
from restricted.payoffs import SampledGame, usual_options

# The row player's payoffs. The last column is dominated. The equilibrium is (2/5, 3/5) for both, with the value 1/5.
PAYOFFS = np.array([[2, -1, 3], [-1, 1, 2]])


class Matrix(MultiAgentEnv):
    """The two seats have different actions, and nothing that they see tells them apart."""

    def __init__(self, gift=0):
        super().__init__()
        self.agents = self.possible_agents = ["row", "column"]
        self.observation_spaces, self._gift = dict.fromkeys(self.agents, spaces.Discrete(1)), gift
        self.action_spaces = {"row": spaces.Discrete(2), "column": spaces.Discrete(3)}

    def reset(self, *, seed=None, options=None):
        return dict.fromkeys(self.agents, 0), {}

    def step(self, actions):
        won = PAYOFFS[actions["row"], actions["column"]]
        rewards = {"row": won + self._gift * actions["row"], "column": -won}
        return dict.fromkeys(self.agents, 0), rewards, {"__all__": True}, {"__all__": False}, {}


mae.register_foreign("matrix-v0", Matrix)


def first(rows):
    return np.zeros(len(rows), int)


def second(rows):
    return np.ones(len(rows), int)


def faulty(rows):
    return 1 / 0


def towards_food(rows):
    """Goes straight on to food, which only a centred observation shows at this pixel, and otherwise turns if it can."""
    allowed = rows.action_mask.copy()
    allowed[:, 0] &= (rows.obs["planes"][:, 1, 1, 2] > 0) | ~allowed[:, 1:].any(axis=1)
    return allowed.argmax(axis=1)


def chances(player):
    batch = mae.make_batch("matrix-v0", 2000, 0)
    seated = mae.make_player(player, batch, 0)
    return [np.bincount(seated.act(rows), minlength=rows.role.mask_size) / 2000 for rows, _ in batch.reset().values()]


def true_exploitability(player):
    rows, columns = chances(player)
    return ((PAYOFFS @ columns).max() - (rows @ PAYOFFS).min()) / 2


@pytest.mark.usefixtures("ray_started")
def test_psro_finds_the_equilibrium_of_a_users_game_from_one_function(tmp_path):
    settings = {"members": [first], "response_steps": 4000, "payoff_games": 50, "hidden": 32}
    start = solve("matrix-v0", "psro", tmp_path, iterations=1, **settings)
    assert (start.is_exact, start.exploitability, start.history[0].value) == (False, 1.5, 2)
    solution = solve("matrix-v0", "psro", tmp_path, resume=True, iterations=4)
    assert true_exploitability(str(tmp_path)) < 0.05
    assert solution.history[-1].value == pytest.approx(0.2, abs=0.25)
    assert abs(solution.exploitability) < 2 * solution.history[-1].margin


@pytest.mark.usefixtures("ray_started")
def test_nxdo_picks_each_seats_best_member_in_a_users_game():
    def playing(row, column):
        return lambda rows: np.full(len(rows), row if rows.role.name == "row" else column)

    # The restricted game is [[3, 2], [2, -1]], in which the first row and the second column dominate.
    settings = {"members": [playing(0, 2), playing(1, 0)], "response_steps": 1000, "nfsp_steps": 30_000}
    solution = solve("matrix-v0", "nxdo", iterations=1, payoff_games=20, **settings)
    assert min(each[0] for each in chances(solution.player)) > 0.8


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize(
    ("name", "method", "values"),
    [
        ("battlesnake-v0", "psro", {"members": ["random", "territory"], "warm_start": True, "iterations": 2}),
        ("battlesnake-v0", "nxdo", {"members": ["random", towards_food], "nfsp_steps": 40_000, "iterations": 1}),
        ("bomberman-v0", "psro", {"members": ["random", "tactician"], "iterations": 1}),
    ],
)
def test_the_solution_of_a_duel_beats_the_worst_member(name, method, values, tmp_path):
    small = {"width": 7, "height": 7} if name == "battlesnake-v0" else {"size": 7, "max_steps": 60}
    solution = solve(name, method, tmp_path, response_steps=2000, payoff_games=20, **small, **values)
    assert not solution.is_exact
    mine, theirs = mae.evaluate(name, [tmp_path, "random"], 100).players
    assert mine.wins > 2 * theirs.wins


def test_a_mixture_keeps_one_member_for_a_whole_episode():
    mixture = Mixture("kuhn-v0", {}, [first, second], np.array([[0.25, 0.75], [0, 1]]))
    batch = mae.make_batch("kuhn-v0", 2000, 0)
    player, rows = mae.make_player(mixture, batch, 0), batch.reset()["player"].decisions
    openings = player.act(rows)
    assert openings.mean() == pytest.approx(0.75, abs=0.03)
    replies = player.act(batch.step({"player": openings}, autoreset=False)["player"].decisions)
    assert replies.all()
    assert not player.act(batch.step({"player": replies}, autoreset=False)["player"].decisions).any()


def test_a_duels_payoff_counts_wins():
    entry = lookup("battlesnake-v0")
    game = SampledGame(entry, usual_options(entry), "auto")
    assert set(game.payoffs(["safe_random"], [(0, 0)], 200, 0).ravel()) == {-1, 0, 1}


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"weights": "[[0.5, 0.6], [1, 0]]"}, "add up to 1"),
        ({"weights": "[[1], [1]]"}, "2 weights"),
        ({"weights": "[[2, -1], [1, 0]]"}, "weights.0.0"),
        ({"name.1": b"other.safetensors"}, "neither a bot nor inside the file"),
    ],
)
def test_a_bad_mixture_file_is_refused(changes, fault, tmp_path):
    contents = Mixture("kuhn-v0", {}, [first, "random"], np.eye(2)).file_contents()
    for name, value in changes.items():
        if isinstance(value, bytes):
            contents.arrays[name] = np.frombuffer(value, np.uint8)
        else:
            contents.description[name] = value
    contents.save(tmp_path / "strategy.safetensors")
    with pytest.raises(mae.InputError, match=fault):
        mae.load_player(tmp_path)


def test_a_faulty_member_is_named():
    with pytest.raises(mae.InputError, match=r"member 0 .*ZeroDivisionError.*\(in test_sampled_solvers:faulty\)"):
        mae.evaluate("kuhn-v0", [Mixture("kuhn-v0", {}, [faulty], np.ones((2, 1)))], 2)


def test_a_game_that_is_not_zero_sum_is_refused():
    with pytest.raises(mae.InputError, match=r"not zero-sum.*payoff=win"):
        solve("matrix-v0", "psro", config={"gift": 1})
