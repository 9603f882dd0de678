"""Measures anew the tables of docs/benchmarks.md: `python benchmarks/refresh_manual.py [SECTION ...]`."""

import re
import sys
from pathlib import Path

from multiagent_envs.cli.bench import bench
from multiagent_envs.cli.bench.timing import Request

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"

if __name__ == "__main__":
    for sheet in bench(Request(rounds=3), sys.argv[1:]):
        table = re.compile(f"(?<=<!-- bench: {sheet.name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        PAGE.write_text(table.sub(sheet.markdown() + "\n", PAGE.read_text(), count=1))
