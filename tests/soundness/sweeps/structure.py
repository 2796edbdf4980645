"""The structural arguments, mostly on small integer weights, which often coincide exactly."""

import math
from fractions import Fraction as F
from itertools import pairwise

import mpmath
import numpy as np
from flint import fmpq_poly

from symmorse import MLP, Budget, InputError, Layer, Matrix, activation
from symmorse.exact.expressions import FUNCTIONS
from symmorse.exact.intervals import Interval, MaybeUndefined
from symmorse.morse import critical_points, is_constant, is_critical, is_degenerate
from symmorse.morse.structure.far_field import box_around_critical_points
from symmorse.networks import Box
from symmorse.networks.formula_bounds import formula_bounds
from symmorse.networks.tails import Tail
from symmorse.runtime import working_precision
from tests.oracles.sampled_critical_points import FORMULAS, check_against_samples, derivatives
from tests.soundness.harness import sweep

LOGISTIC = ["tanh", "sigmoid", "softplus"]
NAMED = [*LOGISTIC, "tanh", "identity"]
ANY = [*NAMED, "elu", *({"expr": text} for text in FORMULAS)]


def solved(network, steps=8000):
    return critical_points(network, Budget(steps=steps))


def integers(random, count, size=2):
    return [random.choice([-1, 1, random.randint(-size, size)]) for _ in range(count)]


def integer_network(random, widths, sigmas=NAMED):
    layers = [
        Layer(
            [integers(random, n) for _ in range(m)],
            random.choices([-1, 0, 0, 0, 1], k=m),
            random.choices(sigmas, k=m),
        )
        for n, m in pairwise(widths)
    ]
    return MLP([*layers, Layer([integers(random, widths[-1], 3)])])


def hidden_widths(random, layers=2, widest=3):
    return [random.randint(1, widest) for _ in range(random.randint(1, layers))]


def integer_box(random, n):
    return [sorted(random.sample(range(-2, 3), 2)) for _ in range(n)]


def peak_at(level):
    """Layers whose only critical point is a maximum at the level."""
    return [Layer([[1], [1]], [1 - level, -1 - level], "tanh"), Layer([[1, -1]])]


def slope_numerator(neurons):
    """Of Σ c·σ(w·x) as a rational function of q = eˣ, whose denominator is positive for q > 0."""
    top, bottom = fmpq_poly([0]), fmpq_poly([1])
    for sigma, w, c in neurons:
        k = abs(w) * (2 if sigma == "tanh" else 1)
        power = fmpq_poly([0] * k + [1])
        above, below = {
            "identity": (1, 1),
            "softplus": (power if w > 0 else 1, 1 + power),
            "sigmoid": (power, (1 + power) ** 2),
            "tanh": (4 * power, (1 + power) ** 2),
        }[sigma]
        top, bottom = top * below + bottom * above * c * w, bottom * below
    return top


@sweep(4000)
def one_layer_against_algebra(random):
    """With a common centre, the critical points are the roots of a polynomial in eˣ."""
    size = random.randint(2, 4)
    sigmas = random.choices(NAMED, k=size)
    rates, weights = random.choices([-3, -2, -1, 1, 2, 3], k=size), integers(random, size, 4)
    if random.random() < 0.5:  # the slopes cancel at the centre
        at_zero = {"tanh": 4, "identity": 4, "softplus": 2, "sigmoid": 1}
        *others, own = (at_zero[sigma] * w for sigma, w in zip(sigmas, rates, strict=True))
        weights = [*(own * c for c in weights[:-1]), -int(np.dot(others, weights[:-1]))]
    centre, unit = F(random.randint(-9, 9), 7), F(random.choice([3, 10])) ** random.randint(-2, 2)
    low, high = random.choice([(-math.inf, math.inf)] * 2 + integer_box(random, 1))
    domain = None if high == math.inf else (centre + low * unit, centre + high * unit)
    first = Layer([[w / unit] for w in rates], [-w * centre / unit for w in rates], sigmas)
    result = solved(MLP([first, Layer([weights])], domain))

    top = slope_numerator(zip(sigmas, rates, weights, strict=True))
    if top == 0:
        assert result.constant and result.morse_class == "C3"
        return True
    roots = sorted(
        (0.0 if q.real.contains(1) else math.log(q.real), multiplicity, float(q.real))
        for q, multiplicity in top.complex_roots()
        if q.imag == 0 and q.real > 0
    )
    roots = [root for root in roots if low < root[0] < high]
    wanted = "C1" if not roots else "C3" if any(m > 1 for _, m, _ in roots) else "C2"
    assert result.morse_class in (None, wanted) and not result.constant
    if result.complete:
        for point, (x, multiplicity, q) in zip(result.points, roots, strict=True):
            bend = np.polyval([float(c) for c in top.derivative().coeffs()][::-1], q)
            assert abs((point.x[0] - centre) / unit - x) < 1e-9
            assert point.index == (None if multiplicity > 1 else bend < 0)
    return result.complete


