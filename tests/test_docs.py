import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import multiagent_envs as mae

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(examples(page)))
    done = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_fresh_and_links_lead_somewhere(page):
    text = page.read_text()
    assert runpy.run_path(str(ROOT / "docs/tables.py"))["with_fresh_tables"](text) == text, "run docs/tables.py"
    assert [link for link in re.findall(r"\]\(([\w./-]+)[#)]", text) if not (page.parent / link).exists()] == []


def test_the_reference_has_every_public_name():
    mentioned = set(re.findall(r"(?:multiagent_envs\.|`)(\w+)", (ROOT / "docs/api.md").read_text()))
    assert set(mae.__all__) <= mentioned, "add them to docs/api.md"
