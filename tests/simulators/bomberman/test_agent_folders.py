"""BombeRLe's agent folders, in both directions."""

import json
import pickle
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from playing import untrained
from rounds import bot_play, opening, played

import multiagent_envs as mae
from games.bomberman.bomberle import game_state_of, record_of
from games.bomberman.state import ACTIONS
from multiagent_envs.arena.bomberle import process
from multiagent_envs.arena.bomberle.export import export_agent
from multiagent_envs.cli import main
from multiagent_envs.learning.policy_file import save_policy

DATA = Path(__file__).parents[2] / "data"
SHORT = {"size": 7, "max_steps": 6}


def agent_folder(parent, act, setup="pass", head=""):
    folder = parent / "my-agent"
    folder.mkdir(parents=True)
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
    assert sorted(path.name for path in folder.iterdir()) == ["callbacks.py", "helper.py", "logs", "seen.txt"]


def test_an_agent_finds_bomberles_modules_and_folders(tmp_path):
    head = textwrap.dedent("""
        from agents import Agent
        from environment import BombeRLeWorld
        from fallbacks import pygame, tqdm
        from items import Bomb, Coin, Explosion
        from settings import AGENT_COLORS, BOMB_POWER, LOG_AGENT_CODE
        from . import WAITING
        MOVE = open("agent_code/my-agent/move.txt").read()
        open("logs/imported.log", "w").close()
    """)
    act = """
        blast = Bomb((1, 3), None, 3, BOMB_POWER, None).get_blast_coords(state["field"])
        assert blast == [(1, 3), (2, 3), (3, 3), (4, 3), (1, 4), (1, 5), (1, 2), (1, 1)]
        return MOVE if state["self"][2] else WAITING
    """
    folder = agent_folder(tmp_path, act, "open('logs/own.log', 'w').close()", head)
    (folder / "move.txt").write_text("BOMB")
    (folder / "__init__.py").write_text("WAITING = 'WAIT'")
    standing = mae.evaluate("bomberman-v0", [str(folder), "peaceful"], 1, **SHORT).players[0]
    assert (standing.faults, standing.causes_of_death) == ({}, {"killed-self": 1})
    assert (folder / "logs/own.log").exists()
    assert list(tmp_path.iterdir()) == [folder]


def test_an_agent_in_a_checkout_gets_its_modules_with_the_rules_of_the_match(tmp_path):
    head = "import items, settings\nassert (items.POWER, settings.COLS) == (9, 7) and os.path.exists('environment.py')"
    folder = agent_folder(tmp_path / "agent_code", "return 'WAIT'", head=head)
    (tmp_path / "environment.py").touch()
    (tmp_path / "settings.py").write_text("COLS, OWN = 17, 9")
    (tmp_path / "items.py").write_text("from settings import OWN as POWER")
    assert not mae.evaluate("bomberman-v0", [str(folder), "peaceful"], 1, **SHORT).players[0].faults


def asked_steps(tmp_path, name, faults, rounds=1):
    """Plays an agent that runs `faults[step]` in each round. Returns the steps that it was asked on, and its faults."""
    head = "late = []\ntime.perf_counter = lambda: sum(late)"  # only `late` takes time
    act = f"""
        with open("asked.txt", "a") as file:
            print(state["step"], file=file)
        exec({faults!r}.get(state["step"], ""))
        return "WAIT"
    """
    folder = agent_folder(tmp_path, act, head=head)
    standing = mae.evaluate(name, [str(folder), "peaceful"], rounds, size=7, max_steps=7).players[0]
    return [*map(int, (folder / "asked.txt").read_text().split())], standing.faults


@pytest.mark.parametrize("name", ["bomberman-v0", "bomberman-options-v0"])
@pytest.mark.parametrize(
    ("seconds", "skipped", "faults"),
    [
        ({2: 0.4, 3: 0.4}, [], {}),
        ({2: 0.7, 3: 0.2, 4: 0.4}, [], {"too slow": 1}),
        ({2: 0.7, 3: 0.4, 4: 0.45}, [], {"too slow": 3}),
        ({2: 1.7}, [3, 4], {"too slow": 1, "benched": 2}),
    ],
)
def test_a_slow_moves_excess_comes_off_the_next_moves(tmp_path, name, seconds, skipped, faults):
    slow = {step: f"late.append({value})" for step, value in seconds.items()}
    assert asked_steps(tmp_path, name, slow) == ([step for step in range(1, 8) if step not in skipped], faults)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("raise KeyError('oops')", "raised"),
        ("raise SystemExit", "raised"),
        ("os._exit(3)", "raised"),
        ("late.append(9)", "too slow"),
        ("time.sleep(600)", "too slow"),
    ],
)
def test_an_agent_that_raises_or_hangs_sits_out_that_round_only(tmp_path, caplog, monkeypatch, fault, kind):
    monkeypatch.setattr(process, "MOVE_SECONDS", 1 if "sleep" in fault else 30)
    assert asked_steps(tmp_path, "bomberman-v0", {2: fault}, rounds=2) == ([1, 2, 1, 2], {kind: 2, "benched": 10})
    assert kind in caplog.text


