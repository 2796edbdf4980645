"""Enclosures of flows against closed forms, DOP853 and critical points that are known by design."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
from flint import arb, ctx
from scipy.integrate import solve_ivp

from symmorse import MLP, Budget, Graph, Layer, Matrix, NeuralODE
from symmorse.enclosure.flow import FlowModel, Stopped, flow_at, flow_reaches_end
from symmorse.enclosure.flow.cells import rows_of
from symmorse.enclosure.flow.tiles import partials
from symmorse.enclosure.rounding import Ball, quiet
from symmorse.morse.flows.search import search_flow
from symmorse.networks import Box
from symmorse.networks.operations import Input
from tests.oracles.tiles import known_tiles, point_and_model
from tests.oracles.trajectories import Trajectories
from tests.soundness.harness import sweep

TERMS = [
    *("{a}", "{a}*{b}/4", "-{a}**3/5", "sin(2*{a})", "cos({a} + t)", "tanh({a} - {b})", "erf({a})"),
    *("t*sigmoid(3*{a})", "1/(2 + {a}**2)", "atan({a})", "exp(-{a}**2)", "sqrt(1 + {a}**2)"),
    *("log(3 + sin({a}))", "softplus({a} - t)", "sinh(sin({a}))", "cos(5*t)*{b}"),
]
ACTIVATIONS = ["tanh", "sigmoid", "softplus", "identity", {"expr": "t*sigmoid(t)"}]
SOLUTIONS = {
    "-{z}**2": lambda z, T: z / (1 + z * T),
    "-{z}**3": lambda z, T: z / mpmath.sqrt(1 + 2 * z * z * T),
    "{z}*(1 - {z})": lambda z, T: 1 / (1 + (1 / z - 1) * mpmath.exp(-T)),
    "exp(-{z})": lambda z, T: mpmath.log(mpmath.exp(z) + T),
    "1/{z}": lambda z, T: mpmath.sqrt(z * z + 2 * T),
    "sqrt({z})": lambda z, T: (mpmath.sqrt(z) + T / 2) ** 2,
    "-{z}*log({z})": lambda z, T: z ** mpmath.exp(-T),
    "sin({z})": lambda z, T: 2 * mpmath.atan(mpmath.tan(z / 2) * mpmath.exp(T)),
    "tanh({z})": lambda z, T: mpmath.asinh(mpmath.sinh(z) * mpmath.exp(T)),
    "1/sigmoid({z})": lambda z, T: mpmath.log((1 + mpmath.exp(z)) * mpmath.exp(T) - 1),
    "{z}*cos(3*t)": lambda z, T: z * mpmath.exp(mpmath.sin(3 * T) / 3),
    "t*softplus({z}) - t*softplus(-{z})": lambda z, T: z * mpmath.exp(T * T / 2),
}


def numbers(random, rows, columns, size=1):
    return [
        [Fraction(random.randint(-30, 30), 30) * size for _ in range(columns)] for _ in range(rows)
    ]


def invertible(random, size):
    while (matrix := Matrix(numbers(random, size, size)) + Matrix.identity(size)).rank() < size:
        pass
    return matrix


def linear(row):
    return "(" + " + ".join(f"({weight})*h{k}" for k, weight in enumerate(row, 1)) + ")"


def mlp_field(random, widths, activations=ACTIVATIONS, size=1):
    layers = [
        Layer(
            numbers(random, m, n, size), numbers(random, 1, m)[0], random.choices(activations, k=m)
        )
        for n, m in itertools.pairwise(widths[:-1])
    ]
    return MLP([*layers, Layer(numbers(random, widths[-1], widths[-2], size))])


def any_network(random, times):
    n, m = random.randint(1, 3), random.randint(1, 3)

    def term():
        a, b = (f"h{random.randint(1, m)}" for _ in range(2))
        return f"({random.randint(1, 15)}/10)*{random.choice(TERMS).format(a=a, b=b)}"

    if random.random() < 0.25:
        field = mlp_field(random, [m, *random.choice([[3], [2, 2]]), m])
    else:
        field = [" + ".join(term() for _ in range(random.randint(1, 2))) for _ in range(m)]
    W, b, out = numbers(random, m, n), numbers(random, 1, m)[0], numbers(random, 1, m)
    return NeuralODE(W, field, out, b=b, T=random.choice(times))


def is_near(balls, truths, slack):
    """Within the radius and the oracle's own error."""
    slack *= max(1, np.abs(truths).max())
    pairs = zip(balls, np.ravel(truths).tolist(), strict=True)
    return all(ball.is_finite() and not abs(ball - truth) > slack for ball, truth in pairs)


