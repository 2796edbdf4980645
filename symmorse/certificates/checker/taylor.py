"""Taylor models of a network on a box, in the coordinates u ∈ [−1, 1]ⁿ of that box.

A model has a ball for each monomial. It *holds* a function if, at each u, some choice of
coefficients from the balls gives the function's value. The remainder is therefore just part of
the constant's radius, and ball arithmetic carries it through every linear map.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, combinations_with_replacement, product
from math import comb, prod
from operator import add, mul

from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_poly

from symmorse.certificates.checker.activations import IDENTITY, Activation
from symmorse.certificates.checker.network import Box, Layer, Network
from symmorse.certificates.checker.outcomes import Clock
from symmorse.certificates.checker.reading import Vector

PRECISION = 64
MOST_DEGREE = 5
MOST_MONOMIALS = 128
NODES = [fmpq(side * k, 256) for k in (66, 181, 247) for side in (-1, 1)]
NODE_ERROR = fmpq(1, 30 * 720)
"""Near Chebyshev's nodes xⱼ, and a bound on |∏(s − xⱼ)|/6! over [−1, 1], which the tests prove."""

Models = dict[int, list[arb]]
"""Those of a layer: for the position of each monomial that occurs, a ball per neuron."""
_ZERO, _SPREAD = arb(0), arb(0, 1)


def _add(total: Models, k: int, terms: Iterable[arb]) -> None:
    total[k] = list(map(add, total[k], terms, strict=False) if k in total else terms)


def _mapped(models: Models, matrix: arb_mat) -> Models:
    return dict(zip(models, (arb_mat([*models.values()]) * matrix).tolist(), strict=True))


class Monomials:
    """The monomials up to a degree, lowest first, and arithmetic on their coefficients."""

    def __init__(self, variables: int, degree: int) -> None:
        self.degree = degree
        self.exponents = [
            tuple(factors.count(i) for i in range(variables))
            for d in range(degree + 1)
            for factors in combinations_with_replacement(range(variables), d)
        ]
        self.size = len(self.exponents)
        self.is_square = [all(k % 2 == 0 for k in a) for a in self.exponents]
        self.position = {a: i for i, a in enumerate(self.exponents)}
        self._products = [
            (i, j, self.position[tuple(map(add, a, b, strict=False))])
            for (i, a), (j, b) in product(enumerate(self.exponents), repeat=2)
            if sum(a + b) <= degree
        ]

    def sizes(self, models: Models) -> Models:
        """For each degree, a bound on the terms of that degree."""
        sizes: Models = {}
        for k, row in models.items():
            _add(sizes, sum(self.exponents[k]), map(abs, row))
        return sizes

    def times(self, left: Models, right: Models) -> Models:
        result: Models = {}
        for i, j, k in self._products:
            if i in left and j in right:
                _add(result, k, map(mul, left[i], right[j], strict=False))
        dropped: Models = {}
        for (d, x), (e, y) in product(self.sizes(left).items(), self.sizes(right).items()):
            if d + e > self.degree:
                _add(dropped, 0, map(mul, x, y, strict=False))
        for bounds in dropped.values():
            _add(result, 0, (bound * _SPREAD for bound in bounds))
        return result

    def least(self, model: Sequence[arb]) -> arb:
        """A ball whose lower end bounds the model from below; a square ranges over [0, 1]."""
        total = model[0]
        for coefficient, is_square in zip(model[1:], self.is_square[1:], strict=False):
            if not (is_square and coefficient >= 0):
                total -= coefficient.abs_upper()
        return total


@lru_cache(maxsize=256)
def _substitution(basis: Monomials, axis: int, low: fmpq, high: fmpq) -> arb_mat:
    """The matrix that takes a row of coefficients to the part low ≤ u[axis] ≤ high."""
    centre, radius = (low + high) / 2, (high - low) / 2
    matrix = arb_mat(basis.size, basis.size)
    for i, a in enumerate(basis.exponents):
        for k in range(a[axis] + 1):
            j = basis.position[(*a[:axis], k, *a[axis + 1 :])]
            matrix[i, j] = prod([centre ** (a[axis] - k), radius**k], start=comb(a[axis], k))
    return matrix


def _fit(degree: int) -> fmpq_mat:
    """From values at the nodes to the interpolant: in powers up to a degree, then in the Tₖ.

    Chebyshev's polynomials have |Tₖ| ≤ 1, so the later coefficients bound what they add.
    """
    T = [fmpz_poly.chebyshev_t(k) for k in range(6)]
    kept = [[T[k][j] if k <= degree else int(j == k) for j in range(6)] for k in range(6)]
    return fmpq_mat([[t(x) for x in NODES] for t in T]).inv() * fmpq_mat(kept)


monomials = cache(Monomials)


