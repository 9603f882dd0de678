import json
from pathlib import Path

import numpy as np
import pytest
from playing import untrained

import multiagent_envs as mae
from multiagent_envs.learning.policy_file import load_policy, save_policy
from multiagent_envs.players.policy_format import POLICY, parse_contents


def standings(player, *others, **options):
    report = mae.evaluate("battlesnake-v0", [player, *others, "safe_random"], 20, **options)
    return [(each.wins, each.mean_score, each.causes_of_death) for each in report.players]


@pytest.fixture
def path(tmp_path):
    save_policy(untrained(), tmp_path / "policy.safetensors")
    return tmp_path / "policy.safetensors"


@pytest.mark.parametrize("seats", [1, 4])
def test_a_saved_policy_plays_alike(tmp_path, seats):
    policy = untrained(seats=seats, observation="centred-planes", width=7, height=7)
    save_policy(policy, tmp_path / "policy.safetensors")
    assert standings(tmp_path) == standings(policy)
    assert standings(tmp_path, sample=True) == standings(policy, sample=True) != standings(policy)


def test_a_file_of_format_version_1_opens_and_still_plays_well():
    report = mae.evaluate(
        "battlesnake-v0", [Path(__file__).parents[1] / "data/policy-v1.safetensors", "safe_random"], 200
    )
    assert report.players[0].win_rate > 0.7


@pytest.mark.parametrize("observation", ["centred-planes", "bordered-num"])
def test_a_policy_keeps_its_own_view_in_any_batch(observation):
    policy = untrained(observation=observation, heuristics=["banned_head_on_risks", "banned_wall_hits"])
    other = untrained(observation="padded-planes")
    assert standings(policy, other) == standings(policy, other, observation="centred-planes", window=3, heuristics=[])


def test_a_board_that_the_policy_cannot_see_is_refused(path):
    with pytest.raises(mae.InputError, match=r"sees \(8, 11, 11\).*trained with width=11"):
        standings(path, width=7)


def test_any_damage_is_refused(path):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    versions = [b"", b"hello", whole[:7], whole[:200], whole[:-1], whole + b"x"]
    header_end = 8 + int.from_bytes(whole[:8], "little")
    for place in [*rng.integers(header_end, size=60), *rng.integers(header_end, len(whole), size=10)]:
        versions.append(whole[:place] + bytes([whole[place] ^ 0x04]) + whole[place + 1 :])
    for version in versions:
        path.write_bytes(version)
        with pytest.raises(mae.InputError, match=f"cannot load {path}"):
            load_policy(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": "2"}, "format version is 2"),
        ({"format": "pt"}, "not a policy file"),
        ({"env": "chess-v0"}, "unknown environment 'chess-v0'"),
        ({"options": json.dumps({"width": 99})}, "width is 99"),
        ({"networks": json.dumps({"snake": [{"hidden": [8192] * 16}] * 16})}, r"layers.0.weight should be"),
        ({"networks": json.dumps({"worm": [{}]})}, "no network for role 'snake'"),
    ],
)
def test_a_file_that_describes_itself_wrongly_is_refused(path, changes, message):
    contents = parse_contents(path.read_bytes(), POLICY)
    contents._replace(description={**contents.description, **changes}).save(path)
    with pytest.raises(mae.InputError, match=message):
        load_policy(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_policy(untrained(seats=4), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]
