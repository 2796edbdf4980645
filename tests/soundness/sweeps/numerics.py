"""The batched bounds against rationals and Arb, and the box search against what it must find."""

import operator
from fractions import Fraction

import numpy as np
from flint import ctx

from symmorse import MLP, Budget, Layer, Matrix
from symmorse.enclosure import jet_at
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.exact import ball
from symmorse.morse.search import search_mlp
from symmorse.morse.search.mlp import MlpProblem
from symmorse.morse.search.zero_tests import has_no_zero, newton_image
from symmorse.networks import Box, activation
from tests.oracles import enclosures
from tests.oracles.box_search import SMOOTH, critical_points_slowly, mirrored, random_network
from tests.oracles.graphs import SMOOTH_STEPS, random_graph
from tests.oracles.sampled_critical_points import sampled_points
from tests.soundness.harness import sweep

FORMULAS = [
    *("t/(1 + exp(-t))", "t*(1 + erf(t/sqrt(2)))/2", "t*tanh(softplus(t))", "t**3 - t", "sin(3*t)"),
    *("sqrt(1 + t**2)", "exp(-t**2)", "log(t)", "1/(t - 1/3)", "sqrt(t**2)", "t**(-1/2)"),
]
CUSTOM = [{"expr": formula} for formula in FORMULAS]
NAMED = ["gelu", "gelu_tanh", "silu", "mish", "sin", "cos", "square"]
KINKED = ["relu", "leaky_relu", "elu", {"name": "elu", "alpha": "1/3"}, "identity"]
exact = np.vectorize(Fraction, otypes=[object])


def generator(random):
    return np.random.default_rng(random.getrandbits(32))


def any_network(random, families, scales, outputs=1, depths=(1, 2, 2, 3, 4, 6)):
    hidden = [random.randint(1, 4) for _ in range(random.choice(depths))]
    widths, scale = [random.randint(1, 3), *hidden, outputs], random.choice(scales)
    typed = random.random() < 0.3
    return random_network(
        random.getrandbits(32), widths, random.choice(families), scale, typed
    ), scale


def holds(box, x):
    return all(low <= t <= high for (low, high), t in zip(box, x, strict=True))


@sweep(5000)
@quiet
def chains_of_ball_arithmetic(random):
    """From underflow to overflow, with the true operands at the rims of their balls."""
    numbers = generator(random)

    def operand():
        mid = numbers.normal(size=(3, 3)) * 2.0 ** random.choice([0, 0, 0, -30, -540, -1060, 500])
        rad = np.abs(mid) * random.choice([0, 0, 1e-17, 0.3, 2])
        return Ball(mid, rad), exact(mid) + exact(rad) * numbers.choice([-1, 1], (3, 3))

    found, truth = operand()
    for operation in random.choices(
        [operator.add, operator.sub, operator.mul, operator.matmul], k=4
    ):
        found, truth = map(operation, (found, truth), operand(), strict=False)
        assert (found.lower <= truth).all() and (truth <= found.upper).all()
    return bool(np.isfinite(found.rad).any())


@sweep(4000)
def ranges_and_expansions_of_activations(random):
    check = random.choice([enclosures.check_ranges, enclosures.check_expansion])
    check(
        activation(random.choice(random.choice([SMOOTH, KINKED, NAMED, CUSTOM]))),
        random.getrandbits(32),
    )


@sweep(4000)
def taylor_models_of_the_gradient(random):
    families = [["tanh"], ["sigmoid", "tanh"], SMOOTH, SMOOTH + KINKED, NAMED, CUSTOM[:7]]
    network, scale = any_network(random, families, [0.5, 1, 1, 2, 8, 60])
    boxes = enclosures.random_boxes(numbers := generator(random), network.inputs, 2)
    return enclosures.check_gradient_models(network, Ball(boxes.mid, boxes.rad / scale), numbers)


@sweep(1500)
def deep_networks(random):
    families = [["tanh"], SMOOTH, ["tanh", "identity"], ["gelu", "sin", "square", "tanh"]]
    network, _ = any_network(random, families, [0.5, 1, 1, 3], depths=(4, 5, 8, 9, 12, 20))
    boxes = enclosures.random_boxes(numbers := generator(random), network.inputs, 2)
    check = random.choice([enclosures.check_gradient_models, enclosures.check_hessians])
    return check(network, boxes, numbers)


@sweep(2000)
def graphs_with_products_and_norms(random):
    graph, _ = random_graph(random, SMOOTH_STEPS, random.choice([3, 6, 12]), outputs=1)
    boxes = enclosures.random_boxes(numbers := generator(random), graph.inputs, 2)
    enclosures.check_outputs_and_jacobians(graph, boxes, numbers)
    check = random.choice([enclosures.check_gradient_models, enclosures.check_hessians])
    return check(graph, boxes, numbers)


@sweep(2000)
def outputs_and_jacobians(random):
    families = [SMOOTH, SMOOTH + KINKED, KINKED, SMOOTH + CUSTOM]
    network, _ = any_network(random, families, [1e-300, 1e-3, 1, 1, 3, 30, 1e30, 1e300], 2)
    boxes = enclosures.random_boxes(numbers := generator(random), network.inputs, 2)
    enclosures.check_outputs_and_jacobians(network, boxes, numbers)


