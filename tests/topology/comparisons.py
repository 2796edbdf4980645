"""Random networks, and the comparison of each result with an oracle or another engine."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise, product

import numpy as np
from scipy import ndimage

from symmorse import MLP, Budget, Layer, topology
from symmorse.analysis.shape import betti_numbers
from symmorse.enclosure.rounding import quiet
from symmorse.networks.walk import estimates
from symmorse.topology import betti
from symmorse.topology.result import bounds_of
from symmorse.topology.smooth.extrema import smooth_extrema
from symmorse.topology.smooth.surface import Surface
from tests.oracles.faces import Faces, elder_bars
from tests.regions.degenerate import degenerate_network, gaussian_network, with_a_tie

STEPS = 60_000


def folds(random, inputs, classes=2):
    """Signed sums of |xᵢ − a| in skew coordinates, folded again: rich in holes of all degrees."""
    rows = [[int(i == j) for j in range(inputs)] for i in range(inputs)]
    if random.random() < 0.5:
        rows.append([random.randint(-1, 1) for _ in range(inputs)])
    absolute = {"name": "leaky_relu", "alpha": -1}
    first = Layer(rows, [random.choice([0, 0, 1]) for _ in rows], absolute)
    sums = [[random.choice([0, 1, 1, -1]) for _ in rows] for _ in range(2)]
    second = Layer(sums, [random.randint(-2, 0) for _ in sums], random.choice([absolute, "relu"]))
    scores = [[random.choice([1, 1, 0, -1]) for _ in sums] for _ in range(classes)]
    last = Layer(scores, [Fraction(random.randint(-2, 2), 2) for _ in scores])
    return MLP([first, second, last], random.choice([None, (-3, 3), (-2, 1)]))


def typed_scalar(random, most_inputs=2):
    network = degenerate_network(random, most_inputs)
    if random.random() < 0.3:
        network = folds(random, random.randint(1, most_inputs))
    return network.then([[1] + [0] * (network.outputs - 1)])


def wavy(random, inputs, outputs, activation="tanh"):
    """Steep enough to have several components or minima, on a box with inexact walls."""
    widths = [inputs, *random.choice([[8], [6, 6], [12]]), outputs]
    sides = [(Fraction(-random.randint(5, 9), 3), Fraction(random.randint(5, 9), 3))] * inputs
    network = gaussian_network(widths, random.randrange(2**32), activation, sides)
    first, *rest = network.layers
    network = network.with_layers([Layer(first.W * 2, first.b * 4, first.activations), *rest])
    centre = [Fraction(random.randint(-9, 9), 7) for _ in range(inputs)]
    shift = -values(network, np.array(centre, dtype=float)[:, None])[:, 0]
    return network.then(np.eye(outputs), shift + [random.gauss(0, 0.03) for _ in shift])


def values(network, x):
    return list(estimates(network.layers, x))[-1][1]


def on_grid(network, count):
    ticks = [np.linspace(float(a), float(b), count) for a, b in network.domain.sides]
    x = np.array([axis.ravel() for axis in np.meshgrid(*ticks, indexing="ij")])
    return values(network, x).reshape(-1, *[count] * network.inputs)


def check_linear_betti(network):
    result, oracle = topology.betti_numbers(network), Faces(network)
    assert result.complete
    for label in range(network.outputs):
        pieces = [piece for piece in result.components if piece.label == label]
        expected = oracle.components(label)
        assert len(pieces) == len(expected)
        for cells in expected:
            (piece,) = (piece for piece in pieces if oracle.holds(cells, piece.point))
            assert (*piece.betti, 0) == oracle.homology(cells)
            assert piece.bounded == oracle.is_bounded(cells)
    return result


def check_linear_landscape(network):
    oracle, found = Faces(network, closed=True), topology.extrema(network)
    levels = oracle.levels()
    for extremum, level in ((found.minimum, levels[0]), (found.maximum, levels[-1])):
        assert extremum.exact == level == network.exact_value(extremum.point)[0]
        assert all(
            a <= t <= b for t, (a, b) in zip(extremum.point, network.domain.sides, strict=True)
        )
    bars = topology.barcode(network).bars
    expected = [(bounds_of(a), None if b is None else bounds_of(b)) for a, b in oracle.bars()]
    assert Counter((bar.birth, bar.death) for bar in bars) == Counter(expected)
    for bar in bars[1:]:
        assert bounds_of(network.exact_value(bar.saddle.exact)[0]) == bar.death
        assert bars[bar.joins].birth <= bar.birth


def check_critical_cells(network):
    """On all of Rⁿ, the cells at a level account for all that changes there."""
    oracle, cells = Faces(network), topology.critical_cells(network).cells
    levels = Faces(network, closed=True).levels()
    gap = min((b - a for a, b in pairwise(levels)), default=Fraction(1)) / 2
    plateaus = {oracle.value_on(face) for face in oracle.faces if not face.codimension()}
    assert {cell.value for cell in cells if cell.plateau} == plateaus - {None}
    assert {cell.value for cell in cells} <= set(levels)
    for level in levels:
        own = [cell.indices for cell in cells if cell.value == level]
        found = np.sum([[0] * (network.inputs + 1), *own], 0)
        expected = oracle.relative_homology(level - gap, level + gap)
        assert (found <= expected).all() if network.domain else tuple(found) == expected
    for cell in cells:
        assert network.exact_value(cell.point) == (cell.value,)
        assert network.domain is None or cell.point in network.domain


def check_sample_groups(network, random):
    """Samples on a lattice that takes in the walls, against the cells of the closed box."""
    sides = network.domain.sides if network.domain else [(-3, 3)] * network.inputs
    lattice = list(product(*([a + (b - a) * Fraction(k, 4) for k in range(5)] for a, b in sides)))
    samples = random.sample(lattice, min(12, len(lattice)))
    oracle, result = Faces(network, closed=True), topology.sample_groups(network, samples)
    pieces = [cells for label in range(network.outputs) for cells in oracle.components(label)]
    places = [next((k for k, p in enumerate(pieces) if oracle.holds(p, x)), None) for x in samples]
    assert result.complete
    for i, j in combinations(range(len(samples)), 2):
        assert result.together(i, j) == (places[i] == places[j] is not None)


def _shapes(pieces):
    return Counter((piece.label, piece.betti, piece.bounded) for piece in pieces)


@quiet
def check_enclosures_on_a_linear_network(network):
    """The engines for smooth networks take kinks too, where the exact answer is known."""
    exact = topology.betti_numbers(network).components
    decided, _, _ = betti._of_smooth(network, Budget(steps=STEPS))
    for label, pieces in decided.items():
        if all(piece.bounded is not None for piece in pieces):
            assert _shapes(pieces) == _shapes(p for p in exact if p.label == label)
    scalar = network.then([[1] + [0] * (network.outputs - 1)])
    truth = topology.extrema(scalar)
    *found, _ = smooth_extrema(Surface(scalar, scalar.domain, Budget(steps=STEPS)))
    for extremum, known in zip(found, (truth.minimum, truth.maximum), strict=True):
        low, high = extremum.value
        assert low <= known.exact <= high
        assert low <= scalar.exact_value(extremum.point)[0] <= high
    return bool(decided)


def _grid_betti(inside):
    """Of the cubes whose corners are all inside, in two or three dimensions."""
    n, euler = inside.ndim, 0
    for axes in product((False, True), repeat=n):
        cubes = inside
        for axis in np.flatnonzero(axes):
            cubes = np.delete(cubes, 0, axis) & np.delete(cubes, -1, axis)
        euler += (-1) ** sum(axes) * int(cubes.sum())
    pieces = ndimage.label(inside)[1]
    cavities = ndimage.label(np.pad(~inside, 1, constant_values=True), np.ones([3] * n))[1] - 1
    return [pieces, cavities] if n == 2 else [pieces, pieces + cavities - euler, cavities]


def betti_on_grid(network, count):
    """Float64, not a proof."""
    winners = on_grid(network, count).argmax(0)
    return [_grid_betti(winners == label) for label in range(network.outputs)]


def check_smooth_landscape(network, random):
    """Against a grid, and the three engines against one another at a random level."""
    extrema = topology.extrema(network, Budget(steps=STEPS))
    result = topology.barcode(network, Budget(steps=STEPS))
    heights = on_grid(network, {1: 2001, 2: 81, 3: 21}[network.inputs])[0]
    assert extrema.minimum.value[0] <= heights.min() + 1e-12
    assert extrema.maximum.value[1] >= heights.max() - 1e-12
    if not (result.complete and extrema.complete):
        return False
    assert np.isclose(result.bars[0].birth, extrema.minimum.value, rtol=1e-7, atol=1e-7).all()
    assert sum((-1) ** point.index for point in result.points) == 1

    numbers = np.arange(heights.size).reshape(heights.shape)
    edges = np.concatenate(
        [np.stack([np.delete(numbers, -1, k), np.delete(numbers, 0, k)], -1).reshape(-1, 2)
         for k in range(network.inputs)]
    )  # fmt: skip
    slack = np.abs(np.diff(heights.ravel()[edges])).max() * network.inputs
    sampled = [(a, b or 1e9) for a, b in elder_bars(heights.ravel().tolist(), edges.tolist())]
    proved = [(bar.birth[0], (bar.death or [1e9])[0]) for bar in result.bars]
    for these, those in ((proved, sampled), (sampled, proved)):
        for bar in (bar for bar in these if bar[1] - bar[0] > 2 * slack):
            assert np.abs(np.subtract(those, bar)).max(1).min() <= slack

    ends = sorted({point.value[0] for point in result.points} | {extrema.maximum.value[1] + 1})
    level = sum(random.choice(list(pairwise(ends)))) / 2
    below = betti_numbers(network, level=level, timeout=Budget(steps=STEPS))
    if below.classes[0] is not None:
        assert below.classes[0][0] == sum(a < level < b for a, b in proved)
        assert below.euler[0] == sum((-1) ** p.index for p in result.points if p.value[0] < level)
    return True


def tied_integer_network(random, inputs):
    """Too large for the oracle, and full of ties."""
    shapes = list(pairwise([inputs, inputs + random.randint(1, 3), 3, random.randint(2, 3)]))
    weights = [[[random.randint(-2, 2) for _ in range(n)] for _ in range(m)] for n, m in shapes]
    biases = [[random.randint(-1, 1) for _ in range(m)] for _, m in shapes]
    sigma = {"name": "leaky_relu", "alpha": random.choice([0, -1, -1])}
    return with_a_tie(MLP.of(weights, biases, sigma, random.choice([None, (-2, 2)])), random)


def check_shuffled(network, random):
    """Another order of neurons, inputs and classes gives other moves and Morse functions."""
    orders = [random.sample(range(width), width) for width in network.layer_widths]
    layers = [
        Layer(layer.W.select(rows, columns), layer.b.select(rows), layer.activations)
        for layer, (columns, rows) in zip(network.layers, pairwise(orders), strict=True)
    ]
    before = topology.betti_numbers(network)
    after = topology.betti_numbers(network.with_layers(layers))
    renamed = Counter((orders[-1][p.label], p.betti, p.bounded) for p in after.components)
    assert _shapes(before.components) == renamed
    return before
