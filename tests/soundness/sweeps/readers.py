"""Exact linear algebra, the normal form, and everything that reads or writes a network."""

import json
import re
import tempfile
import warnings
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from symmorse import MLP, InputError, Layer, Matrix, load
from symmorse.exact import rational
from symmorse.exact.distance import distance_in_floats
from symmorse.exact.rank import modular_rank
from symmorse.networks import Expression, from_data, normal_form
from symmorse.networks.readers import json_format, nnet
from symmorse.networks.readers.json_writing import to_text
from tests.oracles.graphs import random_graph
from tests.oracles.readers import assert_agrees_with_onnxruntime, onnx_model, outputs
from tests.soundness.harness import sweep


def pivots_of(rows):
    """Gaussian elimination in Fractions."""
    rows, pivots = [list(map(Fraction, row)) for row in rows], []
    for j in range(len(rows[0])):
        if top := next((row for row in rows if row[j]), None):
            pivots.append(j)
            rest = (row for row in rows if row is not top)
            rows = [[x - r[j] / top[j] * y for x, y in zip(r, top, strict=True)] for r in rest]
    return tuple(pivots)


def product(left, right):
    columns = list(zip(*right, strict=True))
    return [[sum(a * b for a, b in zip(r, c, strict=True)) for c in columns] for r in left]


def fraction(random):
    return Fraction(random.randint(-4, 4), random.choice([1, 1, 2, 3, 10]))


def table(random, rows, columns):
    """Often of low rank."""
    inner = random.randint(1, max(rows, columns) + 1)
    shapes = (rows, inner), (inner, columns)
    return product(*([[fraction(random) for _ in range(n)] for _ in range(m)] for m, n in shapes))


def awkward(random):
    """Nearly or exactly singular, with rows and columns of very different sizes."""
    rows = table(random, random.randint(1, 5), random.randint(1, 5))
    random.choice(rows)[0] += random.choice([0, Fraction(1, 10 ** random.randint(1, 25))])
    spread = random.choice([0, 0, 5, 150, 330])
    down, across = (
        [Fraction(10) ** (random.randint(-spread, spread) * is_scaled) for _ in side]
        for side, is_scaled in ((rows, random.randint(0, 1)), (rows[0], random.randint(0, 1)))
    )
    return [
        [s * x * t for x, t in zip(row, across, strict=True)]
        for row, s in zip(rows, down, strict=True)
    ]


@sweep(12000)
def ranks_kernels_and_factors(random):
    rows = awkward(random)
    A, pivots = Matrix(rows), pivots_of(rows)
    assert (A.pivots(), A.rank()) == (pivots, len(pivots))
    assert modular_rank(A.flint.numer_denom()[0]) == len(pivots)
    kernel, (P, Q) = A.kernel(), A.factor()
    assert kernel.shape[1] == A.shape[1] - len(pivots)
    if kernel.shape[1]:
        assert len(pivots_of(kernel.rows)) == kernel.shape[1]
        assert not any(map(any, product(rows, kernel.rows)))
    assert P.shape[1] == len(pivots)
    assert not pivots or product(P.rows, Q.rows) == rows


@sweep(10000)
def distances(random):
    """AᵀA − bound²·I must be positive definite: all pivots of its elimination are positive."""
    rows = awkward(random)
    A = Matrix(rows)
    bound = max(distance_in_floats(A.floats), Fraction(A.distance_to_lower_rank()))
    if not bound:
        return len(pivots_of(rows)) < min(A.shape)
    columns = list(zip(*rows, strict=True))
    gram = product(columns, rows) if len(rows) >= len(columns) else product(rows, columns)
    for i, row in enumerate(gram):
        row[i] -= bound**2 * (1 - Fraction(1, 2**99))  # A bound may be attained.
    while gram:
        top, *rest = gram
        assert top[0] > 0
        gram = [[x - r[0] / top[0] * y for x, y in zip(r, top, strict=True)][1:] for r in rest]
    return True


