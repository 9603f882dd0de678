"""BombeRLe's agent folders, in both directions."""

import json
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from playing import untrained
from rounds import opening, played

import multiagent_envs as mae
from games.bomberman.bomberle import game_state_of, record_of
from games.bomberman.state import ACTIONS
from multiagent_envs.arena.bomberle.export import export_agent
from multiagent_envs.cli import main
from multiagent_envs.learning.policy_file import save_policy

SHORT = {"size": 7, "max_steps": 6}


def agent_folder(parent, act, setup="pass", head=""):
    folder = parent / "my-agent"
    folder.mkdir()
    body = textwrap.indent(textwrap.dedent(act), "    ")
    (folder / "callbacks.py").write_text(
        f"import os, time\n{head}\ndef setup(self):\n    {setup}\ndef act(self, state):\n{body}"
    )
    return folder


def test_game_state_has_bomberles_layout():
    game, _ = played(opening("A.*.B", ".#.#.", ".o..C"), "Bddr.", "...B.", "l....")
    state = game_state_of(game._games[0], 2, 7)
    field, fire = state.pop("field"), state.pop("explosion_map")
    assert state == {
        "round": 7,
        "step": 6,
        "self": ("agent_2", 0, True, (4, 3)),
        "others": [("agent_0", 1, False, (2, 3)), ("agent_1", 0, False, (5, 1))],
        "bombs": [((5, 1), 2)],
        "coins": [(3, 1)],
        "user_input": None,
    }
    assert (field[2, 2], field[0, 3], field[3, 1]) == (-1, -1, 0)
    assert np.argwhere(fire).tolist() == [[1, 1], [1, 2], [1, 3], [1, 4], [2, 1], [3, 1], [4, 1]]


def test_an_agent_is_run_as_bomberle_runs_it(tmp_path, capfd):
    head = "import settings as s, events as e\nfrom .helper import MOVE\nprint('hello')"
    act = """
        self.logger.info("acting")
        assert not self.train and s.COLS == len(state["field"]) and e.WAITED == "WAITED"
        with open("seen.txt", "a") as file:
            print(self.name, state["round"], state["step"], file=file)
        return MOVE
    """
    folder = agent_folder(tmp_path, act, "self.name = id(self)", head)
    (folder / "helper.py").write_text("MOVE = 'BOMB'")
    first, second, *_ = mae.evaluate("bomberman-v0", [str(folder), str(folder), "peaceful"], 3, **SHORT).players
    assert [(each.causes_of_death, each.faults) for each in (first, second)] == [({"killed-self": 3}, {})] * 2
    lines = [line.split() for line in (folder / "seen.txt").read_text().splitlines()]
    assert len({name for name, *_ in lines}) == 2
    assert [line[1:] for line in lines[::2]] == [
        [str(round_), str(step)] for round_ in (1, 2, 3) for step in range(1, 6)
    ]
    assert capfd.readouterr().out == ""
    assert sorted(path.name for path in folder.iterdir()) == ["callbacks.py", "helper.py", "seen.txt"]


@pytest.mark.parametrize("name", ["bomberman-v0", "bomberman-options-v0"])
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("raise KeyError('oops')", "raised"),
        ("raise SystemExit", "raised"),
        ("os._exit(3)", "raised"),
        ("time.sleep(0.6)", "too slow"),
        ("time.sleep(600)", "too slow"),
        ("return 'JUMP'", "bad action"),
        ("return ['UP']", "bad action"),
        ("return None", "bad action"),
    ],
)
def test_a_faulty_step_is_a_wait_and_is_reported(tmp_path, caplog, name, fault, kind):
    folder = agent_folder(
        tmp_path, f"if state['step'] == 2:\n    {fault}\nreturn 'BOMB' if state['step'] > 1 else 'WAIT'"
    )
    standing = mae.evaluate(name, [str(folder), "peaceful"], 1, **{**SHORT, "max_steps": 7}).players[0]
    # Its bomb of step 3 goes off on the last step.
    assert (standing.faults, standing.causes_of_death) == ({kind: 1}, {"killed-self": 1})
    assert kind in caplog.text
    assert not mae.evaluate(name, [str(folder), "peaceful"], 1, **SHORT).players[0].causes_of_death


