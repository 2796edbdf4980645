import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy
from flint import fmpq_mat, fmpz_mat
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard

from symmorse import InputError, Matrix
from symmorse.exact import find_point, maximize, to_fmpq
from symmorse.exact.distance import distance_in_balls, distance_in_floats
from symmorse.exact.entries import integer_matrix
from symmorse.exact.rank import has_full_rank_modulo_prime, modular_rank

FRACTIONS = st.fractions(-3, 3, max_denominator=4)
DOUBLES = st.floats(allow_nan=False, allow_infinity=False)


def tables(entry, rows, columns):
    row = st.lists(entry, min_size=columns, max_size=columns)
    return st.lists(row, min_size=rows, max_size=rows)


@st.composite
def small_tables(draw, entry=FRACTIONS):
    return draw(tables(entry, draw(st.integers(1, 4)), draw(st.integers(1, 4))))


@st.composite
def large_arrays(draw):
    """Past the size where FLINT is asked directly: low rank, dead, repeated or tiny rows."""
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    m, n, inner = draw(st.integers(32, 38)), draw(st.integers(32, 38)), draw(st.integers(1, 45))
    A = random.integers(-9, 10, (m, inner)) @ random.integers(-9, 10, (inner, n)) / 8
    for change in draw(st.lists(st.sampled_from(["dead", "twin", "sum", "tiny", "nudge", "flip"]))):
        i, j, k = random.integers(32, size=3)
        if change == "nudge":
            A[i, j] = np.nextafter(A[i, j] + 1, 0)
        elif change == "flip":
            A = A.T.copy()
        else:
            A[i] = {"dead": 0, "twin": -A[j], "sum": A[j] + A[k], "tiny": A[i] * 2.0**-70}[change]
    return A


def in_flint(rows):
    return fmpq_mat([[to_fmpq(Fraction(x)) for x in row] for row in rows])


def is_below_least_singular_value(bound, rows):
    """Whether AᵀA − bound² I is positive definite, by Sylvester's criterion."""
    A = in_flint(rows)
    gram = (A.transpose() * A if A.nrows() >= A.ncols() else A * A.transpose()).tolist()
    for i, row in enumerate(gram):
        row[i] -= to_fmpq(Fraction(bound) ** 2)
    minors = (fmpq_mat([row[:k] for row in gram[:k]]).det() for k in range(1, len(gram) + 1))
    return all(minor > 0 for minor in minors)


@given(small_tables(), st.data())
def test_linear_algebra_agrees_with_sympy(rows, data):
    A, theirs = Matrix(rows), sympy.Matrix(rows)
    assert A.rank() == theirs.rank()
    assert A.pivots() == theirs.rref()[1]
    kernel = A.kernel()
    assert (A @ kernel).is_zero
    assert kernel.rank() == kernel.shape[1] == A.shape[1] - A.rank()
    P, Q = A.factor()
    assert P @ Q == A
    assert P.shape[1] == A.rank()
    right = Matrix(data.draw(tables(FRACTIONS, len(rows), 1)))
    solution = A.solve(right)
    assert (solution is None) == (theirs.row_join(right.to_sympy()).rank() > theirs.rank())
    assert solution is None or A @ solution == right
    assert (A.T @ A).to_sympy() == theirs.T * theirs
    assert pickle.loads(pickle.dumps(A)) == A


@given(large_arrays(), st.booleans())
def test_large_ranks_agree_with_flint(array, is_stored):
    A = Matrix(array) if is_stored else Matrix(in_flint(array.tolist()) / 3)
    assert A.rank() == in_flint(array.tolist()).rank()
    assert (A.distance_to_lower_rank() > 0) == A.has_full_rank()


@pytest.mark.parametrize("least", [1, 1e-3, 1e-6, 1e-9, 1e-13])
def test_distance_of_a_large_matrix_with_known_singular_values(least):
    U, _, V = np.linalg.svd(np.random.default_rng(0).normal(size=(60, 50)), full_matrices=False)
    distance = Matrix(U * np.geomspace(1, least, 50) @ V).distance_to_lower_rank()
    assert least / 4 < distance < least + 1e-15


def test_a_prime_that_divides_the_minors_is_passed_over():
    prime = 2**61 - 1
    assert modular_rank(fmpz_mat([[prime, 0], [0, 0]])) == 1
    assert modular_rank(fmpz_mat([[1, 1, 0], [1, 1 + prime, 0], [2, 2, 0]])) == 2


@given(small_tables(DOUBLES | st.floats(-2, 2)) | small_tables(FRACTIONS))
def test_distance_is_a_useful_lower_bound(rows):
    A = Matrix(np.array(rows)) if isinstance(rows[0][0], float) else Matrix(rows)
    distance = A.distance_to_lower_rank()
    if not A.has_full_rank():
        assert distance == distance_in_floats(A.floats) == 0
        return
    for bound in (distance, distance_in_balls(A.flint)):  # either may be attained
        assert is_below_least_singular_value(Fraction(bound) * (1 - Fraction(1, 2**99)), A.rows)
    assert distance or not is_below_least_singular_value(1e-320, A.rows)
    if np.ptp(np.frexp(A.floats)[1]) < 16 and 1e-300 < distance < 1e300:
        assert not is_below_least_singular_value(4 * distance, A.rows)


