"""Decision regions against affinitree, and their growth to a million linear regions.

python -m tests.benchmarks.regions peer --peers PYTHON
python -m tests.benchmarks.regions scaling

affinitree has no build for a current Python. PYTHON is a 3.11 with `pip install affinitree numpy`.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from symmorse.networks import load
from symmorse.regions import decision_regions
from tests.benchmarks.peers import of_peer
from tests.regions.degenerate import gaussian_network

CASES = Path(__file__).parents[1] / "cases" / "regions"
NAMES = (
    "checker-2-24-24-2",
    "spirals-2-32-32-2",
    "shells-3-32-32-2",
    "iris-4-16-16-3",
    "clusters-6-12-12-2",
)
SHAPES = (
    *([2, width, width, width, 2] for width in (72, 144, 288, 576)),
    *([3, width, width, 2] for width in (28, 56, 112)),
    *([4, width, width, 2] for width in (16, 28, 44, 52)),
    *([6, width, width, 2] for width in (8, 12, 16, 20)),
)


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peer(python):
    rows, ratios = [], []
    for name in NAMES:
        path = CASES / f"{name}.json"
        count, theirs = of_peer(python, "affinitree", path)
        runs = sorted((timed(decision_regions, load(path)) for _ in range(3)), key=lambda r: r[1])
        result, ours = runs[1]
        ratios.append(theirs / ours)
        rows.append(
            f"| {name} | {result.linear_regions} | {result.counts} | {ours:.4f} "
            f"| {count} | {theirs:.2f} | {ratios[-1]:.0f} |"
        )
    print("| Case | Regions | Components | CPU s | affinitree: regions | CPU s | Ratio |")
    print("|---" * 7 + "|", *rows, sep="\n")
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.0f}")


def scaling_row(widths):
    network = gaussian_network(widths, seed=0, domain=(-2, 2))
    result, seconds = timed(decision_regions, network, None)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    regions = result.linear_regions
    rate = f"{1e6 * seconds / regions:.1f}" if regions else ""
    shape = "-".join(map(str, widths))
    return f"| {shape} | {regions or 'out of reach'} | {seconds:.2f} | {rate} | {peak:.2f} |"


def scaling():
    print("| Widths | Regions | CPU s | µs per region | Peak GB |\n" + "|---" * 5 + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for widths in SHAPES:
            print(fresh.submit(scaling_row, widths).result(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=["peer", "scaling"])
    parser.add_argument("--peers", help="the peer's interpreter")
    options = parser.parse_args()
    if options.table == "peer":
        peer(options.peers)
    else:
        scaling()