def check_sign_changes(result):
    """A complete list has a point wherever the slope clearly changes its sign."""
    ((low, high),) = result.network.domain.sides if result.network.domain else [(-12, 12)]
    x = np.linspace(float(low), float(high), 203)[1:-1]
    with np.errstate(all="ignore"):
        values, slopes, _ = derivatives(result.network, x[:, None])
    is_clear = (abs(slopes[:, 0]) > 1e-9 * (1 + abs(values))) & (abs(slopes[:, 0]) < 1e6)
    x, rises = x[is_clear], slopes[is_clear, 0] > 0
    for k in np.flatnonzero(rises[:-1] != rises[1:]):
        indices = {point.index for point in result.points if x[k] < point.x[0] < x[k + 1]}
        assert indices & {None, int(rises[k])}


@sweep(1500)
def chains_against_sampling(random):
    sigmas = ANY if random.random() < 0.25 else NAMED
    network = integer_network(random, [1, *hidden_widths(random)], sigmas)
    if random.random() < 0.5:
        network = MLP([*network.layers, *peak_at(F(random.randint(-4, 4), 2))])
    result = solved(network.on(random.choice([None, integer_box(random, 1)])), 3000)
    check_against_samples(result, search=False)
    if result.complete:
        check_sign_changes(result)
    return result.morse_class is not None


@sweep(1000)
def several_inputs_against_sampling(random):
    n, sigmas = random.choice([2, 2, 3]), ANY if random.random() < 0.15 else NAMED
    network = integer_network(
        random, [n, n + random.randint(0, 2), *hidden_widths(random)[1:]], sigmas
    )
    if random.random() < 0.2:
        network = MLP([*network.layers, *peak_at(F(random.randint(-4, 4), 2))])
    result = solved(network.on(random.choice([None, integer_box(random, n)])), 3000)
    check_against_samples(result)
    return result.morse_class is not None


def disguised(random, network):
    """The same map, with shuffled neurons and some of them rewritten by an identity."""
    layers = list(network.layers)
    for k in range(len(layers) - 1):
        here, after = layers[k : k + 2]
        neurons, shift = [], [F(0)] * after.outputs
        table = (here.W.rows, here.b.entries, here.sigmas, after.W.T.rows)
        for row, b, sigma, column in zip(*table, strict=True):
            times, parts = {
                "tanh": (-1, [(2, "sigmoid", 2)]),
                "sigmoid": (1, [(-1, "sigmoid", -1)]),
                "softplus": (0, [(-1, "softplus", 1), (1, "identity", 1)]),
                "relu": (0, [(-2, "relu", F(1, 2)), (1, "identity", 1)]),
            }.get(sigma.name if random.random() < 0.7 else "", (0, [(1, sigma, 2), (1, sigma, -1)]))
            shift = [s + times * c for s, c in zip(shift, column, strict=True)]
            neurons += [
                ([p * w for w in row], p * b, tau, [q * c for c in column]) for p, tau, q in parts
            ]
        random.shuffle(neurons)
        rows, biases, sigmas, columns = zip(*neurons, strict=True)
        layers[k] = Layer(rows, biases, sigmas)
        layers[k + 1] = Layer(Matrix(columns).T, after.b + Matrix.column(shift), after.activations)
    return network.with_layers(layers)


def signature(result):
    return sorted((str(point.index), round(point.value[0], 5)) for point in result.points)


