"""Loading and analysing a large network, and single ranks, against FLINT's `fmpz_mat.rank`."""

import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from flint import fmpz_mat

import symmorse

# A child's ru_maxrss starts from its parent's, so the memory is measured first.
PEAK_MEMORY = """
import resource, sys, symmorse
symmorse.analyze(symmorse.load(sys.argv[1], "tanh"))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def flint_rank(W):
    """The peer: scale by a power of two to integers, make the matrix tall, take the rank."""
    tall = (W if W.shape[0] >= W.shape[1] else W.T).astype(np.float64)
    integers = np.ldexp(tall, 24 - np.frexp(tall[tall != 0])[1].min())
    return fmpz_mat(*tall.shape, list(map(int, integers.ravel().tolist()))).rank()


def timed(work, *arguments):
    """The result, and the best of three times."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work(*arguments)
        times.append(time.process_time() - start)
    return result, min(times)


def matrices(random):
    def normal(*shape):
        return random.normal(size=shape).astype(np.float32)

    dead, sums = normal(256, 256), normal(256, 256).astype(np.float64)
    dead[::5], dead[1] = 0, -dead[2]
    sums[:20] = sums[20:40] + sums[40:60]
    yield "1024×1024, full rank", normal(1024, 1024)
    rotation = np.linalg.qr(random.normal(size=(1024, 1024)))[0]
    skewed = (rotation * np.logspace(0, -14, 1024)) @ rotation.T[::-1]
    yield "1024×1024, ill-conditioned", skewed.astype(np.float32)
    yield "512×784, a rank-8 product rounded to float32", normal(512, 8) @ normal(8, 784)
    yield "512×784, exactly rank 8", np.rint(9 * normal(512, 8)) @ np.rint(9 * normal(8, 784))
    yield "256×256, dead and repeated rows", dead
    yield "256×256, rows that are sums of others", sums


def main():
    random = np.random.default_rng(0)
    shapes = pairwise((784, 512, 512, 1))
    weights = [(random.normal(size=(m, n)) / n**0.5).astype(np.float32) for n, m in shapes]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.npz")
        np.savez(path, **{f"{k}.weight": W for k, W in enumerate(weights)})
        peak = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, path]))
        _, ours = timed(lambda: symmorse.analyze(symmorse.load(path, "tanh")))
    _, peer = timed(lambda: [flint_rank(W) for W in weights])
    print("| Job | symmorse (s) | fmpz_mat.rank (s) | Ratio |\n|---|---|---|---|")
    job = f"Load and analyse 784-512-512-1, in {peak:.0f} MB"
    print(f"| {job} | {ours:.3f} | {peer:.3f} | {peer / ours:.1f} |")
    for name, W in matrices(random):
        rank, ours = timed(lambda W: symmorse.Matrix(W).rank(), W)
        expected, peer = timed(flint_rank, W)
        assert rank == expected
        print(f"| {name} | {ours:.3f} | {peer:.3f} | {peer / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
