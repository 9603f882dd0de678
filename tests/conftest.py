import gzip
import json
import os
from pathlib import Path

import pytest

import multiagent_envs as mae

# The networks here are tiny, and threads that wait for each other crawl on a busy machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("MULTIAGENT_ENVS_REFERENCE")
    if not folder:
        pytest.skip("MULTIAGENT_ENVS_REFERENCE is not set")

    def read(name):
        with gzip.open(Path(folder, name)) as lines:
            return [json.loads(line) for line in lines]

    return read


@pytest.fixture(scope="module")
def ray_started():
    import ray

    paths = str(Path(__file__).parent), os.environ.get("PYTHONPATH")
    # More than the machine may have: these tests place actors, and do not time them.
    mae.start_ray(num_cpus=4, runtime_env={"env_vars": {"PYTHONPATH": os.pathsep.join(filter(None, paths))}})
    yield
    ray.shutdown()
