"""An exported snake, run as its Dockerfile runs it."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import packages_distributions, requires

import httpx
import pytest
import torch
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playing import untrained
from running import run
from servers import request_for

import multiagent_envs as mae
from games.battlesnake.state import MOVES
from multiagent_envs.arena.battlesnake.exported import read_description

ENV = "battlesnake-v0"
# Runs `serve.py` as if nothing were installed but what `requirements.txt` brings.
LAUNCHER = """
import runpy, sys
from importlib.machinery import PathFinder
absent = sys.argv.pop(1).split()
class Installed(PathFinder):
    @classmethod
    def find_spec(cls, name, *where):
        return None if name in absent else super().find_spec(name, *where)
sys.meta_path[:] = [Installed if finder is PathFinder else finder for finder in sys.meta_path]
runpy.run_path("serve.py", run_name="__main__")
"""


def brought_by(lines, found):
    for wanted in map(Requirement, lines):
        if (name := canonicalize_name(wanted.name)) not in found:
            found.add(name)
            needs = [*map(Requirement, requires(name) or ())]
            extras = [{"extra": extra} for extra in ("", *wanted.extras)]
            brought_by(
                [str(each) for each in needs if not each.marker or any(map(each.marker.evaluate, extras))], found
            )
    return found


@contextmanager
def running(folder):
    allowed = brought_by((folder / "requirements.txt").read_text().split(), {"multiagent-envs"})
    installed = packages_distributions().items()
    absent = [module for module, owners in installed if allowed.isdisjoint(map(canonicalize_name, owners))]
    assert "ray" in absent
    line = [sys.executable, "-c", LAUNCHER, " ".join(absent)]
    with subprocess.Popen(
        line, cwd=folder, env=os.environ | {"PORT": "0"}, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield re.search(r"http://127\S+", server.stdout.readline())[0]
        finally:
            server.kill()


def moves_of(player, ask):
    """Returns the moves that `ask(batch, rows)` gives over ten turns, and those of the player."""
    batch = mae.make_batch(ENV, 1, 0)
    seated, rows, pairs = mae.make_player(player, batch), batch.reset()["snake"].decisions, []
    for _ in range(10):
        pairs += zip(ask(batch, rows), moves := seated.act(rows), strict=True)
        rows = batch.step({"snake": moves})["snake"].decisions
    return zip(*pairs, strict=True)


def test_the_folder_serves_the_same_moves_without_ray_or_torch(tmp_path, capsys):
    policy, folder = untrained(observation="outlook", window=5), tmp_path / "my snake"
    policy.save(tmp_path / "policy.safetensors")
    code, out, _ = run(capsys, "export", tmp_path, folder, "--author", "Zoë", "--no-search")
    (tmp_path / "policy.safetensors").unlink()
    assert (code, "Battlesnake" in out, "torch" in (folder / "requirements.txt").read_text()) == (0, True, False)
    with running(folder) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:

        def ask(batch, rows):
            answers = [client.post("/move", json=request_for(batch, 0, seat)).json() for seat in rows.seat]
            return [MOVES.index(answer["move"]) for answer in answers]

        assert client.get("/").json()["author"] == "Zoë"
        served, own = moves_of(policy, ask)
    assert served == own


class Own(torch.nn.Sequential):
    def __init__(self, space):
        super().__init__(torch.nn.Flatten(), torch.nn.Linear(8 * 11 * 11, 8))

    def forward(self, obs):
        return super().forward(obs.float())


@pytest.mark.parametrize("network", ["lstm", Own])
def test_any_other_network_brings_torch(network, tmp_path):
    policy = untrained(network=network)
    description, seated = read_description(mae.export(policy, tmp_path)), {}

    def ask(batch, rows):
        seated[0] = seated.get(0) or mae.make_player(description.load(tmp_path), batch)
        return seated[0].act(rows)

    exported, own = moves_of(policy, ask)
    assert (exported, description.imports) == (own, [])
    assert re.search(r"^torch==[\d.]+$", (tmp_path / "requirements.txt").read_text(), re.MULTILINE)


def test_a_function_brings_its_modules_and_their_libraries(tmp_path, monkeypatch):
    (tmp_path / "kit_bot.py").write_text(
        "import json, scipy\nfrom kit_parts import up\ndef bot(batch, seed): return up"
    )
    (tmp_path / "kit_parts").mkdir()
    (tmp_path / "kit_parts/up.py").write_text("def act(rows): return [0] * len(rows)")
    monkeypatch.syspath_prepend(tmp_path)
    folder = mae.export(__import__("kit_bot").bot, tmp_path / "out")
    assert {path.name for path in (folder / "lib").glob("kit_*")} == {"kit_bot.py", "kit_parts"}
    assert "scipy==" in (folder / "requirements.txt").read_text()
    assert read_description(folder).load(folder) is sys.modules["kit_bot"].bot


def test_which_game_a_name_is_exported_for(tmp_path):
    def written(player, *env, **serving):
        folder = mae.export(player, tmp_path / str(len([*tmp_path.iterdir()])), *env, **serving)
        return read_description(folder).load(folder) if (folder / "snake.json").exists() else "bomberman"

    assert [written("baseline"), written("baseline", ENV), written("baseline", head="bendr")] == [
        "bomberman",
        *["baseline"] * 2,
    ]
    assert [written("territory"), written("baseline+search:50")] == ["territory", "baseline+search:50"]


def test_what_cannot_be_exported_leaves_nothing(tmp_path):
    for player, options, fault in [
        ("http://127.0.0.1:1", {}, "is a server"),
        (lambda batch, seed: None, {}, "top level of a module"),
        ("territory", {"color": "red"}, "not a colour"),
        ("territory", {"seat": 1}, "for Bomberman"),
        ("territory+search:soon", {}, "milliseconds"),
        ("random", {"env": "kuhn-v0"}, "no competition"),
    ]:
        with pytest.raises(mae.InputError, match=fault):
            mae.export(player, tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())
    folder = mae.export("territory", tmp_path / "out")
    with pytest.raises(mae.InputError, match="never overwrites"):
        mae.export("eater", folder)
    (folder / "snake.json").write_text(json.dumps(read_description(folder).model_dump() | {"format_version": 2}))
    with pytest.raises(mae.InputError, match="format_version is 2"):
        read_description(folder)
