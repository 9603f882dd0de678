"""What each exact solver spends on Leduc to reach an exploitability: `python benchmarks/solvers.py`."""

from restricted import solve

MINUTES = 0.25


def main() -> None:
    print("| Clones | Method | Exploitability | Iterations | Node visits | Seconds |\n|---|---|---|---|---|---|")
    for clones in (1, 20):
        for method in ("cfr+", "xdo", "psro"):
            solve("leduc-v0", method, iterations=2, clones=clones)  # loads the kernels
            history = solve("leduc-v0", method, target=0.01, minutes=MINUTES, clones=clones).history
            for row in dict.fromkeys(
                [next((row for row in history if row.exploitability < 0.1), history[-1]), history[-1]]
            ):
                cells = f"{row.exploitability:.3f} | {row.iterations:,} | {row.node_visits:.1e} | {row.seconds:.2g}"
                print(f"| {clones} | {method.upper()} | {cells} |")


if __name__ == "__main__":
    main()