def test_an_agent_that_always_crashes_sits_the_round_out(tmp_path):
    report = mae.evaluate("bomberman-v0", [str(agent_folder(tmp_path, "os._exit(1)")), "peaceful"], 1, **SHORT)
    assert report.players[0].faults == {"raised": 4, "benched": 2}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"head": "import no_such_module"}, "no_such_module"),
        ({"setup": "open('model.pt')"}, r"model.pt.*callbacks.py:4"),
    ],
)
def test_an_agent_that_cannot_start_is_refused(tmp_path, parts, message):
    with pytest.raises(mae.InputError, match=message):
        mae.evaluate("bomberman-v0", [str(agent_folder(tmp_path, "return 'UP'", **parts))], 1)


def exported(tmp_path, name, **options):
    policy = untrained(name, **options)
    save_policy(policy, tmp_path / "policy.safetensors")
    return policy, export_agent(tmp_path, tmp_path / "agent_code" / "trained")


@pytest.mark.parametrize("name", ["bomberman-v0", "bomberman-options-v0"])
@pytest.mark.parametrize("options", [{}, {"window": 5, "mask": "escapable"}])
def test_an_exported_agent_picks_what_the_player_picks(tmp_path, name, options):
    """Bots mostly play in its place, so that there are coins, crates and kills for its options to end on."""
    rules = {"size": 9, "scenario": "loot-crate"}
    policy, folder = exported(tmp_path, name, **rules, **options)
    callbacks = runpy.run_path(str(folder / "callbacks.py"))
    batch = mae.make_batch("bomberman-v0", 2, 0, **rules)
    agents, rounds, picked = [SimpleNamespace() for _ in range(8)], [0] * 8, set()
    for agent in agents:
        callbacks["setup"](agent)
    player = mae.make_player(policy, batch)
    bot = mae.make_player("coin_collector", batch, 0)
    rng = np.random.default_rng(0)
    rows = batch.reset()["agent"].decisions
    for _ in range(450):
        ours = player.act(rows)
        for (game, seat, slot, first), action in zip(
            rows.table[["game", "seat", "slot", "first"]].tolist(), ours, strict=True
        ):
            rounds[slot] += first
            assert (
                callbacks["act"](agents[slot], game_state_of(batch.games[game], seat, rounds[slot])) == ACTIONS[action]
            )
        picked.update(ours)
        rows = batch.step({"agent": np.where(rng.random(len(rows)) < 0.1, ours, bot.act(rows))})["agent"].decisions
    assert len(picked) > 3
    assert min(rounds) > 1


def test_an_exported_agent_plays_in_a_match_on_the_simulator_side_alone(tmp_path, capsys):
    save_policy(untrained("bomberman-options-v0", window=5), tmp_path / "policy.safetensors")
    with pytest.raises(SystemExit, match="0"):
        main(["export", str(tmp_path), str(tmp_path / "agent")])
    reports = [
        mae.evaluate("bomberman-v0", [str(player), "peaceful"], 1).players for player in (tmp_path, tmp_path / "agent")
    ]
    assert [[(each.mean_score, each.causes_of_death, each.faults) for each in report] for report in reports[1:]] == [
        [(each.mean_score, each.causes_of_death, {}) for each in reports[0]]
    ]
    program = "import sys, callbacks; callbacks.setup(callbacks); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path / "agent", capture_output=True, text=True, check=True
    ).stdout
    assert not {"ray", "torch", "gymnasium", "multiagent_envs"} & set(modules.split())
    assert json.loads((tmp_path / "agent" / "agent.json").read_text())["format_version"] == 1


def test_export_never_overwrites_and_takes_only_bomberman(tmp_path):
    _, folder = exported(tmp_path, "bomberman-v0", size=7)
    with pytest.raises(mae.InputError, match="never overwrites"):
        export_agent(tmp_path, folder)
    with pytest.raises(mae.InputError, match="plays battlesnake-v0"):
        export_agent(Path(__file__).parents[2] / "data/policy-v1.safetensors", tmp_path / "snake")


@pytest.mark.parametrize(
    "change",
    [{"coins": [(1, 99)]}, {"bombs": [((1, 1), 9)]}, {"others": [("a", 0, True, (0, 0))]}, {"field": np.zeros((7, 7))}],
)
def test_a_game_state_that_no_round_has_never_reaches_a_kernel(change):
    with pytest.raises(mae.InputError):
        record_of(game_state_of(played(opening("A"), "")[0]._games[0], 0, 1) | change)
