"""Bifurcation diagrams and a radius, against one ordinary analysis of the same network."""

import math
import time
from itertools import pairwise

import numpy as np

import symmorse
from symmorse import MLP, Layer
from symmorse.families import events


def timed(work):
    """The result, and the best of three times."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def random_network(widths, seed):
    random = np.random.default_rng(seed)
    layers = [(m, n, 3 if n == widths[0] else 1.5) for n, m in pairwise(widths)]
    weights = [random.normal(0, gain / n**0.5, (m, n)).round(4).tolist() for m, n, gain in layers]
    biases = [random.normal(0, gain / 2, m).round(4).tolist() for m, _, gain in layers]
    return MLP.of(weights, biases, domain=(-2, 2))


def with_symbols(network, places):
    """Each (layer, row, column) becomes a symbol that ranges 2 to either side; −1 is the bias."""
    tables = [[list(row) for row in layer.W.beside(layer.b).rows] for layer in network.layers]
    ranges = {}
    for name, (k, i, j) in zip("abc", places, strict=False):
        ranges[name], tables[k][i][j] = (tables[k][i][j] - 2, tables[k][i][j] + 2), name
    layers = (
        Layer([row[:-1] for row in table], [row[-1] for row in table], layer.activations)
        for table, layer in zip(tables, network.layers, strict=True)
    )
    return network.with_layers(layers), ranges


def jobs():
    deep, himmelblau = random_network((2, 32, 32, 1), 0), symmorse.example("himmelblau")
    yield "a first weight", deep, [(0, 0, 0)]
    yield "an inner weight", deep, [(1, 0, 0)]
    yield "a last weight", deep, [(2, 0, 0)]
    yield "two biases (himmelblau)", himmelblau, [(0, 2, -1), (0, 4, -1)]
    yield "two last weights", random_network((2, 16, 1), 0), [(1, 0, 0), (1, 0, 1)]
    yield "a first weight and a bias", random_network((2, 16, 1), 1), [(0, 0, 0), (0, 1, -1)]


def main():
    events._SECONDS_ALONE = math.inf  # one process, so that its CPU time is all the work
    print("| Network | Varied | Count lists | Left open | Seconds | One analysis | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for name, network, places in jobs():
        family, ranges = with_symbols(network, places)
        _, one = timed(lambda network=network: symmorse.analyze(network))
        result, ours = timed(lambda f=family, r=ranges: symmorse.analyze(f, vary=r, timeout=None))
        kinds, share = len({cell.indices for cell in result.cells}), result.diagram.open_share
        row = f"{kinds} | {share:.1e} | {ours:.2f} | {one:.4f} | {ours / one:.0f}"
        print(f"| {network} | {name} | {row} |", flush=True)
    for network in (symmorse.example("himmelblau"), random_network((2, 32, 32, 1), 0)):
        result, ours = timed(lambda network=network: symmorse.stable_radius(network))
        print(f"{network}: radius {float(result.radius):g} is proved in {ours:.2f} s")


if __name__ == "__main__":
    main()