@sweep(6000)
@quiet
def no_box_around_a_centre_of_symmetry_is_discarded(random):
    families = [["tanh"], SMOOTH, [*SMOOTH, "elu"]]
    half, _ = any_network(random, families, [1e-100, 1, 3, 10, 30, 1000], depths=(1, 2, 3, 4))
    numbers, n = generator(random), half.inputs
    centre = [Fraction(random.randint(-8, 8), 4) for _ in range(n)]
    problem = MlpProblem(mirrored(half, centre))
    radii = 2.0 ** (numbers.integers(-40, 2, (24, 1)) - numbers.integers(3, size=(24, n)))
    t = numbers.choice([-1, -0.5, 0, 1], radii.shape)
    boxes = Ball(np.array(centre, dtype=float) - radii * t, radii)
    terms = problem.linearize(boxes).terms
    image = newton_image(terms)
    assert not has_no_zero(terms).any() and not problem.excludes(boxes).any()
    assert (image.lower <= t).all() and (t <= image.upper).all()


@sweep(1200)
def a_centre_of_symmetry_on_planes_and_walls(random):
    half, _ = any_network(random, [["tanh"], SMOOTH], [1, 1, 2, 5], depths=(1, 1, 2))
    centre = [Fraction(random.randint(-9, 9), random.choice([1, 3])) for _ in range(half.inputs)]
    network = mirrored(half, centre)
    gaps = [1, 1, 1, 3, Fraction(1, 7), Fraction(1, 10**30), 0, -Fraction(1, 10**30)]
    box = Box([(t - random.choice(gaps), t + 1) for t in centre])
    found = search_mlp(network, box, Budget(steps=600))
    listed = [point for point in found.points if holds(point.box, centre)]
    if centre not in box:
        assert not listed
    elif not listed:
        assert any(holds(sides, centre) for sides in found.open_boxes)
    else:
        (point,) = listed
        with ctx.workprec(300):
            value, _, hessian = jet_at(network, list(map(ball, centre)), 300)
            signs = [c > 0 for c in hessian.charpoly().coeffs()]
        # Descartes' rule counts the positive eigenvalues, as all are real.
        assert half.inputs - point.index == np.count_nonzero(np.diff(signs))
        assert holds([point.value], [value])
    return bool(listed) or found.complete


@sweep(300)
def the_slow_search_in_arb(random):
    widths = random.choice([[1, 5, 1], [1, 3, 3, 1], [1, 2, 2, 2, 2, 1], [2, 4, 1], [2, 3, 3, 1]])
    network = random_network(random.getrandbits(32), widths, [*SMOOTH, "tanh"], 1.5)
    box = Box.of(("-4/3", 1.7), widths[0])
    expected, found = (
        critical_points_slowly(network, box, 400),
        search_mlp(network, box, Budget(steps=5000)),
    )
    if expected is None or not found.complete:
        return False
    assert len(found.points) == len(expected)
    for x, index in expected:
        assert [point.index for point in found.points if holds(point.box, x)] == [index]
    return True


@sweep(1000)
def samples_shuffled_neurons_a_change_of_input_and_a_split(random):
    n = random.choice([1, 2, 2, 2, 3])
    widths = [
        n,
        *[random.randint(n + 2, 8) for _ in range(random.choice([1, 2, 2, 4]) if n < 3 else 1)],
        1,
    ]
    family = random.choice([["tanh"], ["tanh"], SMOOTH, ["tanh", {"expr": "sin(t)"}]])
    network = random_network(random.getrandbits(32), widths, family, random.choice([0.7, 1]))
    whole = search_mlp(network, Box.of((-2, 2), n), Budget(steps=3000))
    if not whole.complete:
        return False
    for x, index in sampled_points(network, [(-2, 2)] * n):
        assert any(p.index == index and abs(x - p.x).max() < 1e-6 for p in whole.points)
    # The twin is −Φ(scale·y + 1), which exchanges minima and maxima.
    scale, cut = (
        Fraction(random.choice(["-1", "1/3", "1e-9", "-7e5"])),
        Fraction(random.randint(-9, 9), 5),
    )
    first, second, *rest = network.layers
    order = Matrix.identity(first.outputs).select(
        chosen := random.sample(range(first.outputs), first.outputs)
    )
    shuffled = Layer(order @ first.W, order @ first.b.entries, [first.sigmas[k] for k in chosen])
    change = Layer(Matrix.identity(n) * scale, [1] * n)
    twin = MLP([change, shuffled, Layer(order.T), second, *rest, Layer([[-1]])])
    points = []
    for side in (-2, cut), (cut, 2):
        box = Box([sorted((t - 1) / scale for t in ends) for ends in [side, *[(-2, 2)] * (n - 1)]])
        part = search_mlp(twin, box, Budget(steps=6000))
        if not part.complete:
            return False
        points += [(float(scale) * np.array(p.x) + 1, n - p.index) for p in part.points]
    assert len(points) == len(whole.points)
    for x, index in points:
        assert any(p.index == index and abs(x - p.x).max() < 1e-6 for p in whole.points)
    return True
