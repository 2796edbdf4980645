import shutil
import subprocess
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import symmorse
from symmorse import MLP, InputError, Layer
from symmorse.calculus import derive

ACTIVATIONS = [None, "tanh", "sigmoid", "softplus", "elu", "leaky_relu", {"expr": "t**3 - sin(t)"}]


@st.composite
def small_networks(draw):
    widths = draw(st.lists(st.integers(1, 2), min_size=2, max_size=4))
    number = st.fractions(-2, 2, max_denominator=3)

    def row(size, element=number):
        return draw(st.lists(element, min_size=size, max_size=size))

    sigmas = st.sampled_from([name or "identity" for name in ACTIVATIONS])
    return MLP(
        Layer([row(n) for _ in range(m)], row(m), row(m, sigmas) if draw(st.booleans()) else None)
        for n, m in pairwise(widths)
    )


def random_network(*widths, activation="tanh"):
    random = np.random.default_rng(0)
    weights = [random.normal(size=(m, n)).astype("f") for n, m in pairwise(widths)]
    return MLP.of(weights, activation=activation)


def assert_agrees_with_sympy(network, output=0):
    derivation = derive(network, output)
    for section in derivation.equations:
        for _, value in section.equations:
            assert value.func(*value.args) == value if value.args else value.is_Atom  # canonical
    x = derivation.x
    value = network.formula(x)[output]
    gradient = [value.diff(t) for t in x]
    expected = [value, *gradient, *(slope.diff(t) for slope in gradient for t in x)]
    named = [derivation.value, *derivation.gradient, *derivation.hessian]
    symbols = sorted(value.free_symbols | set(x), key=str)
    point = {s: sympy.Float(1, 40) / (k + sympy.Float(2, 40) ** 0.5) for k, s in enumerate(symbols)}
    for ours, theirs in zip(named, expected, strict=True):
        ours, theirs = derivation.expand(ours).xreplace(point), theirs.xreplace(point)
        assert abs(sympy.N(ours - theirs, 30)) <= 1e-20 * (1 + abs(sympy.N(theirs)))


@given(small_networks(), st.integers(0, 1))
def test_derivatives_agree_with_sympy(network, output):
    assert_agrees_with_sympy(network, output % network.outputs)


def test_symbolic_weights_agree_with_sympy():
    assert_agrees_with_sympy(MLP.symbolic([2, 2, 2, 1]))


def test_weights_may_have_the_names_of_inputs_and_neurons():
    network = MLP.of([[["x1"], ["a1_1"]], [["h1_1", "x_1"]]])
    assert_agrees_with_sympy(network)
    assert not {str(t) for t in derive(network).x} & {"x1", "x_1"}


def test_size_is_linear_in_the_depth():
    texts = [derive(MLP.symbolic([2, *[3] * depth, 1])).text() for depth in (3, 5, 7)]
    sizes = [len("".join(text.split())) for text in texts]
    assert sizes[2] - sizes[1] == sizes[1] - sizes[0]


def test_text_lists_terms_in_order_with_exact_numbers():
    text = derive(MLP.of([[[0.25, Fraction(-1, 3)]], [["w"]]], [[-2], [0]])).text()
    assert "a1_1 = 0.25*x1 - 1/3*x2 - 2\n" in text
    assert "a2_1 = w*h1_1\n" in text
    assert "∂²Φ/∂x1∂x2 = -1/12*c1_1\n" in text


@pytest.mark.parametrize(
    ("network", "output", "message"),
    [(random_network(784, 64, 1), 0, "over the limit"), (random_network(1, 2), 2, "output: 2")],
)
def test_refusals(network, output, message):
    with pytest.raises(InputError, match=message):
        derive(network, output)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_names_stay_text(tmp_path):
    names = [r"\undefined{", "a_b_c", "50%", "é", "θ_1", "alpha", "x^y", "$", "\x1b[2J"]
    odd = MLP.of([[[sympy.Symbol(name) for name in names[:3]]] * 2, [[1, 1]]], activation="elu")
    more = MLP.of([[[sympy.Symbol(name) ** 2] for name in names], [[1] * len(names)]])
    derivations = [derive(network) for network in (odd, more, random_network(2, 40, 2, 1))]
    assert "\x1b" not in derivations[1].text()
    rest = "\n".join(derivation.latex() for derivation in derivations[1:])
    document = derivations[0].latex_document().replace(r"\end{document}", rest + r"\end{document}")
    (tmp_path / "d.tex").write_text(document, encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "d.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout[-1000:]
    assert "Overfull \\hbox" not in done.stdout


def test_the_product_of_matrices_is_the_gradient():
    network = MLP([Layer([[1, 2], [3, "a"]], [1, 0], "tanh"), Layer([[1, -1]], None, "tanh")])
    x, product = sympy.symbols("x1:3", real=True), symmorse.calculus.gradient_product(network)
    assert [name for name, _ in product.factors] == ["Ψ₂", "W₂", "Ψ₁", "W₁"]
    h = [*MLP(network.layers[:1]).formula(x), *network.formula(x)]
    slopes = sorted(product.gradient.free_symbols - {sympy.Symbol("a", real=True)}, key=str)
    filled = product.gradient.subs({s: 1 - value**2 for s, value in zip(slopes, h, strict=True)})
    assert symmorse.decide.equal(filled, network.formula(x).jacobian(x)).is_proved