@sweep(700)
def other_coordinates(random):
    n = random.choice([1, 1, 2])
    network = integer_network(random, [n, n + random.randint(0, 2), *hidden_widths(random)[1:]])
    shear = [[random.randint(1, 3) * (i <= j) for j in range(n)] for i in range(n)]
    scale = F(random.choice([-7, 5]), 3) ** random.randint(-9, 9)
    shift = [F(random.randint(-999, 999), 7) for _ in range(n)]
    moved = disguised(random, network).restricted(shift, (Matrix(shear) * scale).rows)
    first, second = solved(network, 3000), solved(moved, 3000)
    if None in (first.morse_class, second.morse_class):
        return False
    assert first.morse_class == second.morse_class
    if first.complete and second.complete:
        assert signature(first) == signature(second)
    return True


@sweep(600)
def split_domain(random):
    """The wall between the halves often holds critical points, which belong to neither."""
    n = random.choice([1, 2])
    network = integer_network(random, [n, n + random.randint(1, 2), *hidden_widths(random)[1:]])
    whole, *halves = (
        solved(network.on([side, (-2, 2)][:n]), 3000) for side in [(-2, 2), (-2, 0), (0, 2)]
    )
    if not whole.complete:
        return False
    for sign, half in zip((-1, 1), halves, strict=True):
        inside = [p for p in whole.points if min(sign * end for end in p.box[0]) > 0]
        assert len(half.points) == len(inside) or not half.complete
        assert all(any(math.dist(p.x, q.x) < 1e-6 for q in inside) for p in half.points)
    return all(half.complete for half in halves)


@sweep(1200)
def redundant_inputs_against_geometry(random):
    """A bowl in two combinations of the inputs, whose image of the box is a polygon."""
    n = random.randint(3, 5)
    Q, sides = np.array([integers(random, n), integers(random, n)]), integer_box(random, n)
    if np.linalg.matrix_rank(Q) < 2:
        return False
    lowest = Q @ [random.choice(side) for side in sides] + random.choices([-1, 0, 0, 1], k=2)
    rows = np.array([[1, 0], [0, 1], [-1, -1]])
    bowl = [Layer((rows @ Q).tolist(), (-rows @ lowest).tolist(), "softplus"), Layer([[1, 1, 1]])]
    normals = [np.array([-b, a]) for a, b in Q.T if a or b]
    ends = [np.sort((v @ Q)[:, None] * np.array(sides)).sum(0) for v in normals]
    is_reached = all(a < v @ lowest < b for v, (a, b) in zip(normals, ends, strict=True))
    result = solved(MLP(bowl, sides))
    assert result.morse_class in (None, "C3" if is_reached else "C1")
    assert all(abs(Q @ point.x - lowest).max() < 1e-9 for point in result.points)
    return result.morse_class is not None


@sweep(500)
def bottlenecks_against_values(random):
    """A peak after a layer of width 1 is reached if values lie on both sides of it."""
    n = random.choice([1, 2, 2])
    inner = integer_network(random, [n, random.randint(1, 4)])
    if random.random() < 0.5:  # a sum in separate variables
        rows = [[w * (j == i % n) for j in range(n)] for i, w in enumerate(integers(random, 4, 3))]
        first = Layer(rows, integers(random, 4), random.choices(LOGISTIC, k=4))
        inner = MLP([first, Layer([integers(random, 4, 3)], integers(random, 1))])
    sides = integer_box(random, n)
    samples = [[random.uniform(*side) for side in sides] for _ in range(30)]
    values = derivatives(inner, samples)[0]
    level = F(round(8 * random.choice(values)), 8)
    result = solved(MLP([*inner.layers, *peak_at(level)], random.choice([None, sides])), 3000)
    if values.min() + 1e-9 < level < values.max() - 1e-9:
        assert result.morse_class in ((None, "C2", "C3") if n == 1 else (None, "C3"))
    check_against_samples(result, search=False)
    return result.morse_class is not None


def with_point_at(random, widths, x, sigmas):
    """A network whose last weights are chosen, in floats, to make the gradient vanish at x."""
    normal = np.random.default_rng(random.randrange(2**32)).normal
    layers = [
        Layer(normal(size=(m, n)), normal(size=m), random.choices(sigmas, k=m))
        for n, m in pairwise(widths)
    ]
    unit = np.eye(widths[-1])
    slopes = np.array([derivatives(MLP([*layers, Layer([e])]), [x])[1][0] for e in unit])
    sizes = abs(slopes).max(1) + 1e-200
    kernel = np.linalg.svd((slopes / sizes[:, None]).T)[2][len(x) :]
    weights = normal(size=len(kernel)) @ kernel / sizes
    network = MLP([*layers, Layer([weights])])
    _, (gradient,), (hessian,) = derivatives(network, [x])
    is_clear = abs(np.linalg.eigvalsh(hessian)).min() > 1e-3 and abs(gradient).max() < 1e-10
    return network if is_clear else None


