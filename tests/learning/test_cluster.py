import json
import subprocess
import sys

PROGRAM = """
import json, sys, ray
import multiagent_envs as mae
from multiagent_envs.learning.rllib.ray_setup import loopback_settings
from ray.cluster_utils import Cluster

with loopback_settings():
    cluster = Cluster()
    cluster.add_node(num_cpus=0, node_ip_address="127.0.0.1", include_dashboard=False)
    worker = cluster.add_node(num_cpus=2, node_ip_address="127.0.0.1")
try:
    mae.start_ray(cluster.address)
    small = {"num_games": 16, "batch_size": 512, "hidden": 16, "evaluation_games": 4, "steps": 2000}
    folder = mae.train("battlesnake-v0", sys.argv[1], cluster.address, runners=2, **small)
    runners = [actor for actor in ray._private.state.actors().values() if actor["ActorClassName"] == "BatchedRunner"]
    places = [actor["Address"]["NodeID"] == worker.node_id for actor in runners]
    print(json.dumps([len(ray.nodes()), places, mae.load_policy(folder).env]))
finally:
    ray.shutdown()
    cluster.shutdown()
"""


def test_training_joins_a_cluster_whose_runners_are_on_another_node(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path / "run"], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert json.loads(done.stdout.splitlines()[-1]) == [2, [True, True], "battlesnake-v0"]
