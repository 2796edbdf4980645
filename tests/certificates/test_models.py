"""The checker's Taylor models, on polynomials, where the exact value is known."""

from itertools import product
from math import prod

from flint import arb, fmpq
from hypothesis import given
from hypothesis import strategies as st

from symmorse.certificates.checker.activations import read_activation
from symmorse.certificates.checker.taylor import monomials

BASIS = monomials(2, 2)
GRID = list(product([fmpq(-1), fmpq(0), fmpq(1, 3), fmpq(1)], repeat=2))
coefficients = st.lists(st.integers(-3, 3), min_size=BASIS.size, max_size=BASIS.size)


def at(model, u):
    return sum(
        c * prod(map(pow, u, a, strict=False)) for c, a in zip(model, BASIS.exponents, strict=False)
    )


def balls(numbers):
    return list(map(arb, numbers))


@given(coefficients, coefficients)
def test_a_product_holds_the_product(left, right):
    model = BASIS.times(balls(left), balls(right))
    assert all(at(model, u).overlaps(arb(at(left, u) * at(right, u))) for u in GRID)


@given(coefficients, st.integers(2, 4), st.sampled_from([0, 1]), st.sampled_from([1, 64]))
def test_a_composition_holds_the_power_and_its_slope(numbers, power, error, shrinking):
    inner = [fmpq(numbers[0]), *(fmpq(c, shrinking) for c in numbers[1:])]
    error = fmpq(error, shrinking)
    model = [arb(inner[0], error), *balls(inner[1:])]
    value, slope = BASIS.compose(read_activation({"expr": f"t**{power}"}), model)
    for u, side in product(GRID, (-1, 1)):
        a = at(inner, u) + side * error
        assert at(value, u).overlaps(arb(a**power))
        assert at(slope, u).overlaps(arb(power * a ** (power - 1)))


@given(coefficients)
def test_least_is_a_lower_bound(numbers):
    assert not any(BASIS.least(balls(numbers)) > at(numbers, u) for u in GRID)