@given(st.integers(0, 1000), st.integers(2, 6))
def test_rounding_does_not_make_a_singular_matrix_regular(seed, size):
    random = np.random.default_rng(seed)
    P, Q = (Matrix(random.integers(-99, 99, s)) for s in [(size, size - 1), (size - 1, size)])
    assert distance_in_floats((P @ Q * Fraction(1, 7)).floats) == 0


def test_rounding_that_happens_to_look_regular_is_not_believed():
    """The large columns are proportional, and their rounding outweighs the small one."""
    for p, q, a, b in np.random.default_rng(0).integers(1, 99, (600, 4)).tolist():
        rows = [[Fraction(u * v, 7) for v in (a, b)] for u in (p, q)]
        assert distance_in_floats(Matrix(rows).floats) == 0
        beside_small = [*([*row, 0] for row in rows), [0, 0, Fraction(1, 10**9)]]
        assert distance_in_floats(Matrix(beside_small).floats) == 0


def test_rows_that_differ_in_some_signs_are_independent():
    assert Matrix(hadamard(32) / 2).rank() == 32


def test_scaling_doubles_does_not_round():
    assert Matrix(np.array([[0.1]])).scale_rows([Fraction(3)])[0, 0] == 3 * Fraction(0.1)


@pytest.mark.parametrize(
    ("rows", "least"),
    [
        ([[1, 1], [1, 1 + Fraction(1, 10**200)]], 5e-201),
        ([["1e400", 0], [0, 3]], 3),
        ([["1e-300", 0], [0, "1e-300"]], 1e-300),
    ],
)
def test_distance_beyond_double_precision(rows, least):
    assert least / 2 < Matrix(rows).distance_to_lower_rank() <= least


@given(small_tables(DOUBLES))
def test_stored_floats_convert_exactly(rows):
    integers, denominator = integer_matrix(np.array(rows))
    assert fmpq_mat(integers) / denominator == in_flint(rows) == Matrix(np.array(rows)).flint


@given(small_tables(st.floats(-9, 9, width=32)), st.floats(-9, 9) | st.floats(-9, 9, width=32))
def test_scaling_rows_is_exact(rows, factor):
    A, factors = Matrix(np.array(rows)), [Fraction(factor) + i for i in range(len(rows))]
    assert A.scale_rows(factors) == Matrix.diagonal(factors) @ A


@pytest.mark.parametrize("entry", [-(2**63), -(2**53), 2**53, 2**53 + 1])
def test_integer_arrays_are_exact(entry):
    assert Matrix(np.array([[entry, 1]])).entries == (entry, 1)


def test_large_typed_tables_are_exact_and_checked():
    rows = [[0.1, Decimal("0.3"), 2, Decimal("1e-400")] * 10 for _ in range(30)]
    A = Matrix(rows)
    rows[0][0] = Decimal("1e-99999")
    assert A.rows[0][:4] == (Fraction(1, 10), Fraction(3, 10), 2, Fraction(1, 10**400))
    assert (A.rank(), A.is_stored_floats) == (1, False)
    for bad in (Decimal("1e-99999"), float("nan"), True):
        rows[7][0], rows[0][0] = bad, 0
        with pytest.raises(InputError, match="row 8"):
            Matrix(rows)


def value(row, point):
    return sum(a * x for a, x in zip(row, (*point, 1), strict=True))


def corners(constraints, radius):
    """The vertices of a polygon cut to a large square, by trying every pair of lines."""
    rows = [*constraints, (1, 0, radius), (-1, 0, radius), (0, 1, radius), (0, -1, radius)]
    crossings = [
        (Fraction(b * f - c * e, a * e - b * d), Fraction(c * d - a * f, a * e - b * d))
        for (a, b, c), (d, e, f) in combinations(rows, 2)
        if a * e != b * d
    ]
    return [point for point in crossings if all(value(row, point) >= 0 for row in rows)]


LINE = st.tuples(*[st.integers(-2, 2)] * 3)


@given(LINE, st.lists(LINE, max_size=6), st.lists(LINE, max_size=1))
def test_linear_programmes_agree_with_trying_every_vertex(objective, weak, equal):
    constraints = [*weak, *equal, *(tuple(-a for a in row) for row in equal)]
    near, far = (
        max((value(objective, point) for point in corners(constraints, radius)), default=None)
        for radius in (100, 200)
    )
    optimum = maximize(objective, weak, equal)
    assert (optimum is None) == (near is None)
    if optimum:
        assert all(value(row, optimum.point) >= 0 for row in constraints)
        assert optimum.value == (near if near == far else None)
        assert optimum.value in (None, value(objective, optimum.point))


@given(st.lists(LINE, max_size=4), st.lists(LINE, max_size=3))
def test_strict_feasibility_agrees_with_the_centre_of_the_vertices(strict, weak):
    vertices = corners([*strict, *weak], 100)
    exists = bool(vertices) and all(any(value(row, v) > 0 for v in vertices) for row in strict)
    point = find_point(2, strict, weak)
    assert (point is not None) == exists
    assert point is None or all(value(row, point) > 0 for row in strict)
    assert point is None or all(value(row, point) >= 0 for row in weak)


@pytest.mark.parametrize("seed", range(4))
def test_the_rank_modulo_a_prime_sees_a_dependent_row_in_any_block(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(-99, 100, (70, 75)) * 2.0 ** random.integers(-8, 8, (70, 75))
    assert has_full_rank_modulo_prime(rows.T)
    rows[random.integers(3, 70)] = rows[0] / 4 - 3 * rows[1] + rows[2]
    assert not has_full_rank_modulo_prime(rows)
