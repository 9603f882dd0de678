"""Each game at its best batch size, with the observation that training uses, beside the installed peers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import NamedTuple

import multiagent_envs as mae
from multiagent_envs.cli.bench import outsiders
from multiagent_envs.cli.bench.drivers import batch_steps
from multiagent_envs.cli.bench.sheet import AGAINST_PEERS, Sheet
from multiagent_envs.cli.bench.timing import Driver, Request, calls, training_observation
from restricted.exact import CFRPlus, exploitability
from restricted.tree import build_tree

SNAKES, HUNTERS, ECOSYSTEM, LEDUC = (f"{name}-v0" for name in ("battlesnake", "hunter-prey", "ecosystem", "leduc"))
BOARDS, WORLDS, HANDS = (256, 1024), (16, 64), (2048, 8192)
LEAD = 2  # the target over a peer
Drivers = Callable[[str], Mapping[str, Driver]]  # of a name. The fastest counts, and its key names the work


class Peer(NamedTuple):
    name: str
    module: str  # the peer runs only if this is installed
    driver: Callable[[], Driver]


def _batches(sizes: Sequence[int], per_agent: bool = False) -> Drivers:
    return lambda name: {
        f"batch of {size:,}": batch_steps(mae.make_batch(name, size, **training_observation(name)), per_agent)
        for size in sizes
    }


def _cfr(name: str) -> Mapping[str, Driver]:
    solver = CFRPlus(build_tree(mae.make_batch(name, 1)))
    return {"CFR+": calls(lambda: solver.iterate(100), 100)}


def _exploitability(name: str) -> Mapping[str, Driver]:
    tree = build_tree(mae.make_batch(name, 1))
    strategy = tree.uniform()
    return {"exploitability": calls(lambda: exploitability(tree, strategy))}


_MAGENT = Peer("MAgent2's arrays", "magent2", outsiders.magent_arrays)
CONTESTS: Sequence[tuple[str, Drivers, Peer]] = (
    (SNAKES, _batches(BOARDS), Peer("hisss", "hisss", outsiders.hisss_steps)),
    (HUNTERS, _batches(WORLDS, True), _MAGENT),
    (ECOSYSTEM, _batches(WORLDS, True), _MAGENT),
    (LEDUC, _batches(HANDS), Peer("OpenSpiel's rl_environment", "pyspiel", outsiders.openspiel_steps)),
    (LEDUC, _cfr, Peer("OpenSpiel's C++", "pyspiel", outsiders.openspiel_cfr)),
    (LEDUC, _exploitability, Peer("OpenSpiel's C++", "pyspiel", outsiders.openspiel_exploitability)),
)


def measure(request: Request) -> Iterator[Sheet]:
    sheet = Sheet("peers", "Turns a second beside peers; for hunters and prey, agent steps", AGAINST_PEERS)
    for name, make, peer in (contest for contest in CONTESTS if contest[0] in request.envs):
        ours, theirs = make(name), {peer.name: peer.driver()} if find_spec(peer.module) else {}
        rates = request.rates({**ours, **theirs})
        work, note = max(ours, key=rates.__getitem__), "" if theirs else " (not installed)"
        sheet.compare(f"{name}, {work}", rates[work], peer.name + note, rates.get(peer.name), LEAD)
    yield sheet
