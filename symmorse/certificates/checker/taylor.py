"""Taylor models of a network on a box, in the coordinates u ∈ [−1, 1]ⁿ of that box.

A model is a list of balls, one per monomial. It *holds* a function if, at each u, some choice of
coefficients from the balls gives the function's value. The remainder is therefore just part of
the constant's radius, and ball arithmetic carries it through every linear map.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import comb, factorial, prod
from operator import add

from flint import arb, arb_mat, arb_poly, fmpq

from symmorse.certificates.checker.activations import IDENTITY, Activation
from symmorse.certificates.checker.network import Box, Network
from symmorse.certificates.checker.outcomes import Clock
from symmorse.certificates.checker.reading import Vector

PRECISION = 64
MOST_DEGREE = 5
MOST_MONOMIALS = 128

Model = list[arb]
_ZERO, _SPREAD = arb(0), arb(0, 1)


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
        self.degrees = [sum(a) for a in self.exponents]
        self.is_square = [all(k % 2 == 0 for k in a) for a in self.exponents]
        self.position = {a: i for i, a in enumerate(self.exponents)}
        # Row i says where monomial i times each monomial goes, as long as that is of low degree.
        self._products = [
            [
                self.position[tuple(map(add, a, b, strict=False))]
                for b in self.exponents
                if sum(a + b) <= degree
            ]
            for a in self.exponents
        ]

    def majorant(self, model: Model) -> arb_poly:
        """Its coefficient of tᵈ bounds the part of degree d."""
        sizes = [_ZERO] * (self.degree + 1)
        for degree, coefficient in zip(self.degrees, model, strict=False):
            if coefficient is not _ZERO:
                sizes[degree] += coefficient.abs_upper()
        return arb_poly(sizes)

    def product(self, left: Model, right: Model, majorant: arb_poly) -> tuple[Model, arb]:
        """The low terms of a product, and a bound on the others from its majorant."""
        result = [_ZERO] * self.size
        for x, targets in zip(left, self._products, strict=False):
            if x is not _ZERO:
                for y, k in zip(right, targets, strict=False):
                    if y is not _ZERO:
                        result[k] += x * y
        return result, majorant.right_shift(self.degree + 1)(1)

    def times(self, left: Model, right: Model) -> Model:
        result, dropped = self.product(left, right, self.majorant(left) * self.majorant(right))
        result[0] += dropped * _SPREAD
        return result

    def compose(self, sigma: Activation, model: Model) -> tuple[Model, Model]:
        """Models of σ(a) and σ′(a) from one of a = centre + v(u) + e, where |e| ≤ error."""
        p, centre, error = self.degree, model[0].mid(), model[0].rad()
        v = [_ZERO, *model[1:]]
        majorant = self.majorant(v)
        reach = majorant(1)
        powers, power = [arb_poly([1]), arb_poly(v)], v
        for k in range(2, p + 1):
            power, dropped = self.product(power, v, majorant**k)
            powers.append(arb_poly([dropped * _SPREAD, *power[1:]]))
        span = centre + (reach + error) * _SPREAD
        at_centre, bounds = sigma.derivatives(centre, p + 1), sigma.bounds(span, p + 2)
        results = []
        for order, plain in enumerate(sigma.derivatives(span, 1)):
            # Lagrange's remainder for v, and the mean value theorem for e.
            rest = bounds[order + p] * reach ** (p + 1) / factorial(p + 1) + bounds[order] * error
            total = arb_poly([rest * _SPREAD])
            for k, term in enumerate(powers):
                total += term * (at_centre[order + k] / factorial(k))
            series = total.coeffs() or [_ZERO]
            # On a wide span or a kink, the plain range is the better model.
            results.append(series if series[0].rad() < plain.rad() else [plain])
        return results[0], results[1]

    def padded(self, models: list[Model]) -> arb_mat:
        return arb_mat([[*model, *[_ZERO] * (self.size - len(model))] for model in models])

    def least(self, model: Model) -> arb:
        """A ball whose lower end bounds the model from below; a square ranges over [0, 1]."""
        total = model[0]
        for coefficient, is_square in zip(model[1:], self.is_square[1:], strict=False):
            if not (is_square and coefficient >= 0):
                total -= coefficient.abs_upper()
        return total

    def substitution(self, axis: int, low: fmpq, high: fmpq) -> arb_mat:
        """The matrix that takes a row of coefficients to the part low ≤ u[axis] ≤ high."""
        centre, radius = (low + high) / 2, (high - low) / 2
        matrix = arb_mat(self.size, self.size)
        for i, a in enumerate(self.exponents):
            for k in range(a[axis] + 1):
                j = self.position[(*a[:axis], k, *a[axis + 1 :])]
                matrix[i, j] = prod([centre ** (a[axis] - k), radius**k], start=comb(a[axis], k))
        return matrix


monomials = cache(Monomials)


class Expansion:
    """Expands one network on many boxes. Use it at one working precision."""

    def __init__(self, network: Network, degree: int, clock: Clock) -> None:
        self.network, self.clock = network, clock
        self.basis = monomials(network.inputs, degree)
        self._weights = [arb_mat(layer.W) for layer in network.layers]
        self._transposed = [W.transpose() for W in self._weights]

    def forward(self, box: Box) -> tuple[list[Model], list[list[Model | None]]]:
        """Models of the outputs, and of each neuron's σ′ unless that is 1."""
        h = [
            [arb((low + high) / 2), *(arb((high - low) / 2 * (i == j)) for j in range(len(box)))]
            for i, (low, high) in enumerate(box)
        ]
        slopes: list[list[Model | None]] = []
        for layer, W in zip(self.network.layers, self._weights, strict=True):
            rows = (W * (self.basis.padded(h) if slopes else arb_mat(h))).tolist()
            pairs: list[tuple[Model, Model | None]] = []
            for sigma, a, bias in zip(layer.sigmas, rows, layer.b.entries(), strict=True):
                self.clock.tick()
                a[0] += bias
                pairs.append((a, None) if sigma == IDENTITY else self.basis.compose(sigma, a))
            h = [value for value, _ in pairs]
            slopes.append([slope for _, slope in pairs])
        return h, slopes

    def gradient(self, box: Box) -> GradientModel:
        """Backpropagation. The gradient is W₁ᵀz, where z is the sensitivity of the first layer."""
        _, slopes = self.forward(box)
        z = [[arb(1)]]
        for depth in reversed(range(len(slopes))):
            self.clock.tick()
            pairs = zip(z, slopes[depth], strict=True)
            z = [row if slope is None else self.basis.times(row, slope) for row, slope in pairs]
            if depth:
                is_constant = max(map(len, z)) == 1
                z = (
                    self._transposed[depth] * (arb_mat(z) if is_constant else self.basis.padded(z))
                ).tolist()
        middles = self.basis.padded(z).mid()
        errors = [sum(map(arb.rad, row), _ZERO) for row in z]
        spread = [
            [w * e for w, e in zip(row, errors, strict=True)]
            for row in self._transposed[0].tolist()
        ]
        return GradientModel(self.basis, self._transposed[0] * middles, arb_mat(spread))


@dataclass(frozen=True)
class GradientModel:
    """∇Φ = polynomial(u) + errors·ε, for some ε(u) in [−1, 1]ᵐ: one error per first neuron."""

    basis: Monomials
    polynomial: arb_mat
    errors: arb_mat

    def restricted(self, axis: int, low: fmpq, high: fmpq) -> GradientModel:
        substitution = self.basis.substitution(axis, low, high)
        return GradientModel(self.basis, self.polynomial * substitution, self.errors)

    def rises_along(self, direction: Vector) -> bool:
        """Whether direction·∇Φ is proved positive on the whole box."""
        row = arb_mat([direction])
        error = sum(map(arb.abs_upper, (row * self.errors).entries()), _ZERO)
        return bool(self.basis.least((row * self.polynomial).entries()) > error)
