"""Critical points of neural ODEs: symmorse beside SciPy's DOP853 with multi-start Newton.

    python -m tests.benchmarks.flows [--seconds 120] [NAME ...]

Times are CPU seconds on one thread. The baseline integrates the variational equations to 1e-8 and
starts Newton's method on a grid; its set-up is not counted, and it proves nothing. Two long
cases run only by name: flow-rings-hard and augmented-deep.
"""

import argparse
import itertools
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.critical_points import CASES, in_own_process, row, with_peak_memory

# isort: split
# The import above keeps BLAS to one thread, so NumPy comes after it.
import numpy as np

from symmorse.networks import load
from tests.oracles.trajectories import Trajectories

NAMES = ["pendulum", "vanderpol", "timedep", "mlp-well", "mlp-rings", "augmented-scalar"]
TRAINED = Path(__file__).with_name("trained")
STARTS = {1: 20, 2: 10}
"""Per side, by number of inputs."""


def newton(oracle, x, lower, upper):
    for _ in range(30):
        jet = oracle.derivatives(x)
        step = np.linalg.solve(jet.hessians[0], jet.gradients[0])
        x = x - step / max(1, 8 * np.abs(step / (upper - lower)).max())
        if (x <= lower).any() or (x >= upper).any():
            return None
        if np.abs(step).max() < 1e-7:
            return x
    return None


def time_baseline(network, seconds):
    """The CPU time, the number of points, and whether every start was tried."""
    oracle, points = Trajectories(network, 1e-8), []
    lower, upper = np.array(network.domain.sides, dtype=float).T
    oracle.derivatives(lower)
    count, start = STARTS[network.inputs], time.process_time()
    for shares in itertools.product((np.arange(count) + 0.5) / count, repeat=network.inputs):
        if time.process_time() - start > seconds:
            return seconds, len(points), False
        x = newton(oracle, lower + (upper - lower) * shares, lower, upper)
        if x is not None and not any(np.allclose(x, point, 0, 1e-5) for point in points):
            points.append(x)
    return time.process_time() - start, len(points), True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="cases to run")
    parser.add_argument("--seconds", type=float, default=120, help="limit for each run")
    options = parser.parse_args()
    row("Case", "Points", "Complete", "Time (s)", "Peak memory (MB)", "DOP853 points", "DOP853 (s)")
    row(*["---"] * 7)
    for name in options.names:
        (path,) = *CASES.glob(f"*/{name}.json"), *TRAINED.glob(f"{name}.json")
        make = partial(load, path)
        ours, count, complete, memory = in_own_process(with_peak_memory, make, options.seconds)
        theirs, their_count, ended = in_own_process(time_baseline, make(), options.seconds)
        cells = count, "yes" if complete else "no", f"{ours:.2f}", round(memory), their_count
        row(name, *cells, f"{'' if ended else 'over '}{theirs:.1f}")


if __name__ == "__main__":
    main()