@sweep(700)
def closed_forms_in_mixed_coordinates(random):
    """The states are h = Pz, and each zᵢ follows a field with a known solution. No slack."""
    n, m = random.randint(1, 3), random.randint(1, 3)
    P, A = invertible(random, m), Matrix(numbers(random, m, n, Fraction(1, 5)))
    Q, formulas = P.solve(Matrix.identity(m)), random.choices(list(SOLUTIONS), k=m)
    rates = [f"({f.format(z=linear(row))})" for f, row in zip(formulas, Q.rows, strict=True)]
    field = [" + ".join(f"({p})*{r}" for p, r in zip(row, rates, strict=True)) for row in P.rows]
    T, x = Fraction(random.choice(["1e-9", "1/3", "1", "7/3"])), numbers(random, 1, n)[0]
    order = random.choice([1, 2])
    found = flow_at(
        NeuralODE(P @ A, field, Q, b=P @ ([1] * m), T=T), x, Budget(steps=20_000), order
    )
    if isinstance(found, Stopped):
        return False
    determinant = 1
    with mpmath.workdps(40), ctx.workprec(140):
        for k, (formula, row, z) in enumerate(zip(formulas, A.rows, A @ x, strict=True)):
            end = mpmath.mpf(1) * T
            jet = mpmath.diffs(lambda z: SOLUTIONS[formula](z, end), mpmath.mpf(1) + z, 2)  # noqa: B023
            value, slope, bend = (arb(str(t)) for t in jet)
            a = [arb(str(weight)) for weight in row]
            pairs = [(found.values[k], value)]
            pairs += [(found.gradients[k, i], slope * a[i]) for i in range(n)]
            for i, j in itertools.product(range(n), repeat=2) if order == 2 else ():
                pairs.append((found.hessians[k][i, j], bend * a[i] * a[j]))
            assert all(
                ball.is_finite() and ball.overlaps(truth + arb(0, 1e-30)) for ball, truth in pairs
            )
            determinant *= slope
        assert found.determinant.overlaps(determinant)
        assert found.trace_integral.overlaps(determinant.log())
    return True


@sweep(300)
def points_against_dop853(random):
    network = any_network(random, ["1/10", 1, 1, 4])
    x = numbers(random, 1, network.inputs, 2)[0]
    found = flow_at(network, x, Budget(steps=10_000))
    if isinstance(found, Stopped):
        return False
    truth = Trajectories(network).derivatives(np.array(x, dtype=float))
    assert is_near(found.state, truth.state, 1e-9)
    assert is_near(found.jacobian.entries(), truth.jacobian, 1e-9)
    assert is_near(found.hessians[0].entries(), truth.hessians, 1e-8)
    return True


@sweep(500)
def coarse_tiles_at_complex_points(random):
    """Wide tiles and long steps, so that the error is the truncation's and the bound is in play."""
    network = any_network(random, ["1/2", 1, 2])
    oracle, n, radius = (
        Trajectories(network, 1e-12),
        network.inputs,
        Fraction(random.randint(1, 8), 10),
    )
    box = Box([(c - radius, c + radius) for c in numbers(random, 1, n)[0]])
    basis, tiles = known_tiles(network, box, 10 ** random.uniform(-5, 0), steps=6000)
    if not len(tiles.error):
        return False
    for _ in range(3):
        tile = rows_of(tiles, random.randrange(len(tiles.error)))
        xi = np.exp(1j * np.array([random.randrange(8) * math.pi / 4 for _ in range(n)]))
        x, model = point_and_model(basis, tile, xi)
        assert abs(model - oracle.values(x)) <= tile.error + 1e-10
    if random.random() < 0.3:
        offset, spread = np.array(numbers(random, 2, n), dtype=float)
        x = point_and_model(basis, tile, 0.8 * offset)[0]
        box = Ball(x[None], np.abs(spread[None]) * tile.radius.min() * random.choice([0, 0.08]))
        truth = oracle.derivatives((box.mid + box.rad * np.sign(spread))[0])
        for order, exact in enumerate([truth.values, truth.gradients, truth.hessians]):
            found = quiet(partials)(basis, rows_of(tile, None), box, order)
            assert not (np.abs(found.mid - exact) > found.rad + 1e-9).any()
    return True


