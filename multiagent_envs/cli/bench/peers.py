"""Each game at its best batch size, beside the fastest others that play it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import NamedTuple

import multiagent_envs as mae
from multiagent_envs.cli.bench import outsiders
from multiagent_envs.cli.bench.drivers import batch_steps, rllib_steps, rules_alone
from multiagent_envs.cli.bench.sheet import AGAINST_PEERS, Sheet
from multiagent_envs.cli.bench.timing import Driver, Request, calls
from restricted.exact import CFRPlus, exploitability
from restricted.tree import build_tree

SNAKES, BOMBERS, OPTIONS, HUNTERS, ECOSYSTEM, LEDUC = (
    f"{name}-v0" for name in ("battlesnake", "bomberman", "bomberman-options", "hunter-prey", "ecosystem", "leduc")
)
BOARDS, WORLDS, HANDS = (256, 1024, 2048, 4096), (16, 64), (2048, 8192)
LEAD = 2  # the target over a peer that runs beside us
Drivers = Callable[[str], Mapping[str, Driver]]  # of a name. The fastest counts, and its key names the work


class Peer(NamedTuple):
    """It runs beside us if its `module` is installed. One that no registry has comes with a `stated` rate."""

    name: str
    module: str | None = None
    drivers: Callable[[], Sequence[Driver]] = list
    stated: float | None = None


def _batches(sizes: Sequence[int], per_agent: bool = False) -> Drivers:
    return lambda name: {f"batch of {size:,}": batch_steps(mae.make_batch(name, size), per_agent) for size in sizes}


def _dicts(per_agent: bool = False) -> Drivers:
    return lambda name: {"dict": rllib_steps(mae.make(name), per_agent)}


def _rules(name: str) -> Mapping[str, Driver]:
    return {"rules alone": rules_alone(mae.make_batch(name, 512))}


def _cfr(name: str) -> Mapping[str, Driver]:
    solver = CFRPlus(build_tree(mae.make_batch(name, 1)))
    return {"CFR+": calls(lambda: solver.iterate(100), 100)}


def _exploitability(name: str) -> Mapping[str, Driver]:
    tree = build_tree(mae.make_batch(name, 1))
    strategy = tree.uniform()
    return {"exploitability": calls(lambda: exploitability(tree, strategy))}


_BOMBERLE = Peer("RLlib on BombeRLe's rules", stated=7.3e3)
_ARRAYS = Peer("MAgent2's arrays", "magent2", lambda: [outsiders.magent_arrays()])
_ZOO = Peer("MAgent2 through PettingZoo", "magent2", lambda: [outsiders.magent_dicts()])
_OPENSPIEL = Peer("OpenSpiel's rl_environment", "pyspiel", lambda: [outsiders.openspiel_steps()])
_FLAT = Peer(f"our {BOMBERS}", "multiagent_envs", lambda: list(_batches(BOARDS)(BOMBERS).values()))
CONTESTS: Sequence[tuple[str, Drivers, Peer, float | None]] = (
    (SNAKES, _rules, Peer("the official Go engine", stated=461e3), None),
    (SNAKES, _batches(BOARDS), Peer("gym-battlesnake", stated=302e3), None),
    (SNAKES, _dicts(), Peer("hisss", "hisss", lambda: [outsiders.hisss_steps()]), LEAD),
    (BOMBERS, _rules, Peer("pomcpp", stated=5.12e6), None),
    (BOMBERS, _batches(BOARDS), _BOMBERLE, None),
    (BOMBERS, _dicts(), _BOMBERLE, None),
    (OPTIONS, _batches(BOARDS), _FLAT, None),
    (HUNTERS, _batches(WORLDS, True), _ARRAYS, LEAD),
    (HUNTERS, _dicts(True), _ZOO, None),
    (ECOSYSTEM, _batches(WORLDS, True), _ARRAYS, LEAD),
    (ECOSYSTEM, _dicts(True), _ZOO, None),
    (LEDUC, _batches(HANDS), _OPENSPIEL, LEAD),
    (LEDUC, _dicts(), _OPENSPIEL, None),
    (LEDUC, _cfr, Peer("OpenSpiel's C++", "pyspiel", lambda: [outsiders.openspiel_cfr()]), LEAD),
    (LEDUC, _exploitability, Peer("OpenSpiel's C++", "pyspiel", lambda: [outsiders.openspiel_exploitability()]), LEAD),
)


def measure(request: Request) -> Iterator[Sheet]:
    sheet = Sheet("peers", "Turns a second beside peers; for hunters and prey, agent steps", AGAINST_PEERS)
    for name, make, peer, target in (contest for contest in CONTESTS if contest[0] in request.envs):
        ours = make(name)
        theirs = dict(enumerate(peer.drivers() if peer.module and find_spec(peer.module) else ()))
        rates = request.rates(dict[object, Driver]([*ours.items(), *theirs.items()]))
        work = max(ours, key=rates.__getitem__)
        note = "" if theirs else " (stated)" if peer.stated else " (not installed)"
        rival = max(map(rates.__getitem__, theirs), default=peer.stated)
        sheet.compare(f"{name}, {work}", rates[work], peer.name + note, rival, target)
    yield sheet
