import json
import os
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.exploitability import exploitability as their_exploitability
from open_spiel.python.policy import TabularPolicy
from safetensors.numpy import load_file

import multiagent_envs as mae
from multiagent_envs.cli import main
from multiagent_envs.players.policy_format import read_player
from restricted import solve
from restricted.exact import CFRPlus, count_nodes, exploitability, value_of
from restricted.tree import build_tree

GAMES = {"kuhn": "kuhn-v0", "leduc": "leduc-v0", "oshi_zumo(coins=4,size=1,horizon=6)": "oshi-zumo-v0"}


def tree_of(name, **options):
    return build_tree(mae.make_batch(name, 1, **options))


@pytest.mark.parametrize("key", GAMES)
def test_known_answers(key, reference):
    known = json.loads(Path(os.environ["MULTIAGENT_ENVS_REFERENCE"], "zero_sum_values.json").read_text())[key]
    tree = tree_of(GAMES[key])
    assert (len(tree.leaves.worth), [len(side.obs) for side in tree.sides]) == (
        known["terminal_histories"],
        known["information_states"],
    )
    assert exploitability(tree, tree.uniform()) == pytest.approx(known["uniform_exploitability"], abs=1e-9)
    assert value_of(tree, tree.uniform()) == pytest.approx(known["uniform_value_player0"], abs=1e-9)
    cfr = CFRPlus(tree)
    for iterations, theirs in known["cfr_plus_exploitability"].items():
        cfr.iterate(int(iterations) - cfr.iterations)
        assert exploitability(tree, cfr.strategy) <= 2 * theirs
    assert value_of(tree, cfr.strategy) == pytest.approx(known["value_player0_after_1000"], abs=1e-4)


def kuhn_name(state):
    cards, moves = state.history()[:2], state.history()[2:]
    return f"{'JQK'[cards[state.current_player()]]} {''.join('pb'[move] for move in moves)}".strip()


def leduc_name(state):
    cards, name = ("Js", "Jh", "Qs", "Qh", "Ks", "Kh"), ""
    for turn in state.full_history()[2:]:
        name += f" {cards[turn.action]} " if turn.player < 0 else "fcr"[turn.action]
    return f"{cards[state.history()[state.current_player()]]} {name}".strip()


@pytest.mark.parametrize(("method", "iterations"), [("cfr+", 40), ("psro", 5), ("xdo", 4)])
@pytest.mark.parametrize(
    ("name", "theirs", "name_of"), [("kuhn-v0", "kuhn_poker", kuhn_name), ("leduc-v0", "leduc_poker", leduc_name)]
)
def test_openspiel_agrees_on_an_exported_strategy(name, theirs, name_of, method, iterations, tmp_path):
    solution = solve(name, method, tmp_path, iterations=iterations)
    chances = json.loads((tmp_path / "strategy.json").read_text())["strategy"]
    game = pyspiel.load_game(theirs)
    policy = TabularPolicy(game)
    policy.action_probability_array[:] = [chances[name_of(state)] for state in policy.states]
    assert their_exploitability(game, policy) == pytest.approx(solution.exploitability, abs=1e-9)


@pytest.mark.parametrize("clones", [1, 20])
def test_xdo_solves_leduc_and_clones_cost_it_few_visits(clones):
    xdo, cfr = (solve("leduc-v0", method, target=0.01, clones=clones).history[-1] for method in ("xdo", "cfr+"))
    assert max(xdo.exploitability, cfr.exploitability) < 0.01
    assert xdo.iterations < 40
    assert (xdo.node_visits < cfr.node_visits) == (clones == 20)


def test_clones_are_counted_as_if_unmerged():
    def nodes(stakes_equal, raises, moves, round_):
        """Below a decision, with two clones of each action."""
        after_call = nodes(True, 0, 1, round_) if not moves else 1 if round_ else 1 + 4 * nodes(True, 0, 0, 1)
        return 1 + 2 * ((not stakes_equal) + after_call + (raises < 2 and nodes(False, raises + 1, moves + 1, round_)))

    tree = tree_of("leduc-v0", clones=2)
    assert count_nodes(tree, [2 * side.legal for side in tree.sides]) == 1 + 6 + 30 * nodes(True, 0, 0, 0)


@pytest.mark.parametrize("method", ["cfr+", "psro", "xdo"])
def test_kuhn_is_solved_and_the_saved_strategy_earns_its_value(method, tmp_path):
    solution = solve("kuhn-v0", method, tmp_path, target=1e-3)
    assert solution.history[-1].value == pytest.approx(-1 / 18, abs=2e-3)
    tree = tree_of("kuhn-v0")
    ours, uniform = tree.strategy(mae.load_player(tmp_path)), tree.uniform()
    expected = (value_of(tree, [ours[0], uniform[1]]) - value_of(tree, [uniform[0], ours[1]])) / 2
    assert mae.evaluate("kuhn-v0", [str(tmp_path), "random"], 100_000).players[0].mean_score == pytest.approx(
        expected, abs=0.015
    )