@sweep(200)
def critical_points_pulled_back_from_a_lattice(random):
    """The last state has the rate d/dt (t·V(u)), so Φ = V(u(1)) with V = Σ cos(k uᵢ).

    The flow of u is a diffeomorphism: the critical points are those of V, followed backward.
    """
    n = random.choice([1, 1, 1, 2, 2, 3])
    k, reach = random.randint(2, 8 - 2 * n), Fraction(random.randint(10, 30), 8 * n)
    A, B = (numbers(random, n, n, Fraction(2, n + 1)) for _ in range(2))
    f = [f"(tanh{linear(a)} + sin(t + {linear(b)}))/2" for a, b in zip(A, B, strict=True)]
    rate = " + ".join(f"cos({k}*h{i}) - {k}*t*sin({k}*h{i})*{g}" for i, g in enumerate(f, 1))
    W, A, B = invertible(random, n), np.array(A, dtype=float), np.array(B, dtype=float)
    network = NeuralODE([*W.rows, [0] * n], [*f, rate], [[0] * n + [1]])
    found = search_flow(network, Box.of((-reach, reach), n), Budget(steps=60_000))

    def rates(t, u):
        return (np.tanh(A @ u.reshape(n, -1)) + np.sin(t + B @ u.reshape(n, -1))).ravel() / 2

    lasts = ((np.abs(W.floats).sum(1) * float(reach) + 1) * k / math.pi).astype(int)
    lattice = np.array(list(itertools.product(*(range(-last, last + 1) for last in lasts))))
    ends = lattice.T.ravel() * math.pi / k
    starts = solve_ivp(rates, (1, 0), ends, "DOP853", rtol=1e-13, atol=1e-13).y[:, -1]
    x = np.linalg.solve(W.floats, starts.reshape(n, -1)).T
    inside = np.abs(x).max(1) < reach
    expected = dict(zip(map(tuple, x[inside]), (lattice[inside] % 2 == 0).sum(1), strict=True))
    for point in found.points:
        (match,) = (x for x in expected if holds(point.box, x))
        assert point.index == expected.pop(match) and holds([point.value], [2 * point.index - n])
    assert all(any(holds(box, x) for box in found.open_boxes) for x in expected)
    return found.complete


def holds(box, x, slack=1e-9):
    return all(low - slack <= t <= high + slack for (low, high), t in zip(box, x, strict=True))


@sweep(100)
def mlp_fields_under_a_change_of_states_and_a_split(random):
    n = random.choice([1, 1, 2])
    m, size = n + 1, Fraction(3, n + 1)
    field = mlp_field(random, [m, *random.choice([[5], [3, 3]]), m], ACTIVATIONS[:3], size)
    W, P = Matrix(numbers(random, m, n)), invertible(random, m)
    Q, sides = P.solve(Matrix.identity(m)), [(-Fraction(3, n), Fraction(3, n))] * n

    def search(network, sides):
        return search_flow(network, Box(sides), Budget(steps=30_000))

    # A read-out that kills the first derivative at 0 makes critical points likely.
    at_origin = flow_at(NeuralODE(W, field, Matrix.identity(m)), [0] * n, order=1)
    normal = np.linalg.svd(np.array(at_origin.gradients.tolist(), dtype=float))[0][:, -1]
    out = Matrix([normal.round(2).tolist()])
    whole = search(NeuralODE(W, field, out), sides)
    twin = NeuralODE(P @ W, MLP([Layer(Q), *field.layers, Layer(P)]), out @ Q)
    cut, ((low, high), *rest) = Fraction(random.randint(-9, 9), 10), sides
    parts = [search(twin, [side, *rest]) for side in ((low, cut), (cut, high))]
    if not all(found.complete for found in (whole, *parts)):
        return False
    for point, other in zip(whole.points, parts[0].points + parts[1].points, strict=True):
        assert point.index == other.index and holds(point.box, other.x, 1e-6)
        assert point.value[0] <= other.value[1] and other.value[0] <= point.value[1]
    return True


@sweep(150)
def no_flow_is_enclosed_across_a_blow_up(random):
    """From h(0) ≥ threshold, the solution blows up or meets a singularity by time T."""
    T = Fraction(random.randint(2, 12), 10)
    formula, threshold = random.choice(
        [
            ("h1**2", 1 / T),
            ("h1**3", (2 * T) ** -0.5),
            ("exp(h1)", -math.log(T)),
            ("1 + h1**2", 1 / math.tan(T)),
            ("t*h1**2", 2 / T**2),
            ("1/(2 - h1)", 2 - math.sqrt(2 * T)),
        ]
    )
    margin = random.choice([-1, 1]) * 10 ** random.uniform(-5, -1)
    box = Box([(threshold - random.uniform(0.2, 0.6), threshold + margin)])
    network = NeuralODE([[1], [0]], [formula, "-h2"], [[1, 1]], T=T)
    verdict = flow_reaches_end(network, box, Budget(steps=120_000))
    assert margin < 0 or verdict.is_undecided
    return margin > 0 or verdict.is_proved


