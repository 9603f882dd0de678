import json
import os
import subprocess
import sys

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
