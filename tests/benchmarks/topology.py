"""Betti numbers against relucent and against counting components; extrema against MAiNGO.

python -m tests.benchmarks.topology counts
python -m tests.benchmarks.topology relucent --peers PYTHON [--cases 1]
python -m tests.benchmarks.topology maingo --peers PYTHON [--cases 1]

PYTHON is an interpreter of its own with `pip install relucent maingopy`.
"""

import argparse
import time
from pathlib import Path
from statistics import median

import symmorse
from symmorse import regions, topology
from symmorse.analysis.questions import chosen_output
from tests.benchmarks.peers import of_peer

TESTS = Path(__file__).parents[1]
RELUCENT = ["regions/moons-2-8-2", "regions/blobs-2-16-16-3", "regions/spirals-2-32-32-2"]
MAINGO = [
    "morse/camel-2-32-32-tanh",
    "morse/styblinski-3-32-32-tanh",
    "regions/checker3-2-64-64-64-3",
]


def timed(work, file, prepare=lambda network: network, runs=5):
    """The median CPU time, each run on a network that is freshly read."""
    seconds = []
    for _ in range(runs):
        network, start = prepare(symmorse.load(file)), time.process_time()
        result = work(network)
        seconds.append(time.process_time() - start)
    assert result.complete
    return result, median(seconds)


def table(*header):
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")


def counts(_):
    table("Case", "Betti numbers", "CPU s", "Components: CPU s", "Ratio")
    files = [
        *(TESTS / "cases/regions").glob("*-[23]-*"),
        *(TESTS / "topology/cases").glob("*-[23]-*"),
    ]
    for file in sorted(f for f in files if symmorse.load(f).inputs <= 3):
        result, ours = timed(topology.betti_numbers, file, runs=3)
        _, counting = timed(regions.decision_regions, file, runs=3)
        ratio = ours / counting
        print(f"| {file.stem} | {result.betti} | {ours:.4f} | {counting:.4f} | {ratio:.1f} |")


def relucent(arguments):
    table("Case", "Betti numbers", "CPU s", "relucent: of the boundary", "CPU s", "Ratio")
    for name in RELUCENT[: arguments.cases]:
        file = TESTS / f"cases/{name}.json"
        answer, theirs = of_peer(arguments.peers, "relucent", file)
        result, ours = timed(topology.betti_numbers, file, lambda network: network.on(None))
        print(
            f"| {file.stem} | {result.betti} | {ours:.4f} | {answer} | {theirs:.2f} "
            f"| {theirs / ours:.0f} |"
        )


def maingo(arguments):
    def scalar(network):
        return network if network.outputs == 1 else chosen_output(network, "0-1")

    table("Case", "Minimum", "Both extrema: CPU s", "MAiNGO: minimum", "CPU s", "Ratio")
    for name in MAINGO[: arguments.cases]:
        file = TESTS / f"cases/{name}.json"
        answer, theirs = of_peer(arguments.peers, "maingo", file)
        result, ours = timed(topology.extrema, file, scalar)
        print(
            f"| {file.stem} | {result.minimum.value[1]:.8f} | {ours:.4f} | {answer:.8f} "
            f"| {theirs:.2f} | {theirs / ours:.0f} |"
        )


if __name__ == "__main__":
    tables = {"counts": counts, "relucent": relucent, "maingo": maingo}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("--peers", help="the peers' interpreter")
    parser.add_argument("--cases", type=int, help="run only so many, the shortest first")
    chosen = parser.parse_args()
    tables[chosen.table](chosen)