def plain_flow(field, h):
    """h(1) for a field that reads the time. Tight steps carry DOP853 through the kinks."""

    def rate(t, h):
        x = np.array([t, *h])
        for layer in field.layers:
            a = layer.W.floats @ x + layer.b.floats[:, 0]
            x = np.array([sigma.estimate(z) for sigma, z in zip(layer.sigmas, a, strict=True)])
        return x

    return solve_ivp(rate, (0, 1), h, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]


@sweep(150)
def kinks_and_layers_round_a_flow(random):
    """Values at a point, and the mean value form on a box, with tanh before and after."""
    n, kinds = random.randint(1, 2), ["relu", "leaky_relu", "elu", "tanh"]
    field, (W, out) = (
        mlp_field(random, [3, 3, 2], kinds, 2),
        (numbers(random, 2, k) for k in (n, 2)),
    )
    ode, x = NeuralODE([[1, 0], [0, 1]], field, out, time=True), numbers(random, 1, n)[0]
    radius = Fraction(1, random.choice([10, 100]))
    output = Input(n).through(Layer(W, None, "tanh")).through(ode).apply("tanh")
    network = Graph(output, domain=[(c - radius, c + radius) for c in x])

    def truth(x):
        return np.tanh(Matrix(out).floats @ plain_flow(field, np.tanh(Matrix(W).floats @ x)))

    centre, found = np.array(x, dtype=float), flow_at(network, x, Budget(steps=20_000), order=1)
    assert isinstance(found, Stopped) or is_near(found.values, truth(centre), 1e-8)
    offset = np.array(numbers(random, 1, n), dtype=float) * float(radius) / 2
    model = FlowModel(network, Budget(steps=15_000))
    values, slopes = model.enclose(Ball(centre[None], np.abs(offset)))
    assert not (np.abs(values.mid - truth(centre)) > values.rad + 1e-8).any()
    change = (slopes * offset[:, None]).sum(2)
    assert not (
        np.abs(change.mid - truth(centre + offset[0]) + truth(centre)) > change.rad + 1e-8
    ).any()
    return bool(np.isfinite(change.rad).all())


@sweep(60)
def slanted_tiles_along_a_ridge(random):
    """The flow pulls h1 apart at 0, which is an oblique line of inputs."""
    slant, pull = Fraction(random.randint(3, 10), random.choice([-10, 10])), random.randint(4, 6)
    field = [f"{pull}*tanh(h1)", f"sin(h1 + t)/{random.randint(2, 5)}"]
    network = NeuralODE([[1, slant], [0, 1]], field, numbers(random, 1, 2))
    basis, tiles = known_tiles(network, Box.of((-3, 3), 2), 10 ** random.uniform(-3, -2), 100_000)
    slanted = np.flatnonzero((tiles.frame != np.eye(2)).any((1, 2)))
    if not len(slanted):
        return False
    tile, oracle = rows_of(tiles, random.choice(slanted)), Trajectories(network, 1e-12)
    x, model = point_and_model(basis, tile, np.exp(1j * np.array([random.random() * 7, 2])))
    assert abs(model - oracle.values(x)) <= tile.error + 1e-10
    x = point_and_model(basis, tile, np.array(numbers(random, 1, 2)[0], dtype=float) * 0.8)[0]
    truth = oracle.derivatives(x)
    for order, exact in enumerate([truth.values, truth.gradients, truth.hessians]):
        found = quiet(partials)(basis, rows_of(tile, None), Ball.exact([x]), order)
        assert (np.abs(found.mid - exact) <= found.rad + 1e-8).all()
    return True


@sweep(100)
def pulses_and_stiff_decay(random):
    """h′ = −k(h − g) + g′ has the solution g + (h(0) − g(0))e⁻ᵏᵗ, and here g′ is a pulse."""
    k, s, at = random.choice([0, 3, 300]), 10 ** random.randint(1, 5), random.randint(1, 9)
    z = f"({s}*(t - {at}/10))"
    field = [f"-{k}*(h1 - sigmoid{z}) + {s}*sigmoid{z}*sigmoid(-{z})"]
    found = flow_at(NeuralODE([[1]], field, [[1]]), [1], Budget(steps=60_000), order=1)
    if isinstance(found, Stopped):
        return False
    with ctx.workprec(140):
        first, last = (1 / (1 + (-s * (t - arb(at) / 10)).exp()) for t in (0, 1))
        assert found.values[0].overlaps(last + (1 - first) * arb(-k).exp())
        assert found.gradients[0, 0].overlaps(arb(-k).exp())
    return True
