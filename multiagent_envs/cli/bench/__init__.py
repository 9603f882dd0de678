"""Speed and memory, through every interface: what `multiagent-envs bench` runs."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

from games.errors import known
from multiagent_envs.cli.bench.sheet import Sheet
from multiagent_envs.cli.bench.timing import Request

# Start-up comes first and training last: with Ray running, or torch loaded, the rest would be measured beside them.
SECTIONS = ("startup", "peers", "sizes", "interfaces", "training")


def bench(request: Request, sections: Sequence[str] = ()) -> Iterator[Sheet]:
    """By default, every section."""
    wanted = {known("section", section, SECTIONS) for section in sections} or set(SECTIONS)
    for section in filter(wanted.__contains__, SECTIONS):
        yield from (sheet for sheet in resolve_name(f"{__name__}.{section}:measure")(request) if sheet.rows)
