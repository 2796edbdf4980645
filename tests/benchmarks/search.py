"""How much the default search finds, in cases and CPU seconds.

    python -m tests.benchmarks.search first     # or second: false neighbours, with three seeds
    python -m tests.benchmarks.search drop      # a witness for each hypothesis of the ledger

Further arguments keep only the statements whose names contain one of them.
"""

import argparse
import signal
import statistics
import time
from importlib import import_module

from symmorse import Standing, ledger, search


def measured(theorem, without, seed, options):
    """The CPU seconds to a shrunk witness, or None."""
    start = time.process_time()
    # A limit in CPU time, which arrives as Ctrl-C does, means the same on a busy machine.
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, options.seconds)
    result = search(theorem, without, seed, options.cases, use_stored=False)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    seconds = time.process_time() - start
    is_found = result.counterexample is not None
    cases = result.tested + result.skipped + result.undecided + result.unrefuted
    mark = "" if is_found else f" MISSED ({result.tested} tested, {result.undecided} undecided)"
    print(f"  {seconds:5.1f} s {cases:4} cases{mark}", end="", flush=True)
    return seconds if is_found else None


def targets(which):
    if which != "drop":
        half = import_module(f"tests.benchmarks.neighbours.{which}").NEIGHBOURS
        return [(neighbour.theorem, None) for neighbour in half]
    true = (theorem for theorem in ledger() if theorem.standing != Standing.FALSE)
    return [(theorem, hypothesis.name) for theorem in true for hypothesis in theorem.hypotheses]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=["first", "second", "drop"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cases", type=int)
    parser.add_argument("--seconds", type=float, default=60, help="CPU seconds for one search.")
    options = parser.parse_args()
    times = []
    for theorem, without in targets(options.which):
        name = f"{theorem.id} {without or ''}"
        if not options.names or any(part in name for part in options.names):
            print(f"{name:45}", end="")
            times += [measured(theorem, without, seed, options) for seed in options.seeds]
            print()
    found = [seconds for seconds in times if seconds is not None]
    median = statistics.median(float("inf") if seconds is None else seconds for seconds in times)
    print(f"{len(found)} of {len(times)} searches found a witness; median {median:.2f} CPU seconds")


if __name__ == "__main__":
    main()