@sweep(400)
def a_planted_point_is_not_missed(random):
    n = random.choice([1, 2, 2])
    x = [random.gauss(0, random.choice([1, 4, 16])) for _ in range(n)]
    widths = [n, *(n + random.randint(1, 2) for _ in range(random.choice([1, 1, 2])))]
    network = with_point_at(random, widths, x, LOGISTIC)
    result = network and solved(network, 10_000)
    if not (result and result.complete):
        return False
    assert any(math.dist(point.x, x) < 1e-5 for point in result.points)
    return True


@sweep(1500)
def a_planted_point_is_not_in_the_far_field(random):
    n = random.choice([2, 2, 3])
    x = [random.gauss(0, random.choice([1, 4, 16])) for _ in range(n)]
    widths = [n, *(n + random.randint(1, 2) for _ in range(random.choice([1, 1, 2])))]
    sigmas = random.choice([["tanh"], ["sigmoid"], ["softplus"], ["elu"], [*NAMED, "elu"]])
    network = with_point_at(random, widths, x, sigmas)
    if network is None or any(layer.is_affine for layer in network.layers[:-1]):
        return False
    core = Box([(F(-1, 4), F(1, 4))] * n)
    box = box_around_critical_points(network, core, Budget(steps=3000))
    assert box is None or x in box
    return box is not None


@sweep(3000)
def constants(random):
    """A network minus its disguise is constant, and is not after a small change."""
    n, sigmas = random.randint(1, 3), [*NAMED, "relu", "leaky_relu", "elu"]
    first = integer_network(random, [n, *hidden_widths(random)], sigmas)
    second, layers = disguised(random, first), []
    for k, (a, b) in enumerate(zip(first.layers, second.layers, strict=True)):
        top = a.W.beside(Matrix.zeros(a.outputs, b.inputs)) if k else a.W
        bottom = Matrix.zeros(b.outputs, a.inputs).beside(b.W) if k else b.W
        layers.append(Layer(top.above(bottom), a.b.above(b.b), a.sigmas + b.sigmas))
    change = random.choice([0, F(1, 10 ** random.randint(0, 40))])
    domain = random.choice([None, integer_box(random, n)])
    verdict = is_constant(MLP([*layers, Layer([[1 + change, -1]])], domain), Budget(steps=10**5))
    if not change:
        assert not verdict.is_refuted
    elif verdict.is_proved:
        h = np.array([[random.uniform(*s) for _ in range(40)] for s in domain or [(-5, 5)] * n])
        for layer in first.layers:
            a = layer.W.floats @ h + layer.b.floats
            h = np.array([IN_FLOATS[s.name](row) for s, row in zip(layer.sigmas, a, strict=True)])
        assert np.ptp(h) < 1e-12
    return not verdict.is_undecided


IN_FLOATS = {
    "tanh": np.tanh,
    "sigmoid": lambda a: 1 / (1 + np.exp(-a)),
    "softplus": lambda a: np.logaddexp(0, a),
    "identity": lambda a: a,
    "relu": lambda a: np.maximum(a, 0),
    "leaky_relu": lambda a: np.maximum(a, a / 100),
    "elu": lambda a: np.where(a > 0, a, np.expm1(a)),
}


@sweep(2000)
def single_points(random):
    n = random.randint(1, 3)
    network = integer_network(random, [n, *hidden_widths(random, widest=4)], ANY[:-5] + ANY[-3:])
    x = random.choices([0, 0, 0, 1, -1], k=n)
    _, (gradient,), (hessian,) = derivatives(network, [x])
    critical, degenerate = is_critical(network, x), is_degenerate(network, x)
    if critical.is_proved:
        assert abs(gradient).max() < 1e-11
    if degenerate.is_proved:
        assert abs(np.linalg.eigvalsh(hessian)).min() < 1e-11 * (1 + abs(hessian).max())
    return not (critical.is_undecided or degenerate.is_undecided)