@sweep(1200)
def large_ranks(random):
    """Past the size where FLINT is asked directly, so that FLINT is independent."""
    numbers = np.random.default_rng(random.getrandbits(32))
    m, n, inner = random.randint(32, 40), random.randint(32, 40), random.randint(1, 60)
    A = numbers.integers(-9, 10, (m, inner)) @ numbers.integers(-9, 10, (inner, n)) / 8
    for _ in range(random.randint(0, 4)):
        i, j, k = numbers.integers(32, size=3)
        nudged = A[j] + np.eye(A.shape[1])[k] * 2.0**-40
        A[i] = random.choice([0, -A[j], abs(A[j]), A[j] + A[k], A[i] * 2.0**-70, nudged])
        A = random.choice([A, A.T])
    exact = Matrix([[Fraction(x) / 3 for x in row] for row in A.tolist()])
    assert Matrix(A).rank() == exact.rank() == exact.flint.rank()


def network(random, sigmas):
    widths = [random.randint(1, 4) for _ in range(random.randint(2, 6))]
    return MLP(
        Layer(
            table(random, m, n),
            [fraction(random) for _ in range(m)],
            random.choice([None, *[[random.choice(sigmas) for _ in range(m)]] * 2]),
        )
        for n, m in pairwise(widths)
    )


def value(layers, h):
    """Of a piecewise-linear network."""
    for layer in layers:
        rows = zip(product(layer.W.rows, [[t] for t in h]), layer.b.entries, strict=True)
        neurons = zip(layer.sigmas, (a + b for (a,), b in rows), strict=True)
        h = [a if a > 0 else sigma.negative_slope * a for sigma, a in neurons]
    return h


@sweep(6000)
def normal_forms(random):
    f = network(random, ["relu", {"name": "leaky_relu", "alpha": "-2/3"}])
    points = [[fraction(random) * 3 for _ in range(f.inputs)] for _ in range(3)]
    if (form := normal_form(f)) is None:
        assert len({tuple(value(f.layers, x)) for x in points}) == 1
        return
    assert form.network.widths == form.widths
    assert all(len(pivots_of(W.rows)) == min(W.shape) for W in form.network.weights)
    chain = [Layer(form.coordinates), *form.network.layers, form.readout]
    assert all(value(chain, x) == value(f.layers, x) for x in points)


def varied_network(random):
    f = network(random, ["tanh", "relu", {"name": "elu", "alpha": "3/8"}, {"expr": "t/2 - 1/4"}])
    size = 10.0 ** random.choice([-320, -20, 0, 0, 20, 300])
    stored = np.array([[random.gauss(0, size) for _ in range(f.outputs)]])
    last = random.choice(
        [stored, np.float32(np.round(stored / size * 64) / 64), [["w"] * f.outputs]]
    )
    domain = random.choice([None, (fraction(random) - 5, "1e30")])
    return MLP([*f.layers, Layer(last)], domain, random.choice([None, "1/2", '"1/2", é']))


@sweep(5000)
def saving_and_loading(random):
    f = varied_network(random)
    again = from_data(json_format.parse(to_text(f)))
    assert (again, again.name) == (f, f.name)


@sweep(2000)
def saving_graphs(random):
    graph, _ = random_graph(random)
    text = to_text(graph)
    assert from_data(json_format.parse(text)) == graph
    with suppress(InputError):
        other = from_data(json_format.parse(damaged(random, re.sub(r"\s+", "", text))))
        assert from_data(json_format.parse(to_text(other))) == other


def damaged(random, text):
    words = ["", ",", "\n", "-", "0", "1e9999", "1/0", "nan", "null", "true", '"', "[]", "{}", "\0"]
    pieces = re.findall(r'"[^"]*"|[\w.]+|.', text, re.S)
    for _ in range(random.randint(1, 2)):
        pieces[random.randrange(len(pieces))] = random.choice(random.choice([words, pieces]))
    return "".join(pieces)


@sweep(5000)
def damaged_json(random):
    """It is refused, or it is valid JSON whose network can be written and read again."""
    text = damaged(random, re.sub(r"\s+", "", to_text(varied_network(random))))
    try:
        f = from_data(json_format.parse(text))
    except InputError:
        return
    assert len(json.loads(text)["layers"]) == len(f.layers)
    assert from_data(json_format.parse(to_text(f))) == f