@pytest.mark.parametrize("name", ["bomberman-v0", "bomberman-options-v0"])
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("time.sleep(0.6)", "too slow"),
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
    for networks in policy.networks.values():
        networks[0].action.weight.data *= 1024  # a new network's logits are so close that rounding can pick the action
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


ALONE = """
import importlib, pickle, sys, types
for name in ("multiagent_envs", "pydantic", "gymnasium", "torch", "ray"):
    sys.modules[name] = None
import games
for name in sys.argv[1:]:
    callbacks, agent = importlib.import_module(f"agent_code.{name}.callbacks"), types.SimpleNamespace()
    callbacks.setup(agent)
    print(*(callbacks.act(agent, state) for state in pickle.load(open("states.pickle", "rb"))))
assert games.OWN and not any(name.startswith("games.") for name in sys.modules)
"""


def first_seats_states():
    batch = mae.make_batch("bomberman-v0", 1, 0, size=9, scenario="loot-crate")
    return [
        game_state_of(batch.games[0], int(steps["agent"].decisions.seat[0]), 1)
        for steps in bot_play(batch, "tactician", 60)
    ]


def picks(folder, states):
    callbacks, agent = runpy.run_path(str(folder / "callbacks.py")), SimpleNamespace()
    callbacks["setup"](agent)
    return [callbacks["act"](agent, state) for state in states]


def test_exported_agents_stand_alone_beside_each_other_and_a_users_games(tmp_path):
    _, trained = exported(tmp_path, "bomberman-options-v0", window=5)
    with pytest.raises(SystemExit, match="0"):
        main(["export", "baseline", str(tmp_path / "first")])
    baseline = (tmp_path / "first").rename(tmp_path / "agent_code/renamed")
    states = first_seats_states()
    (tmp_path / "states.pickle").write_bytes(pickle.dumps(states))
    (tmp_path / "games.py").write_text("OWN = True")
    command = [sys.executable, "-c", ALONE, trained.name, baseline.name]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [line.split() for line in lines] == [picks(folder, states) for folder in (trained, baseline)]
    assert lines[0] != lines[1]
    assert json.loads((trained / "agent.json").read_text())["format_version"] == 3

    played = [mae.evaluate("bomberman-v0", [str(player), "peaceful"], 1).players[0] for player in (tmp_path, trained)]
    assert len({(each.mean_score, str(each.causes_of_death), str(each.faults)) for each in played}) == 1


def test_the_exported_baseline_picks_what_the_baseline_picks(tmp_path):
    batch = mae.make_batch("bomberman-v0", 1, 0, num_agents=1)
    baseline, rows, states, actions = mae.make_player("baseline", batch), batch.reset()["agent"].decisions, [], []
    for _ in range(40):
        states.append(game_state_of(batch.games[0], 0, 1))
        actions.extend(baseline.act(rows))
        rows = batch.step({"agent": actions[-1:]})["agent"].decisions
    assert picks(export_agent("baseline", tmp_path / "agent"), states) == [ACTIONS[action] for action in actions]
    with pytest.raises(mae.InputError, match="scripted bot"):
        export_agent("tactician", tmp_path / "bot")


def test_a_folder_of_format_1_picks_what_it_always_did(tmp_path):
    folder = shutil.copytree(DATA / "agent-v1", tmp_path / "agent")
    recorded = "RWBWRWRWWBRRRRRWWDWWDDUDWULLLLDDLWWRRRRWRBRRRDRWRRRBRRRRRRDR"
    assert "".join(action[0] for action in picks(folder, first_seats_states())) == recorded
    assert not mae.evaluate("bomberman-v0", [str(folder), "peaceful"], 1, **SHORT).players[0].faults


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("agent.json", b'"format_version": 1', b'"format_version": 4'),
        ("agent.json", b'"window": 3', b'"window": 1'),
        ("agent.json", b'"size": 9', b'"size": 900'),
        ("agent.json", b"}", b""),
        ("weights.npz", b"PK\x05\x06", b""),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, file, old, new):
    folder = shutil.copytree(DATA / "agent-v1", tmp_path / "agent")
    (folder / file).write_bytes((folder / file).read_bytes().replace(old, new))
    with pytest.raises(mae.InputError, match="cannot load the agent"):
        picks(folder, [])


def test_export_never_overwrites_and_takes_only_bomberman(tmp_path):
    _, folder = exported(tmp_path, "bomberman-v0", size=7)
    with pytest.raises(mae.InputError, match="never overwrites"):
        export_agent(tmp_path, folder)
    with pytest.raises(mae.InputError, match="plays battlesnake-v0"):
        export_agent(DATA / "policy-v1.safetensors", tmp_path / "snake")


@pytest.mark.parametrize(
    "change",
    [{"coins": [(1, 99)]}, {"bombs": [((1, 1), 9)]}, {"others": [("a", 0, True, (0, 0))]}, {"field": np.zeros((7, 7))}],
)
def test_a_game_state_that_no_round_has_never_reaches_a_kernel(change):
    with pytest.raises(mae.InputError):
        record_of(game_state_of(played(opening("A"), "")[0]._games[0], 0, 1) | change)