def formula_text(random, depth):
    if depth == 0:
        return random.choice(["t", "t", "t", "2", "(1/3)", "pi", "(t - 1)", "(-t)"])
    first, second = formula_text(random, depth - 1), formula_text(random, random.randrange(depth))
    return random.choice(
        [
            f"{random.choice(sorted(FUNCTIONS))}({first})",
            f"({first} {random.choice('++--**/')} {second})",
            f"({first})**({random.choice([2, 2, 3, -1, -2, '3/2', '-1/2'])})",
        ]
    )


IN_MPMATH = {name: getattr(mpmath, name, None) for name in FUNCTIONS} | {
    "sigmoid": lambda t: 1 / (1 + mpmath.exp(-t)),
    "softplus": lambda t: mpmath.log1p(mpmath.exp(t)),
}


def in_mpmath(expression, t):
    """Raises ArithmeticError where the formula is undefined, and OverflowError where it is huge."""

    def apply(node, arguments):
        if node.head == "pi":
            return +mpmath.pi
        if abs(arguments[0]) > 1e4:
            raise OverflowError
        power = node.head == "**" and mpmath.mpmathify(node.value)
        value = arguments[0] ** power if node.head == "**" else IN_MPMATH[node.head](*arguments)
        if not (isinstance(value, mpmath.mpf) and mpmath.isfinite(value)):
            raise ArithmeticError
        return value

    return expression.evaluate({"t": mpmath.mpmathify(t)}, mpmath.mpmathify, apply)


@sweep(3000)
@mpmath.workdps(50)
def formula_ranges(random):
    low, high = sorted(random.sample([-math.inf, -2, -1, 0, F(1, 3), 1, 3, math.inf], 2))
    ends = [end if abs(end) == math.inf else F(end) for end in (low, high)]
    side = Interval(*ends, *(isinstance(e, F) and random.random() < 0.5 for e in ends))
    try:
        expression = activation({"expr": formula_text(random, random.randint(1, 3))}).expression
        bounds = formula_bounds(expression, side)
        points = [t for t in (F(k, 3) for k in [*range(-7, 10), -40, 40]) if t in side]
        for value in (in_mpmath(expression, t) for t in [*points, side.middle]):
            slack = 1e-40 * (1 + abs(value))
            assert mpmath.mpmathify(bounds.low) - slack <= value
            assert value <= mpmath.mpmathify(bounds.high) + slack
    except InputError, MaybeUndefined, OverflowError:
        return False
    return True


@sweep(6000)
@mpmath.workdps(60)
def tails_of_formulas(random):
    """The bounds, the sign and the limit of a formula on a half-line or a long interval."""
    start, direction = F(random.randint(-4, 24), 2), random.choice([1, -1])
    piece = Interval(start, random.choice([math.inf, math.inf, start + 9])).scaled(F(direction))
    try:
        sigma = activation({"expr": formula_text(random, random.randint(1, 3))})
        if not sigma.is_defined(piece.opened(), analytic=True):
            return False
        with working_precision(128):
            tail = Tail.variable(piece).inside(sigma.expression)
            bounds, sign = tail.values, tail.sign
        points = (direction * (start + step) for step in (F(1, 99), 1, F(5, 2), 8, 30, 90))
        for value in (in_mpmath(sigma.expression, t) for t in points if t in piece):
            slack = 1e-30 * (1 + abs(value))
            assert mpmath.mpmathify(bounds.low) - slack <= value
            assert value <= mpmath.mpmathify(bounds.high) + slack
            assert sign * value >= -slack
    except InputError, OverflowError, ZeroDivisionError:
        return False
    return sign != 0


@sweep(900)
@mpmath.workdps(50)
def activation_properties(random):
    """A formula that is proved smooth has a value everywhere, and rises if that is proved."""
    try:
        sigma = activation(
            {"expr": f"{random.choice([1, 2])}*t + {formula_text(random, random.randint(1, 2))}"}
        )
        if not sigma.is_smooth().is_proved:
            return False
        points = sorted({F(random.randint(-60, 60), 12) for _ in range(30)} | {0, 1})
        values = [in_mpmath(sigma.expression, t) for t in points]
        steps = [in_mpmath(sigma.expression, t + F(1, 10**15)) for t in points]
    except InputError, OverflowError:
        return False
    slopes = [(b - a) * 10**15 for a, b in zip(values, steps, strict=True)]
    increasing, regular = sigma.is_increasing(), sigma.is_regular()
    assert not increasing.is_proved or all(a < b for a, b in pairwise(values))
    assert not regular.is_proved or min(slopes) > 0 or max(slopes) < 0
    return True
