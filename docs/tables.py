"""Rewrites the manual's tables of options from the code: `python docs/tables.py`."""

import json
import re
from pathlib import Path
from pkgutil import resolve_name

_TABLE = re.compile(r"(<!-- options: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_fresh_tables(page: str) -> str:
    return _TABLE.sub(lambda match: match[1] + _table(match[2]) + match[3], page)


def _table(name: str) -> str:
    lines = ["| Name | Default | Meaning |", "|---|---|---|"]
    for option, field in resolve_name(name).model_fields.items():
        lines.append(f"| `{option}` | `{json.dumps(field.default)}` | {field.description} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(with_fresh_tables(path.read_text()))