@sweep(5000)
def nnet_files(random):
    def line(numbers):
        return ",".join(map(str, numbers)) + random.choice(["", ",", ", "])

    def decimals(count):
        return [f"{random.uniform(-3, 3):{random.choice(['.2f', '.3e'])}}" for _ in range(count)]

    widths = [random.randint(1, 3) for _ in range(random.randint(2, 4))]
    n = widths[0]
    means, ranges = decimals(n + 1), [random.choice([1, "0.3", -7]) for _ in range(n + 1)]
    lines = [[len(widths) - 1, n, widths[-1], max(widths)], widths, [0], [-9] * n, [9] * n]
    lines += [means, ranges]
    x = [fraction(random) for _ in range(n)]
    h = [(t - Fraction(m)) / Fraction(r) for t, m, r in zip(x, means, ranges, strict=False)]
    for k, (inputs, neurons) in enumerate(pairwise(widths), 2):
        W, b = [decimals(inputs) for _ in range(neurons)], decimals(neurons)
        lines += [*W, *([t] for t in b)]
        h = value([Layer(W, b, "relu" if k < len(widths) else None)], h)
    text = random.choice(["\n", "\r\n", "\r"]).join(["// header", *map(line, lines)])
    expected = [y * Fraction(ranges[-1]) + Fraction(means[-1]) for y in h]
    assert value(nnet.parse(text).layers, x) == expected
    with suppress(InputError):
        assert nnet.parse(damaged(random, text)).is_piecewise_linear


@sweep(18000)
def typed_numbers(random):
    pieces = [*"0011759-+./eE_ ", "00", "999", "1001", "−", "٣", "nan", "inf"]
    text = "".join(random.choices(pieces, k=random.randint(1, 6)))
    plain = re.sub(" */ *", "/", text.replace("−", "-"))
    exponent = re.search(r"[eE][-+]?([\d_]*\d) *$", plain)
    expected = None
    with suppress(ValueError, ZeroDivisionError):
        if not exponent or int(exponent[1]) <= 1000:
            expected = Fraction(plain)
    try:
        assert rational(text) == expected
    except InputError:
        assert expected is None


def formula(random, depth):
    """Rational in t, with only the brackets that chance puts in."""
    if not depth:
        return random.choice(["t", "t", "2", "0.5", "1e1", "0", "7"])
    if depth == 1 and random.random() < 0.02:
        return "".join(random.choice("+-") + formula(random, 0) for _ in range(120))
    left, right = (formula(random, random.randrange(depth)) for _ in range(2))
    shapes = ["{}+{}", "{}-{}", "{}*{}", "{}/{}", "({}-{})", "-{}", "({})**-2", "({})^3*{}"]
    return random.choice(shapes).format(left, right)


@sweep(10000)
def expressions(random):
    """Python itself evaluates the text, which is our own, in Fractions."""
    text, t = formula(random, 5), Fraction(random.randint(1, 999), 101)
    with suppress(InputError):
        broken = Expression.parse(damaged(random, text))
        assert Expression.parse(str(broken)) == broken
    python = re.sub(r"[\d.e]+", r"Fraction('\g<0>')", text.replace("^", "**"))
    try:
        expected = eval(python, {"Fraction": Fraction, "t": t})
    except ZeroDivisionError:
        return False
    parsed = Expression.parse(text)
    assert parsed.evaluate({"t": t}, Fraction, lambda power, x: x[0] ** power.value) == expected
    assert Expression.parse(str(parsed)) == parsed
    return True


