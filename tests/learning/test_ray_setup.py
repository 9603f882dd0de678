import json
import ntpath
import os
import posixpath
import subprocess
import sys

import pytest
import ray

import multiagent_envs as mae

# Ray is imported first, as a user's script would, and started twice.
PROGRAM = """
import json, os, ray, psutil  # Ray brings psutil
import multiagent_envs as mae
from ray.tune.registry import ENV_CREATOR, _global_registry

mae.start_ray()
ray.shutdown()
mae.start_ray()
mae.start_ray()
home = ray.get(ray.remote(lambda: os.listdir(os.path.expanduser("~"))).remote())
processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
sockets = [socket for process in processes if process.status() != "zombie" for socket in process.net_connections()]
print(json.dumps({
    "addresses": sorted({end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end}),
    "worker_home": home,
    "home": os.environ["HOME"],
    "registered": _global_registry.contains(ENV_CREATOR, "battlesnake-v0"),
}))
ray.shutdown()
"""


def test_a_local_ray_stays_on_loopback_and_out_of_the_users_home(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    program = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(
        program, env=environment | {"HOME": str(tmp_path)}, capture_output=True, text=True, check=True
    )
    seen = json.loads(done.stdout.splitlines()[-1])
    assert {address.removeprefix("::ffff:") for address in seen["addresses"]} == {"127.0.0.1"}
    assert "ray_bootstrap_config.yaml" in seen["worker_home"]
    assert (seen["home"], seen["registered"]) == (str(tmp_path), True)
    assert not list(tmp_path.glob("*ray*"))


@pytest.fixture
def started(monkeypatch):
    """Stands in for `ray.init`, and holds what it was given and the homes that its processes would have had."""
    seen = {}

    def init(address, **options):
        seen.update(options, address=address, homes=[paths.expanduser("~") for paths in (posixpath, ntpath)])

    monkeypatch.setattr(ray, "init", init)
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    return seen


def test_the_private_home_is_found_on_windows_too(started, monkeypatch, tmp_path):
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    mae.start_ray()
    assert all("ray_bootstrap_config.yaml" in os.listdir(home) for home in started["homes"])
    assert os.environ["USERPROFILE"] == str(tmp_path)


@pytest.mark.parametrize(
    ("variable", "argument", "joined"),
    [
        ("127.0.0.1:7001", None, "127.0.0.1:7001"),
        ("127.0.0.1:7001", "127.0.0.1:7002", "127.0.0.1:7002"),
        ("127.0.0.1:7001", "local", "local"),
        ("local", None, "local"),
        ("http://127.0.0.1:8265", None, "local"),
        ("", None, "local"),
    ],
)
def test_a_submitted_job_joins_its_cluster_and_any_local_ray_is_on_loopback(
    variable, argument, joined, started, monkeypatch
):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    mae.start_ray(argument)
    assert started["address"] == joined
    assert started.get("_node_ip_address") == ("127.0.0.1" if joined == "local" else None)
