import runpy
from pathlib import Path

import multiagent_envs as mae


def test_a_short_distillation_gives_a_hierarchy_that_scores(tmp_path):
    script = runpy.run_path(str(Path(__file__).parents[2] / "train" / "bomberman_distill.py"))
    script["distill"](1, games=16).save(path := tmp_path / "taught.safetensors")
    taught = mae.evaluate("bomberman-v0", [path, "peaceful"], 16, max_steps=150).players[0]
    assert taught.mean_score > 1