@pytest.mark.parametrize("method", ["cfr+", "psro", "xdo"])
def test_a_resumed_run_is_the_same_as_an_unbroken_one(method, tmp_path):
    solve("leduc-v0", method, tmp_path, iterations=3, clones=2)
    resumed = solve("leduc-v0", method, tmp_path, resume=True, iterations=7)
    whole = solve("leduc-v0", method, iterations=7, clones=2)
    np.testing.assert_allclose([row[:4] for row in resumed.history], [row[:4] for row in whole.history], atol=1e-12)
    for other, message in (({"method": "nxdo"}, f"method={method}"), ({"method": method, "clones": 3}, "clones=2")):
        with pytest.raises(mae.InputError, match=message.replace("+", ".")):
            solve("leduc-v0", out=tmp_path, resume=True, **other)
    with pytest.raises(mae.InputError, match="never overwrites"):
        solve("leduc-v0", method, tmp_path)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("oshi-zumo-v0", {"preset": "medium"}, "would not fit in 4 GiB"),
        ("loss-game-v0", {"method": "xdo"}, "use nxdo"),
        ("loss-game-v0", {"method": "nxdo", "meta": "cfr+"}, "use nfsp"),
        ("battlesnake-v0", {}, "needs the whole tree"),
        ("battlesnake-v0", {"method": "psro", "num_snakes": 3}, "cannot be solved with 3 seats"),
        ("hunter-prey-v0", {"method": "nxdo"}, "its agents come and go"),
        ("kuhn-v0", {"method": "nxdo", "nfsp_steps": 5000}, "nfsp_steps would have no effect"),
        ("kuhn-v0", {"method": "nxdo", "meta": "nfsp", "scattered": 3}, "scattered would have no effect"),
        ("kuhn-v0", {"method": "nxdo", "payoff_games": 30}, "payoff_games would have no effect"),
        ("kuhn-v0", {"method": "psro", "meta": "nfsp"}, "unknown option 'meta'"),
        ("kuhn-v0", {"method": "psro", "members": [lambda rows: [0] * len(rows)]}, "holds no code"),
        ("kuhn-v0", {"method": "psro", "members": ["os:getcwd"]}, "a module of your own"),
        ("kuhn-v0", {"method": "psro", "members": ["textwrap:dedent"]}, "a module of your own"),
        ("kuhn-v0", {"method": "psro", "members": ["elsewhere:bet"]}, "--import elsewhere"),
        ("kuhn-v0", {"method": "nxdo", "members": ["random"]}, "go by the observation alone"),
        ("kuhn-v0", {"method": "cfr"}, "did you mean 'cfr\\+'"),
        ("kuhn-v0", {"iterations": 0}, "iterations is 0"),
        ("kuhn-v0", {"resume": True}, "has no state.safetensors"),
    ],
)
def test_bad_requests_are_refused_and_leave_nothing(name, arguments, message, tmp_path):
    with pytest.raises(mae.InputError, match=message):
        solve(name, out=tmp_path / "run", **arguments)
    assert not list(tmp_path.iterdir())


def test_the_command_prints_json_and_fills_a_folder(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(["solve", "kuhn-v0", "--method", "CFR+", "--iterations", "100", "--json"])
    summary = json.loads(capsys.readouterr().out)
    assert (summary["iterations"], summary["exploitability"], summary["value"]) == (
        100,
        pytest.approx(0.0012, abs=1e-4),
        pytest.approx(-1 / 18, abs=1e-3),
    )
    assert {path.stem for path in Path(summary["folder"]).iterdir()} == {
        "state",
        "strategy",
        "progress",
        "exploitability",
    }


@pytest.mark.usefixtures("ray_started")
@pytest.mark.parametrize(("name", "meta"), [("kuhn-v0", "cfr+"), ("kuhn-v0", "nfsp"), ("loss-game-v0", "nfsp")])
def test_nxdo_improves_resumes_and_saves_a_player_of_the_base_game(name, meta, tmp_path):
    nfsp = {"nfsp_steps": 150_000} if meta == "nfsp" else {}
    solve(name, "nxdo", tmp_path, iterations=1, meta=meta, response_steps=100_000, hidden=[32], **nfsp)
    solution = solve(name, "nxdo", tmp_path, resume=True, iterations=4)
    scores = [
        mae.evaluate(name, [player, "random"], 500).players[0].mean_score for player in (str(tmp_path), solution.player)
    ]
    assert scores[0] == scores[1] > 0
    first = read_player(load_file(tmp_path / "state.safetensors")["member.0"].tobytes())
    if name == "loss-game-v0":
        # Responses this brief gain about nothing against a solution, so those gains show no trend. They do learn.
        assert mae.evaluate(name, [first, "random"], 2000).players[0].mean_score > 2
    else:
        assert solution.exploitability < 0.6 * solution.history[0].exploitability
        # CFR+ improves on untrained members too. The first member responds to `random`, and can earn 11/24.
        assert mae.evaluate(name, [first, "random"], 100_000).players[0].mean_score > 0.42
