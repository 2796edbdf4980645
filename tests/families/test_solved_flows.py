"""Families of neural ODEs with a closed form, against ordinary analyses of their members."""

from itertools import product

import pytest
import sympy

from symmorse import Budget, NeuralODE, analyze, critical_points, example, families
from symmorse.families.solved_flows import class_by_closed_form

a, v = sympy.symbols("a v", real=True)


def family(slope, domain=None):
    """Φ(x) = vx + slope(x)."""
    return NeuralODE([[1], [0]], ["0", slope], [["v", 1]], domain=domain)


@pytest.mark.parametrize("slope", ["a*h1**2", "a*h1", "a*exp(h1)", "h1**2 + a*h1"])
def test_the_exceptional_set_is_class_c3(slope):
    condition = families.exceptional_set(family(slope), Budget())
    for values in product((-1, 0, 1), repeat=2):
        member = family(slope).substitute(dict(zip("av", values, strict=True)))
        is_exceptional = bool(condition.subs(zip((a, v), values, strict=True)))
        assert is_exceptional == (critical_points(member).morse_class == "C3")


@pytest.mark.parametrize("slope", ["h1**3", "a*h1**4", "sin(h1)", "h1/a", "log(a)*h1", "h2**2 + 4"])
def test_no_set_is_given_if_other_members_are_degenerate_or_undefined(slope):
    assert families.exceptional_set(family(slope), Budget(steps=200_000)) is None


@pytest.mark.parametrize(
    ("slope", "domain", "assumption", "expected"),
    [
        ("h1**3", None, v > 0, "C1"),
        ("h1**3", None, v >= 0, None),
        ("h1**2", None, v > 2, None),
        ("h1**2", (-1, 1), v >= 2, "C1"),
        ("h1**2", (-1, 1), v > 1, None),
        ("a*h1", None, sympy.Eq(a + v, 0), "C3"),
        ("a*h1", None, a + v >= 0, None),
    ],
)
def test_common_class(slope, domain, assumption, expected):
    assert class_by_closed_form(family(slope, domain), [assumption], Budget()) == expected


def test_a_flow_that_blows_up_has_no_class():
    assert class_by_closed_form(NeuralODE([[1]], ["h1**2"], [["v"]]), [v > 0], Budget()) is None


def test_analyze_settles_the_papers_example():
    result = analyze(example("KK-4.15"), assume=["v2*w1*(v1*w1 + v2*w2) > 0"])
    assert result.common.morse_class == "C1"
