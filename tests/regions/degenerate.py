"""Random networks, most of them rich in coincidences, and their comparison with the oracle."""

from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np

from symmorse.budget import Budget
from symmorse.exact import Matrix
from symmorse.networks import MLP, Layer, PiecewiseLinear
from symmorse.regions import decision_regions
from symmorse.regions.linear.routes import linear_route
from tests.oracles.polyhedra import Polyhedra, holds_segment

SLOPES = [0, 0, 0, Fraction(1, 3), -1, 2, 1]


def gaussian_network(widths, seed, activation="relu", domain=None):
    random = np.random.default_rng(seed)
    weights = [random.normal(0, (2 / n) ** 0.5, (m, n)) for n, m in pairwise(widths)]
    return MLP.of(weights, [random.normal(0, 0.5, m) for m in widths[1:]], activation, domain)


def degenerate_network(random, most_inputs=3):
    inputs = random.randint(1, most_inputs)
    hidden = [random.randint(1, 4 if inputs < 3 else 3) for _ in range(random.randint(0, 3))]
    widths = [inputs, *hidden, random.choice([2, 2, 3, 4])]
    layers = []
    for number, (before, width) in enumerate(pairwise(widths)):
        biases = random.choice([[0], [-1, 0, 1], [-2, -1, 0, 1, 2, Fraction(1, 3)]])
        rows = []
        for _ in range(width):
            row = [*(random.randint(-2, 2) for _ in range(before)), random.choice(biases)]
            if rows and random.random() < 0.15:
                factor = random.choice([-2, -1, 0, 1])
                row = [factor * entry for entry in random.choice(rows)]
            rows.append(row)
        slopes = random.choice([[0], [random.choice(SLOPES)], SLOPES])
        sigmas = [PiecewiseLinear(Fraction(random.choice(slopes))) for _ in rows]
        plain = random.random() < (0.85 if number == len(hidden) else 0.1)
        layers.append(
            Layer([r[:-1] for r in rows], [r[-1] for r in rows], None if plain else sigmas)
        )
    sides = [sorted(random.sample([-2, -1, 0, Fraction(1, 2), 1, 3], 2)) for _ in range(inputs)]
    return MLP(layers, random.choice([None, sides]))


def integer_network(random):
    """Too large for the oracle, and still full of ties."""
    widths = random.choice([[1, 9, 9, 9], [2, 7, 5], [2, 4, 4, 4], [2, 12], [3, 4, 4], [4, 5]])
    sigma = PiecewiseLinear(Fraction(random.choice([0, 0, Fraction(1, 3), -1])))
    shapes = list(pairwise([*widths, random.randint(2, 4)]))
    weights = [[[random.randint(-3, 3) for _ in range(n)] for _ in range(m)] for n, m in shapes]
    biases = [[random.randint(-2, 2) for _ in range(m)] for _, m in shapes]
    sides = [(random.randint(-3, 0), Fraction(random.randint(1, 6), 2)) for _ in range(widths[0])]
    return with_a_tie(MLP.of(weights, biases, sigma, random.choice([None, sides])), random)


def with_a_tie(network, random):
    """All outputs are shifted to agree at some point, so that the classes compete."""
    sides = network.domain.sides if network.domain else [(-3, 3)] * network.inputs
    x = [low + (high - low) * Fraction(random.randint(1, 11), 12) for low, high in sides]
    *hidden, last = network.layers
    shift = Matrix.column(network.exact_value(x))
    return network.with_layers([*hidden, Layer(last.W, last.b - shift)])


def embedded(network, random):
    """The network behind a linear map from a box with more inputs, so that its rank is low.

    A corner of the box goes to the origin, where the kinks are, so that the walls matter.
    """
    inputs = random.randint(5, 9)
    rows = [[random.randint(-1, 2) for _ in range(inputs)] for _ in range(network.inputs)]
    sides = [(random.choice([-1, 0]), Fraction(1, random.randint(1, 2))) for _ in range(inputs)]
    corner = [random.choice(side) for side in sides]
    return MLP([Layer(rows, -Matrix(rows) @ corner), *network.layers], sides)


def rescaled(network, random):
    """Neurons scaled far beyond the range of doubles, and nudged by amounts that doubles lose."""
    layers, before = [], [1] * network.inputs
    for layer in network.layers:
        scales = [Fraction(10) ** random.choice([-400, -90, 0, 0, 90, 400]) for _ in layer.sigmas]
        if layer is network.layers[-1]:
            scales = scales[:1] * layer.outputs
        rows = [
            [scale * w / old for w, old in zip(row, before, strict=True)]
            for scale, row in zip(scales, layer.W.rows, strict=True)
        ]
        nudges = [Fraction(random.randint(-1, 1), 10 ** random.choice([16, 30])) for _ in scales]
        biases = [s * (b + e) for s, b, e in zip(scales, layer.b.entries, nudges, strict=True)]
        layers.append(Layer(rows, biases, layer.activations))
        before = scales
    return network.with_layers(layers)


def check_against_oracle(network, random):
    """Counts, points, borders, and paths between random points."""
    result, oracle = decision_regions(network), Polyhedra(network)
    pieces = [(part, m) for m in range(network.outputs) for part in oracle.components(m)]

    def piece_at(x):
        return next((i for i, piece in enumerate(pieces) if oracle.holds(*piece, x)), None)

    assert result.linear_regions == len(oracle.cells)
    assert result.counts == [sum(m == k for _, m in pieces) for k in range(network.outputs)]
    places = [piece_at(component.point) for component in result.components]
    assert set(places) == set(range(len(pieces)))
    assert [pieces[i][1] for i in places] == [c.label for c in result.components]
    assert result.find_borders(Budget()) == [
        (i, j)
        for (i, a), (j, b) in combinations(enumerate(places), 2)
        if oracle.border(*pieces[a], *pieces[b])
    ]

    sides = network.domain.sides if network.domain else [(-4, 4)] * network.inputs
    points = [component.point for component in result.components[:3]] + [
        tuple(low + (high - low) * Fraction(random.randint(1, 7), 8) for low, high in sides)
        for _ in range(3)
    ]
    for (a, here), (b, there) in combinations([(x, piece_at(x)) for x in points], 2):
        if here is None or there is None or (label := pieces[here][1]) != pieces[there][1]:
            continue
        corners = linear_route(network, a, b, label, Budget())
        assert (corners is not None) == (here == there)
        if corners:
            assert (corners[0], corners[-1]) == (a, b)
            assert all(holds_segment(network, label, p, q) for p, q in pairwise(corners))