class Expansion:
    """Expands one network on many boxes. Use it at one working precision."""

    def __init__(self, network: Network, degree: int, clock: Clock) -> None:
        self.network, self.clock = network, clock
        self.basis = monomials(network.inputs, degree)
        self._nodes, self._fit = list(map(arb, NODES)), arb_mat(_fit(degree))
        self._bent = {k for k, layer in enumerate(network.layers) if {*layer.sigmas} != {IDENTITY}}
        self._weights = [arb_mat(layer.W) for layer in network.layers]
        self._transposed = [W.transpose() for W in self._weights]

    def _polynomial(self, sigma: Activation, order: int, constant: arb, reach: arb) -> list[arb]:
        """Coefficients in v that hold σ⁽ᵒʳᵈᵉʳ⁾(constant + v) for |v| ≤ reach."""
        self.clock.tick()
        p, centre, span = self.basis.degree, constant.mid(), constant + reach * _SPREAD
        values = sigma.at([centre + reach * x for x in self._nodes], order)
        fit = (arb_mat([values]) * self._fit).entries()
        first, *_, sixth = sigma.bounds(span, order + 6)[order:]
        # The error of interpolation, the terms left out, and the mean value theorem.
        rest = sixth * reach**6 * NODE_ERROR + sum(map(abs, fit[p + 1 :])) + first * constant.rad()
        # On a wide span or a kink, the plain range is the better model.
        if not rest < abs(fit[1]):
            plain = sigma.derivatives(span, order)[order]
            if not (rest < plain.rad() and reach > 0):
                return [plain, *[_ZERO] * p]
        return [fit[0] + rest * _SPREAD, *(fit[k] / reach**k for k in range(1, p + 1))]

    def compose(self, layer: Layer, a: Models, orders: Iterable[int]) -> Iterator[Models]:
        """Models of σ(a) or σ′(a), where a is its constant plus v."""
        v = {k: row for k, row in a.items() if k}
        sizes = zip(*self.basis.sizes(v).values(), strict=True)
        reaches = [sum(terms, _ZERO).upper() for terms in sizes]
        powers = list(accumulate([v] * self.basis.degree, self.basis.times))
        for order in orders:
            neurons = zip(layer.sigmas, a[0], reaches, strict=True)
            polynomials = (self._polynomial(sigma, order, c, reach) for sigma, c, reach in neurons)
            constants, *higher = zip(*polynomials, strict=True)
            total = {0: list(constants)}
            for factors, power in zip(higher, powers, strict=True):
                for k, row in power.items():
                    _add(total, k, map(mul, factors, row, strict=False))
            yield total

    def forward(self, box: Box, stop: int) -> tuple[Models, dict[int, Models]]:
        """Models of the outputs and of each σ′, as far as the σ′ of the layer at depth `stop`."""
        h = {0: [arb((low + high) / 2) for low, high in box]}
        for i, (low, high) in enumerate(box):
            h[i + 1] = [arb((high - low) / 2 * (i == j)) for j in range(len(box))]
        slopes = {}
        for depth, layer in enumerate(self.network.layers[: stop + 1]):
            self.clock.tick()
            h = _mapped(h, self._transposed[depth])
            _add(h, 0, map(arb, layer.b.entries()))
            if depth in self._bent:
                composed = self.compose(layer, h, (1, 0))
                slopes[depth] = next(composed)
                h = next(composed) if depth < stop else h
        return h, slopes

    def gradient(self, box: Box) -> GradientModel:
        """Backpropagation. The gradient is W₁ᵀz, where z is the sensitivity of the first layer."""
        z, (_, slopes) = {0: [arb(1)]}, self.forward(box, max(self._bent, default=0))
        for depth in reversed(range(len(self._weights))):
            self.clock.tick()
            z = self.basis.times(z, slopes[depth]) if depth in slopes else z
            z = _mapped(z, self._weights[depth]) if depth else z
        errors = [sum(map(arb.rad, model)) for model in zip(*z.values(), strict=True)]
        terms = arb_mat([z.get(k, [0] * len(errors)) for k in range(self.basis.size)]).mid()
        spread = [list(map(mul, row, errors, strict=False)) for row in self._transposed[0].tolist()]
        return GradientModel(self.basis, (terms * self._weights[0]).transpose(), arb_mat(spread))


@dataclass(frozen=True)
class GradientModel:
    """∇Φ = polynomial(u) + errors·ε, for some ε(u) in [−1, 1]ᵐ: one error per first neuron."""

    basis: Monomials
    polynomial: arb_mat
    errors: arb_mat

    def restricted(self, axis: int, low: fmpq, high: fmpq) -> GradientModel:
        substitution = _substitution(self.basis, axis, low, high)
        return GradientModel(self.basis, self.polynomial * substitution, self.errors)

    def rises_along(self, direction: Vector) -> bool:
        """Whether direction·∇Φ is proved positive on the whole box."""
        row = arb_mat([direction])
        error = sum(map(arb.abs_upper, (row * self.errors).entries()), _ZERO)
        return bool(self.basis.least((row * self.polynomial).entries()) > error)
