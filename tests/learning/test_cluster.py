import json
import subprocess
import sys

PROGRAM = """
import json, os, signal, sys, ray
import multiagent_envs as mae
from multiagent_envs.learning.rllib.ray_setup import loopback_settings
from ray.cluster_utils import Cluster

with loopback_settings():
    cluster = Cluster()
    cluster.add_node(num_cpus=0, node_ip_address="127.0.0.1", include_dashboard=False)
    worker = cluster.add_node(num_cpus=2, node_ip_address="127.0.0.1")
try:
    mae.start_ray(cluster.address)
    small = {"num_games": 16, "batch_size": 512, "hidden": 16, "evaluation_games": 4, "steps": 5_000_000, "gpu": False}
    seen = []

    def workers():
        return [actor for actor in ray._private.state.actors().values() if actor["ActorClassName"] == "BatchedRunner"]

    def kill_one(metrics):
        # The run is stopped once an update again has the batches of two workers.
        seen.append([actor["Pid"] for actor in workers() if actor["State"] == "ALIVE"])
        if len(seen) == 2:
            os.kill(seen[-1][0], signal.SIGKILL)
        elif len(seen) > 3 and metrics["env_runners/num_module_steps_sampled/snake"] >= 1024:
            signal.raise_signal(signal.SIGINT)

    try:
        mae.train("battlesnake-v0", sys.argv[1], cluster.address, callbacks=[kill_one], workers=2, **small)
    except KeyboardInterrupt:
        places = [actor["Address"]["NodeID"] == worker.node_id for actor in workers()]
        print(json.dumps([len(ray.nodes()), places, len({*seen[1], *seen[-1]}), mae.load_policy(sys.argv[1]).env]))
finally:
    ray.shutdown()
    cluster.shutdown()
"""


def test_workers_on_another_node_go_on_after_one_is_killed(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path / "run"], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert json.loads(done.stdout.splitlines()[-1]) == [2, [True, True], 3, "battlesnake-v0"]
