"""Every kind of answer about a family, against ordinary analyses of its members."""

from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import sympy

from symmorse import MLP, Budget, Matrix, NeuralODE, analyze
from symmorse.enclosure import jet_at
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.exact.formulas import holds_at
from symmorse.exact.rank_conditions import full_rank_condition
from symmorse.families.equations import singularity
from symmorse.families.forms import Derivatives
from symmorse.families.perturbations import likely_to_differ
from symmorse.families.symbols import symbol, symbols_of
from tests.oracles.families import SMOOTH, check_cells, counts, random_family, random_gated_family
from tests.oracles.graphs import SMOOTH_STEPS, random_graph
from tests.soundness.harness import sweep

STEPS = 15_000
RATIONAL = ["{}", "{}", "-{}", "2*{} + 1", "{}**2 - 1"]


def varied(random, network):
    ranges = {
        name: (-random.randint(1, 3), F(random.randint(1, 30), 10)) for name in symbols_of(network)
    }
    found = analyze(network, vary=ranges, timeout=Budget(steps=STEPS)).diagram
    return found, check_cells(network, found, random)


@sweep(300)
def one_parameter(random):
    network = random_family(random, random.randint(1, 2), "a", [*SMOOTH, "elu", "silu", "sin"])
    return varied(random, network.on(("-2.1", 2)))[1]


@sweep(100)
def two_parameters(random):
    return varied(random, random_family(random, random.randint(1, 2), "ab", depth=1).on((-2, 2)))[1]


@sweep(100)
def gated(random):
    return varied(random, random_gated_family(random, random.randint(1, 2), "a").on((-2, 2)))[1]


@sweep(200)
def whole_line(random):
    network = random_family(random, 1, "a", [*SMOOTH, "elu"], random.choice([1, 1, 1, 2]), RATIONAL)
    found, compared = varied(random, network)
    for cell in found.cells:
        for end, inward in zip(found.interval(cell), (1, -1), strict=True):
            if not isinstance(end, float):  # far inside the gap, next to an exact end
                near = network.substitute({"a": F(str(end.evalf(30))) + F(inward, 10**12)})
                assert counts(near) in (None, cell.indices)
    return compared


@sweep(20)
def flows(random):
    rate, weight = (F(random.randint(1, 6), 4) for _ in range(2))
    field = random.choice([["h2", f"a*sin(h1) - {rate}*h2"], ["0", f"{rate}*h1**3 + a*h1"]])
    network = NeuralODE([[1], [weight]], field, [[1, random.choice([-1, "a"])]], domain=(-2, 2))
    found = analyze(network, vary={"a": (-2, 1)}, timeout=Budget(steps=30 * STEPS)).diagram
    return check_cells(network, found, random, 2)


@sweep(200)
def common_class(random):
    widths = random.choice([(1, 2, 1), (2, 2, 1), (2, 3, 1), (2, 2, 2, 1)])
    entries = [-1, 0, 1, 1, 2, "a", "b", "-a"]
    weights = [[random.choices(entries, k=n) for _ in range(m)] for n, m in pairwise(widths)]
    network = MLP.of(weights, activation=random.choice([*SMOOTH, "elu"]))
    conditions = ["{} > 0", "{} >= 0", "{}**2 < 1", "1 <= {} <= 2", "{} == 0", "{} < -1"]
    assumed = [random.choice(conditions).format(name) for name in symbols_of(network)]
    result = analyze(network, assume=assumed, timeout=Budget(steps=10 * STEPS)) if assumed else None
    if result is None or result.morse_class is None:
        return False
    for _ in range(20):
        values = {symbol(name): sympy.Rational(random.randint(-8, 8), 4) for name in result.symbols}
        if all(holds_at(condition, values) for condition in result.assumptions):
            member = network.substitute(values)
            found = counts(member)
            assert (
                found is None
                or (found if found == "C3" else f"C{1 + any(found)}") == result.morse_class
            )
            assert all(
                rank in (None, W.W.rank())
                for rank, W in zip(result.ranks, member.layers, strict=True)
            )
    return True


@sweep(200)
def radius(random):
    inputs = random.randint(1, 2)
    network = (random_family if random.random() < 0.7 else random_gated_family)(
        random, inputs, ""
    ).on((-2, 2))
    distance = F(1, random.choice([10, 30, 100, 1000]))
    result = analyze(network, radius=distance, timeout=Budget(steps=STEPS))
    if result.stable is False:
        assert counts(result.stability.verdict.witness) != result.indices
    if result.stable:
        places = [
            np.array([random.choice([-2.0, 2.0, random.uniform(-2, 2)]) for _ in range(inputs)])
        ]
        places += [np.array(point.x) for point in result.critical_points.points[:1]]
        for other in likely_to_differ(network, distance, places):
            assert counts(other) in (None, result.indices)
    return result.stable is not None


@sweep(600)
def rank_conditions(random):
    rows, columns = random.randint(1, 4), random.randint(1, 4)
    entries = [0, 0, 1, 1, -1, 2, "a", "b", "a - 1", "a*b"]
    W = Matrix([random.choices(entries, k=columns) for _ in range(rows)])
    condition = full_rank_condition(W)
    for _ in range(8):
        values = {symbol(name): sympy.Integer(random.randint(-1, 2)) for name in "ab"}
        assert holds_at(condition, values) == W.substitute(values).has_full_rank()


@sweep(600)
@quiet
def affine_forms(random):
    """They hold the derivatives of a corner of the cube of weights, at a corner of the box."""
    inputs, size = random.randint(1, 3), 10 ** random.uniform(-6, 0)
    graph, _ = random_graph(random, SMOOTH_STEPS, random.randint(1, 5), inputs, 1)
    distance = F(random.choice([0, 1, 1]), 10 ** random.randint(1, 6))
    centre = np.array([[random.uniform(-2, 2) for _ in range(inputs)]])
    t = np.array([1, *(random.choice([-1, 1, 1 / 2]) for _ in range(inputs))])
    x = [F(c) + F(size) * F(float(k)) for c, k in zip(centre[0], t[1:], strict=True)]
    jet = jet_at(next(likely_to_differ(graph, distance, centre)), x)
    enclosed = Derivatives(graph, inputs, distance)
    for order, exact in ((1, jet.gradient), (2, jet.hessian.tolist())):
        terms, error = enclosed(Ball(centre, 0 * centre + size), order)
        miss = np.abs(np.tensordot(t, terms[0], 1) - np.array(exact, dtype=float))
        assert not (miss > error[0] + 1e-15 * np.abs(terms[0]).sum(0)).any()


@sweep(600)
@quiet
def singular_matrices(random):
    """The equation holds at a point of the box where the matrix is singular."""
    n, numbers = random.randint(1, 4), np.random.default_rng(random.getrandbits(32))
    factor = numbers.integers(-4, 5, (n, n - 1))
    singular = (factor * numbers.choice([-1, 1], n - 1)) @ factor.T
    slope, noise = (M + M.T for M in numbers.integers(-8, 9, (2, n, n)) / 2 ** random.randint(3, 9))
    terms = np.stack([singular - slope - noise / 64, slope])[None]
    constant, linear, error = singularity(terms, np.abs(noise[None]) / 64)[0]
    assert not abs(constant + linear) > error
    return bool(np.isfinite(error))
