"""The Taylor expansion of a system and of its Jacobian, before the step is chosen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow import functions
from symmorse.enclosure.flow.kinks import Jump, Ramp
from symmorse.enclosure.flow.polynomials import Basis, Polynomials, basis_of
from symmorse.enclosure.flow.program import Affine, Program
from symmorse.enclosure.flow.stages import Antiderivative, Copy, Product, Riccati, Sine, Stage
from symmorse.enclosure.rounding import Indices
from symmorse.exact import Floats

STAGES: dict[str, Callable[[Sequence[Polynomials]], Stage]] = {
    "product": Product,
    "copy": Copy,
    "ramp": Ramp,
    "jump": Jump,
    "sin": Sine,
    "exp": partial(Riccati, at=functions.exponential, b=1, c=0),
    "sigmoid": partial(Riccati, at=functions.sigmoid, b=1, c=-1),
    "reciprocal": partial(Riccati, at=functions.reciprocal, b=0, c=-1),
    "softplus": partial(Antiderivative, at=functions.softplus),
    **{
        name: partial(Antiderivative, at=partial(functions.through_arb, name))
        for name in ("log", "atan", "erf")
    },
}
JACOBIAN_ORDER = 3
"""With less, the remainders of a deep field's layers multiply up."""


def jacobian_basis(basis: Basis) -> Basis:
    return basis_of(basis.variables, min(JACOBIAN_ORDER, basis.order // 2))


class Integration(NamedTuple):
    """Index tables for integrating in t, the first variable."""

    initial: Indices
    """The monomials without t, in the order of the basis in ξ alone."""
    raised: list[Indices]
    """Per degree below the order, each monomial times t."""
    divisors: Floats
    """Each monomial's power of t, plus 1."""
    sums: Floats
    """1/divisor where a monomial in (t, ξ) has that part in ξ."""


@cache
def integration(basis: Basis) -> Integration:
    exponents, time = basis.exponents, np.eye(basis.variables, dtype=np.intp)[0]
    initial = np.flatnonzero(exponents[:, 0] == 0)
    divisors = (exponents[:, 0] + 1).astype(np.float64)
    raised = [basis.positions(exponents[part] + time) for part in basis.degrees[:-1]]
    same_part = np.equal.outer(initial, basis.positions(exponents * (1 - time)))
    return Integration(initial, raised, divisors[:, None, None], same_part / divisors)


class Expansion:
    """The polynomial p(t, ξ) = P(ξ) + ∫₀ᵗ rates, where `rates` approximates f(time + t, p).

    P has the shape (monomial in ξ, state, model). `variables` holds p without its top degree, and
    then the time.
    """

    def __init__(self, program: Program, basis: Basis, initial: Floats, time: Floats) -> None:
        self.program, self.basis, self.initial = program, basis, initial
        m, count = initial.shape[1:]
        self.variables = Polynomials(basis, (m + 1, count))
        self.variables.terms[integration(basis).initial, :m] = initial
        self.variables.terms[0, m], self.variables.terms[1, m] = time, 1
        self.rates = Polynomials(basis, (m, count))
        self.stages = [
            STAGES[layer.kind]([Polynomials(basis, (a.rows, count)) for a in layer.operands])
            for layer in program.layers
        ]
        for degree in range(basis.order + 1):
            self._extend(degree)
        self.tangents: list[list[Polynomials]] = []
        """Per layer and factor, the operand's derivatives by the states: (node, state, model)."""
        self.jacobian = self._differentiate()
        """Approximates Df(p)."""

    def _extend(self, degree: int) -> None:
        part, m = self.basis.degrees[degree], self.program.states
        registers = np.empty((part.stop - part.start, self.program.size, self.initial.shape[-1]))

        def evaluate(affine: Affine, result: Polynomials) -> None:
            affine.apply(registers, result.terms[part])
            if not degree:
                result.terms[0] += affine.constant

        registers[:, : m + 1] = self.variables.terms[part]
        for layer, stage in zip(self.program.layers, self.stages, strict=True):
            for affine, operand in zip(layer.operands, stage.operands, strict=True):
                evaluate(affine, operand)
            stage.extend(degree)
            registers[:, layer.registers] = stage.value.terms[part]
        evaluate(self.program.rates, self.rates)
        if degree < self.basis.order:
            tables = integration(self.basis)
            integral = self.rates.terms[part] / tables.divisors[part]
            self.variables.terms[tables.raised[degree], :m] = integral

    def _differentiate(self) -> Polynomials:
        """The chain rule, on polynomials of low order: they keep the neurons' cancellation."""
        (m, count), basis = self.rates.shape, jacobian_basis(self.basis)
        terms = np.zeros((basis.size, self.program.size, m, count))
        terms[0, :m] = np.eye(m)[:, :, None]

        def tangent(affine: Affine, basis: Basis) -> Polynomials:
            result = Polynomials(basis, (affine.rows, m, count))
            affine.apply(terms[: basis.size], result.terms[:-1])
            return result

        for layer, stage in zip(self.program.layers, self.stages, strict=True):
            self.tangents.append([])
            for affine, factor in zip(layer.operands, stage.factors, strict=False):
                outer = factor.terms[:, :, None]
                if affine.last_register <= m:  # it is linear in the states
                    inner = tangent(affine, basis_of(basis.variables, 0))
                    product = outer[: basis.size] * inner.terms[0]
                else:
                    inner = tangent(affine, basis)
                    product = np.empty(inner.terms[:-1].shape)
                    for degree in range(basis.order + 1):
                        basis.gathered_product(outer, inner.terms, degree, product)
                terms[:, layer.registers] += product  # the basis's rounding allows for this sum
                self.tangents[-1].append(inner)
        return tangent(self.program.rates, basis)
