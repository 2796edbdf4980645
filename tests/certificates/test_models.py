"""The checker's Taylor models, on polynomials, where the exact value is known."""

from itertools import product
from math import prod

import sympy
from flint import arb, fmpq
from hypothesis import given
from hypothesis import strategies as st

from symmorse.certificates.checker.network import read_network
from symmorse.certificates.checker.outcomes import Clock
from symmorse.certificates.checker.taylor import NODE_ERROR, NODES, Expansion, monomials

BASIS = monomials(2, 2)
GRID = list(product([fmpq(-1), fmpq(0), fmpq(1, 3), fmpq(1)], repeat=2))
coefficients = st.lists(st.integers(-3, 3), min_size=BASIS.size, max_size=BASIS.size)


def at(model, u):
    return sum(
        c * prod(map(pow, u, a, strict=False)) for c, a in zip(model, BASIS.exponents, strict=False)
    )


def balls(numbers):
    return list(map(arb, numbers))


def of_one_neuron(model):
    return {k: [c] for k, c in enumerate(model)}


def only(models):
    return [models.get(k, [arb(0)])[0] for k in range(BASIS.size)]


def test_the_error_of_interpolation_at_the_nodes():
    s = sympy.Symbol("s")
    omega = sympy.Poly(prod(s - sympy.Rational(str(x)) for x in NODES), s)
    bound = 720 * sympy.Rational(str(NODE_ERROR))
    assert len(set(NODES)) == 6 and abs(omega(0)) < bound
    assert (bound**2 - omega**2).count_roots(-1, 1) == 0


@given(coefficients, coefficients)
def test_a_product_holds_the_product(left, right):
    model = only(BASIS.times(of_one_neuron(balls(left)), of_one_neuron(balls(right))))
    assert all(at(model, u).overlaps(arb(at(left, u) * at(right, u))) for u in GRID)


def composed(formula, model):
    network = read_network({"layers": [{"W": [[1, 0]], "activation": {"expr": formula}}]})
    expansion = Expansion(network, BASIS.degree, Clock())
    return map(only, expansion.compose(network.layers[0], of_one_neuron(model), (0, 1)))


def test_a_composition_holds_what_no_node_sees():
    hidden = " * ".join(f"(t - {x})" for x in NODES)
    value, _ = composed(f"t + {hidden}", balls([0, 1, 0]))
    for u in GRID:
        assert at(value, u).overlaps(arb(u[0] + prod(u[0] - x for x in NODES)))


@given(coefficients, st.integers(2, 4), st.sampled_from([0, 1]), st.sampled_from([1, 64]))
def test_a_composition_holds_the_power_and_its_slope(numbers, power, error, shrinking):
    inner = [fmpq(numbers[0]), *(fmpq(c, shrinking) for c in numbers[1:])]
    error = fmpq(error, shrinking)
    model = [arb(inner[0], error), *balls(inner[1:])]
    value, slope = composed(f"t**{power}", model)
    for u, side in product(GRID, (-1, 1)):
        a = at(inner, u) + side * error
        assert at(value, u).overlaps(arb(a**power))
        assert at(slope, u).overlaps(arb(power * a ** (power - 1)))


@given(coefficients)
def test_least_is_a_lower_bound(numbers):
    assert not any(BASIS.least(balls(numbers)) > at(numbers, u) for u in GRID)