def onnx_step(random, shape, earlier):
    """A step for data of this shape, whose first axis has size 1, and the shape after it.

    It may also read the earlier edge, which has the same shape.
    """
    numbers = np.random.default_rng(random.getrandbits(32))

    def w(*sizes):
        return np.float32(numbers.uniform(0.5, 1.5, sizes) * numbers.choice([-1, 1], sizes))

    n, m, size = shape[-1], random.randint(1, 3), int(np.prod(shape))
    spread = w(*(random.choice([1, k]) for k in shape[random.randrange(len(shape)) :]))
    order = [0, *random.sample(range(1, len(shape)), len(shape) - 1)]
    chosen, c = random.choices(range(-n, n), k=m), shape[1]
    steps = [
        (("MatMul", ..., w(n, m)), [*shape[:-1], m]),
        ((random.choice(["Add", "Sub", "Mul", "Div"]), ..., spread), shape),
        ((random.choice(["Add", "Sub", "Mul", "Sum"]), spread, ...), shape),
        (
            (random.choice(["Relu", "Tanh", "Sigmoid", "Softplus", "Abs", "Neg", "Selu"]), ...),
            shape,
        ),
        ((random.choice(["Elu", "LeakyRelu"]), ..., {"alpha": 0.3}), shape),
        (("PRelu", ..., spread), shape),
        (("BatchNormalization", ..., w(c), w(c), w(c), w(c) ** 2, {"epsilon": 0.1}), shape),
        (("Transpose", ..., {"perm": order}), [shape[k] for k in order]),
        (("Gather", ..., chosen, {"axis": -1}), [*shape[:-1], m]),
        (("Slice", ..., [-1], [-99], [-1], [-m]), [*shape[:-1], -(-n // m)]),
        (("Flatten", ...), [1, size]),
        (("Reshape", ..., [0, -1, c]), [1, size // c, c]),
        *(((name, ..., earlier), shape) for name in ("Add", "Sub", "Mul", "Max", "Min", "Mean")),
        (("Concat", earlier, ..., {"axis": -1}), [*shape[:-1], 2 * n]),
        ((random.choice(["ReduceMean", "ReduceMax"]), ..., {"axes": [-1]}), [*shape[:-1], 1]),
        (("LayerNormalization", ..., w(n), w(n), {"epsilon": 0.1}), shape),
        (("Clip", ..., *w(2)), shape),
        ((random.choice(["Max", "Min"]), ..., w()), shape),
        (("Pad", ..., [0] * (2 * len(shape) - 1) + [m], w()), [*shape[:-1], n + m]),
    ]
    if len(shape) == 2:
        flip = random.randint(0, 1)
        options = {"transB": flip, "alpha": 0.7, "beta": random.choice([0.0, 1.0, -2.0])}
        steps += [(("Gemm", ..., w(m, n) if flip else w(n, m), w(m), options), [1, m])] * 3
    else:
        pads, stride = [random.randint(1, 2), random.randint(0, 1)], random.randint(1, 2)
        length = (n + sum(pads) - 2) // stride + 1
        options = {"pads": pads, "strides": [stride]}
        steps.append((("Conv", ..., w(m, c, 2), w(m), options), [1, m, length]))
        steps.append((("MatMul", w(m, c), ...), [1, m, n]))
    return random.choice(steps)


@sweep(4000)
def onnx_graphs(random):
    shape = [1, *(random.randint(1, 3) for _ in range(random.randint(1, 2)))]
    first, steps = [random.choice(["N", 1, 2]), *shape[1:]], []
    shapes = [shape]
    for _ in range(random.randint(2, 7)):
        earlier = random.choice([k for k, other in enumerate(shapes) if other == shape])
        step, shape = onnx_step(random, shape, f"n{earlier}")
        steps.append(step)
        shapes.append(shape)
    model = onnx_model(first, *steps)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(model.SerializeToString())
        assert_agrees_with_onnxruntime(load(path), model)


@sweep(1200)
def live_modules(random):
    """A random module, live, exported and saved, against its forward pass in double precision."""
    torch = pytest.importorskip("torch")
    from tests.oracles.modules import forward_pass, random_module

    module = random_module(random).eval()
    options = {"dynamo": False, "opset_version": random.choice([11, 13, 17, 20])}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        example, path = torch.zeros(random.randint(1, 2), 3), Path(folder, "model.onnx")
        torch.onnx.export(module, (example,), path, **options)
        live, exported = load(module, inputs=3), load(path)
    assert from_data(json_format.parse(to_text(live))) == live
    x = np.array([random.gauss(0, 2) for _ in range(3)])
    expected = forward_pass(module.double(), x)
    for network in (live, exported):
        np.testing.assert_allclose(outputs(network, x), expected, rtol=1e-5, atol=1e-5)
