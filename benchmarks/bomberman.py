"""Bomberman's simulation speed: `python benchmarks/bomberman.py`."""

from typing import Any

from interfaces import batch_trial, dict_trial, memory_growth, note_start, note_threads, rules_trial
from timing import Results, median_rates, short

NAME, HIERARCHY = "bomberman-v0", "bomberman-options-v0"
SIZES = (64, 256, 1024, 4096, 65_536)
# Steps a second on one core of the machine in docs/benchmarks.md. Neither is in a package registry.
POMCPP, RLLIB_BOMBERLE = ("pomcpp (stated)", 2.3e6), ("RLlib on BombeRLe's rules (stated)", 7.3e3)
OTHER_SETTINGS: dict[str, dict[str, Any]] = {
    "size 7, 2 agents": {"size": 7, "num_agents": 2},
    "size 63": {"size": 63},
    "coin-heaven": {"scenario": "coin-heaven"},
    "escapable mask": {"mask": "escapable"},
    "window 7, escapable mask": {"window": 7, "mask": "escapable"},
}


def main() -> None:
    results, growth = Results(), memory_growth(NAME, 100_000_000)
    trials = {f"{name} {size}": batch_trial(name, size, 100_000) for name in (NAME, HIERARCHY) for size in SIZES}
    trials |= {"rules": rules_trial(NAME), "dict": dict_trial(NAME), "flat": dict_trial(NAME, flat=True)}
    rates = median_rates({**trials, "options dict": dict_trial(HIERARCHY, 2000)})
    flat, options = ({size: rates[f"{name} {size}"] for size in SIZES} for name in (NAME, HIERARCHY))
    results.compare("Rules alone", rates["rules"], *POMCPP, 2)
    for size, rate in flat.items():
        results.compare(f"Batch of {size:,}", rate, *RLLIB_BOMBERLE, 100 if rate == max(flat.values()) else None)
    results.compare("Dict", rates["dict"], *RLLIB_BOMBERLE, 6)
    results.compare("Dict, flat=True", rates["flat"], *RLLIB_BOMBERLE)
    for size, rate in options.items():
        target = 0.5 if rate == max(options.values()) else None
        results.compare(f"Options, batch of {size:,}", rate, "our best flat batch", max(flat.values()), target)
    results.compare("Options, dict", rates["options dict"], *RLLIB_BOMBERLE)
    note_threads(results, NAME, 65_536, 1_000_000)
    others = {name: batch_trial(NAME, 256, 50_000, **options) for name, options in OTHER_SETTINGS.items()}
    for name, rate in median_rates(others).items():
        results.note(f"Batch of 256, {name}", short(rate))
    note_start(results, NAME)
    results.note("Growth of peak memory over 100M steps", f"{growth:.1f} MiB")
    results.finish()


if __name__ == "__main__":
    main()
