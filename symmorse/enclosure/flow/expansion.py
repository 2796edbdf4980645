"""The Taylor expansion of a system over one step, with bounds of its defect and its Jacobian."""

from __future__ import annotations

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow.polynomials import (
    Basis,
    Polydisc,
    Polynomials,
    basis_of,
    flat,
    up,
)
from symmorse.enclosure.flow.program import Affine, Program
from symmorse.enclosure.flow.stages import STAGES, Errors, Step, product_error
from symmorse.enclosure.rounding import UNIT, Indices, Mask, gamma
from symmorse.exact import Floats


def jacobian_basis(basis: Basis) -> Basis:
    """Deep fields need order 3, or their layers' remainders multiply up."""
    return basis_of(basis.variables, min(3, basis.order // 2))


class _Integration(NamedTuple):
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
def _integration(basis: Basis) -> _Integration:
    exponents, time = basis.exponents, np.eye(basis.variables, dtype=np.intp)[0]
    initial = np.flatnonzero(exponents[:, 0] == 0)
    divisors = (exponents[:, 0] + 1).astype(np.float64)
    raised = [basis.positions(exponents[part] + time) for part in basis.degrees[:-1]]
    same_part = np.equal.outer(initial, basis.positions(exponents * (1 - time)))
    return _Integration(initial, raised, divisors[:, None, None], same_part / divisors)


class Expansion:
    """The polynomial p(t, ξ) = P(ξ) + ∫₀ᵗ rates, where `rates` approximates f(p).

    P has the shape (monomial in ξ, state, lane). The bounds need `disc.set_step` first.
    """

    def __init__(self, program: Program, basis: Basis, initial: Floats) -> None:
        self.program, self.basis, self.initial = program, basis, initial
        self.disc, self._tables = Polydisc(basis), _integration(basis)
        lanes = initial.shape[-1]
        self.registers = np.zeros((basis.size, program.size, lanes))
        self.states = Polynomials(self.disc, (program.states, lanes))
        self.rates = Polynomials(self.disc, (program.states, lanes))
        self.stages = [
            STAGES[layer.kind]([Polynomials(self.disc, (a.rows, lanes)) for a in layer.operands])
            for layer in program.layers
        ]
        self.states.terms[self._tables.initial] = initial
        for degree in range(basis.order + 1):
            self._extend(degree)

    def _extend(self, degree: int) -> None:
        part = self.basis.degrees[degree]
        registers = self.registers[part]

        def evaluate(affine: Affine, result: Polynomials) -> None:
            affine.apply(registers, result.terms[part])
            if not degree:
                result.terms[0] += affine.constant

        registers[:, : self.program.states] = self.states.terms[part]
        for layer, stage in zip(self.program.layers, self.stages, strict=True):
            for affine, operand in zip(layer.operands, stage.operands, strict=True):
                evaluate(affine, operand)
            stage.extend(degree)
            registers[:, layer.registers] = stage.value.terms[part]
        evaluate(self.program.rates, self.rates)
        if degree < self.basis.order:
            integral = self.rates.terms[part] / self._tables.divisors[part]
            self.states.terms[self._tables.raised[degree]] = integral

    def jacobian_estimate(self) -> Floats:
        """Df at t = 0 and ξ = 0, as (lane, state, state), without bounds."""
        m, lanes = self.initial.shape[1:]
        tangents = np.zeros((lanes, self.program.size, m))
        tangents[:, :m] = np.eye(m)
        for layer, stage in zip(self.program.layers, self.stages, strict=True):
            for affine, factor in zip(layer.operands, stage.factors, strict=False):
                inner = affine.matrix @ tangents[:, affine.columns]
                tangents[:, layer.registers] += factor.terms[0].T[:, :, None] * inner
        return np.asarray(self.program.rates.matrix @ tangents[:, self.program.rates.columns])

    def final(self) -> tuple[Floats, Floats]:
        """p(dt, ξ), and the rounding in it.

        A term meets `order` roundings in its weight, `order` in the sum and four more.
        """
        weighted = self.rates.terms[:-1] * self.disc.weights[:, None]
        increment = (self._tables.sums @ flat(weighted, 1)).reshape(self.initial.shape)
        final = self.initial + self.disc.dt * increment
        rounding = self.rates.norm * self.disc.dt * gamma(2 * self.basis.order + 4)
        return final, up(rounding + np.abs(final).sum(0) * UNIT)

    def defect(self) -> Floats:
        """A bound of |∂p/∂t − f(p)|."""
        errors, _ = self._errors(self._state_error)
        return up(self.program.rates.error(self._norms, errors) + self.program.rates.constant_error)

    @cached_property
    def _norms(self) -> Floats:
        return np.concatenate([self.states.norm, *(stage.value.norm for stage in self.stages)])

    @cached_property
    def _state_error(self) -> Floats:
        """`states` is p without its top degree, and with one rounding in each integrated term."""
        top = self.basis.degrees[-1]
        weights = self.disc.weights[top, None] / self._tables.divisors[top]
        dropped = (np.abs(self.rates.terms[top]) * weights).sum(0)
        return up((dropped + UNIT * self.rates.norm) * self.disc.dt)

    def _errors(self, state_error: Floats) -> tuple[Floats, list[Errors]]:
        """The errors of the registers and of each layer's operands."""
        errors, of_operands = np.zeros(self._norms.shape), list[Errors]()
        errors[: self.program.states] = state_error
        for layer, stage in zip(self.program.layers, self.stages, strict=True):
            given = [up(a.error(self._norms, errors) + a.constant_error) for a in layer.operands]
            errors[layer.registers] = stage.error(given)
            of_operands.append(given)
        return errors, of_operands

    def meets_kink(self, tube: Floats) -> Mask:
        """Per lane, whether a kink within `tube` of p is what makes the bounds fail."""
        errors, of_operands = self._errors(self._state_error + np.nan_to_num(tube, posinf=0))
        met = np.zeros(tube.shape[-1], dtype=bool)
        for layer, stage, given in zip(self.program.layers, self.stages, of_operands, strict=True):
            if isinstance(stage, Step):
                met |= (np.isinf(errors[layer.registers]) & np.isfinite(given[0])).any(0)
        return met

    def jacobian(self, tube: Floats) -> tuple[Floats, Floats]:
        """A matrix and a bound of its distance from Df(h), each as (lane, state, state).

        The bound holds for 0 ≤ t ≤ dt and every h within `tube` of p. The chain rule is applied
        to Taylor models of low order, which keeps most of the cancellation between neurons.
        """
        errors, of_operands = self._errors(up(self._state_error + tube))
        m, lanes = tube.shape
        basis = jacobian_basis(self.basis)
        terms = np.zeros((basis.size, self.program.size, m, lanes))
        norms, slack = np.zeros((2, self.program.size, m, lanes))
        terms[0, :m] = norms[:m] = np.eye(m)[:, :, None]

        def tangent(affine: Affine) -> tuple[Polynomials, Floats]:
            result = Polynomials(self.disc, (affine.rows, m, lanes), basis)
            affine.apply(terms, result.terms[:-1])
            return result, affine.error(norms, slack)

        for layer, stage, given in zip(self.program.layers, self.stages, of_operands, strict=True):
            rows = layer.registers
            slack[rows] = 0 * errors[rows, None]  # unknown where the stage may not be analytic
            factor_errors = stage.factor_errors(given, errors[rows])
            for affine, factor, error in zip(
                layer.operands, stage.factors, factor_errors, strict=False
            ):
                outer, (inner, inner_error) = factor.with_axis(), tangent(affine)
                product = np.empty(inner.terms[:-1].shape)
                for degree in range(basis.order + 1):
                    basis.product(outer.terms, inner.terms, degree, product)
                terms[:, rows] += product  # the basis's rounding allows for this one sum
                norms[rows] = up(norms[rows] + outer.norm * inner.norm)
                slack[rows] = up(
                    slack[rows] + product_error(outer, error[:, None], inner, inner_error)
                )
        jacobian, error = tangent(self.program.rates)
        return _centred(jacobian, error)


def _centred(jacobian: Polynomials, error: Floats) -> tuple[Floats, Floats]:
    """For real t, J₀ + tJ₁ stays within |J₁|dt/2 of its value at dt/2."""
    half = jacobian.terms[1] * (jacobian.disc.dt / 2)
    centre = jacobian.terms[0] + half
    jacobian.terms[1] /= 2
    distance = up(jacobian.variation + error + jacobian.norm * gamma(3))
    return centre.transpose(2, 0, 1), distance.transpose(2, 0, 1)
