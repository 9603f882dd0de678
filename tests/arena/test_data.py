import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from running import run

import multiagent_envs as mae
from multiagent_envs.arena import datasets

WORLD = {"width": 8, "height": 8, "num_hunters": 4, "num_prey": 20, "prey_birth_chance": 0.2, "max_steps": 30}
GAMES = [
    ("battlesnake-v0", {"width": 7, "height": 7, "max_turns": 12, "num_snakes": 2}),
    ("hunter-prey-v0", WORLD),
    ("leduc-v0", {}),
    ("loss-game-v0", {}),
]


@pytest.mark.parametrize(("name", "options"), GAMES)
def test_a_data_set_holds_whole_lives_however_often_it_is_written(tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(datasets, "GAMES_AT_ONCE", 4)
    mae.record_dataset(name, ["random"], tmp_path / "once", 6, **options)
    monkeypatch.setattr(datasets, "BYTES_BEFORE_WRITING", 1)
    monkeypatch.setattr(datasets, "FLOATS_A_ROW_GROUP", 3000)
    mae.record_dataset(name, ["random"], tmp_path / "often", 6, **options)
    for role in mae.make_batch(name, 1, **options).roles:
        once, often = (pd.read_parquet(tmp_path / each / f"{role}.parquet") for each in ("once", "often"))
        in_order = often.sort_values(["game", "agent", "t"], ignore_index=True)
        pd.testing.assert_frame_equal(once.drop(columns="eps_id"), in_order.drop(columns="eps_id"))
        is_last = (often.terminateds | often.truncateds).to_numpy()
        assert set(often.game) == set(range(6))
        assert is_last[-1]
        np.testing.assert_array_equal(np.diff(often.eps_id), is_last[:-1])
        np.testing.assert_array_equal(often.t, often.groupby("eps_id").cumcount())
        np.testing.assert_array_equal(np.stack(often.new_obs)[~is_last], np.stack(often.obs)[1:][~is_last[:-1]])


def test_a_data_set_is_what_the_players_saw_and_did(tmp_path):
    seen, (name, options) = [], GAMES[0]

    class Last:
        def __init__(self, batch, seed): ...

        def act(self, rows):
            actions = 3 - rows.action_mask[:, ::-1].argmax(1)
            seen.extend(zip(rows.game, rows.info["turn"], rows.obs / 255, rows.action_mask, actions, strict=True))
            return actions

    file = mae.record_dataset(name, ["safe_random", Last], tmp_path, 10, **options) / "snake.parquet"
    table = pd.read_parquet(file)
    own = table[table.player == 1].set_index(["game", "t"])
    assert len(own) == len(seen)
    for game, turn, obs, mask, action in seen:
        row = own.loc[game, turn]
        np.testing.assert_allclose(row.obs, [*obs.ravel(), *mask], atol=1e-6)
        assert (row.actions, list(row.action_mask)) == (action, list(mask))
    report = mae.evaluate(name, ["safe_random", Last], 10, **options).players[1]
    assert (own.rewards == -1).sum() == sum(report.causes_of_death.values()) > 0
    assert own.truncateds.any()
    assert json.loads(pq.read_schema(file).metadata[b"multiagent_envs"])["players"] == ["safe_random", "Last"]


def test_a_data_set_overwrites_nothing_and_leaves_nothing_half_written(tmp_path, capsys):
    class Failing(mae.Player):
        def act(self, rows):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mae.record_dataset("leduc-v0", [lambda *_: Failing()], tmp_path / "data")
    assert list(tmp_path.iterdir()) == []
    command = ("dataset", "leduc-v0", "--player", "random", "--games", 3, "--out", tmp_path / "data")
    assert run(capsys, *command)[0] == 0
    assert "never overwrites" in run(capsys, *command)[2]


@pytest.mark.parametrize("name", ["hunter-prey-v0", "hunters-v0"])
def test_the_lineage_accounts_for_every_count(tmp_path, name):
    mae.take_census(name, ["scripted"], seed=1, **WORLD).save(tmp_path)
    counts, lineage = (pd.read_csv(tmp_path / f"{file}.csv") for file in ("populations", "lineage"))
    assert lineage.generation.max() > 1
    assert (lineage.died.isna() == lineage.cause.isna()).all()
    for species, column in (("hunter", "hunters"), ("prey", "prey")):
        animals = lineage[lineage.species == species].set_index("number")
        assert list(animals.index) == list(range(len(animals)))
        alive = [((animals.born <= step) & ~(animals.died <= step)).sum() for step in counts.step]
        assert alive == list(counts[column])
        children = animals.dropna(subset="parent")
        parents = animals.loc[children.parent]
        assert (parents.born.to_numpy() < children.born).all()
        assert (parents.generation.to_numpy() + 1 == children.generation).all()
        assert animals.children.sum() == len(children)


def test_a_census_needs_populations():
    with pytest.raises(mae.InputError, match="no populations"):
        mae.take_census("leduc-v0", ["random"])
