"""Bounds of an expansion over one step: its defect, and the field's Jacobian on a tube.

Let q be the polynomial that `Expansion.variables` holds, and |p − q| ≤ `top`. The error e = h − p
obeys e′ = f(h) − f(q) + f(q) − rates, so e′ = Ā(e + p − q) + d. Here |d| is at most the defect, and
Ā is a mean of Df between q and h.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow.expansion import Expansion, integration
from symmorse.enclosure.flow.kinks import Jump, Kinked
from symmorse.enclosure.flow.polynomials import Norms, Polydisc, flat, truncated, up
from symmorse.enclosure.flow.stages import Errors, Remainder, carried_by_product
from symmorse.enclosure.rounding import UNIT, Mask, gamma
from symmorse.exact import Floats


class Tube(NamedTuple):
    """The errors of all quantities, when the states are anywhere within a distance of q."""

    registers: Floats
    operands: list[Errors]
    remainders: list[Remainder]


class _Link(NamedTuple):
    """One product of the chain rule, with the error that is its own."""

    outer: Norms
    inner: Norms
    error: Floats


class Step:
    """Vectors have the shape (state, model), and matrices (model, state, state)."""

    def __init__(self, expansion: Expansion, dt: Floats) -> None:
        self.expansion, self.program, self.dt = expansion, expansion.program, dt
        self.disc = disc = Polydisc(dt, expansion.basis.order)
        self._remainders = [stage.remainders(disc) for stage in expansion.stages]
        values = expansion.variables, *(stage.value for stage in expansion.stages)
        self.norms = np.concatenate([disc.norms(p).total for p in values])
        """Of the registers."""

    @cached_property
    def dropped(self) -> Floats:
        """A bound of the top degree of p, but for rounding."""
        basis, groups = self.expansion.basis, self.expansion.basis.groups
        shares = (groups.degrees == basis.order) / (groups.powers + 1)
        rates: Floats = np.einsum("g,gib->ib", shares, self.disc.by_group(self.expansion.rates))
        return rates * self.dt

    @cached_property
    def top(self) -> Floats:
        """q lacks the top degree of p, and has one rounding in each integrated term."""
        return up(self.dropped + UNIT * self.disc.norms(self.expansion.rates).total * self.dt)

    def final(self) -> tuple[Floats, Floats]:
        """p(dt, ξ), and the rounding in it.

        A term meets `order` roundings in its weight, `order` in the sum and four more.
        """
        basis, rates, initial = self.expansion.basis, self.expansion.rates, self.expansion.initial
        weighted = rates.terms[:-1] * self.disc.powers[basis.exponents[:, 0], None]
        increment = (integration(basis).sums @ flat(weighted, 1)).reshape(initial.shape)
        final = initial + self.dt * increment
        rounding = self.disc.norms(rates).total * self.dt * gamma(2 * basis.order + 4)
        return final, up(rounding + np.abs(final).sum(0) * UNIT)

    def truncation(self) -> Floats:
        """The part of the defect that shorter steps and smaller tiles remove. It proves nothing."""
        return self.program.rates.carried(self._walk(0.0, in_full=False).registers)

    def tube(self, radius: Floats) -> Tube:
        """Around p."""
        return self._walk(up(self.top + radius))

    def defect(self, tube: Tube | None) -> Floats:
        """A bound of |rates − f(q)|. The tube says where a jump is in doubt, if there is one."""
        rates, errors = self.program.rates, self._walk(0.0, jumps=tube).registers
        return up(rates.error(self.norms, errors) + rates.constant_error)

    def mean_defect(self, defect: Floats) -> Floats:
        """A bound of the mean of |d| over the step, from one of its maximum.

        If |d| ≤ 2⁻ᵏ·defect on the disc of half the step, then |d| ≤ (t/dt)ᵏ·defect from there on,
        by Hadamard's three-circle theorem. Between powers of two, log₂ lies above its chords.
        """
        if self.program.has_kinks or self.expansion.basis.variables == 1:
            return defect
        early = Step(self.expansion, self.dt / 2).defect(None)
        fraction, exponent = np.frexp(defect / early)
        k = np.maximum(exponent - 2 + 2 * fraction, 0)
        return np.where(
            np.isfinite(k), np.minimum(up(early / 2 + defect / (k + 1)), defect), defect
        )

    def _walk(
        self, radius: Floats | float, in_full: bool = True, jumps: Tube | None = None
    ) -> Tube:
        errors = np.zeros(self.norms.shape)
        errors[: self.program.states] = radius
        tube = Tube(errors, [], [])
        for k, layer in enumerate(self.program.layers):
            given = [
                up(a.error(self.norms, errors) + a.constant_error) if in_full else a.carried(errors)
                for a in layer.operands
            ]
            if jumps and isinstance(self.expansion.stages[k], Jump):
                given = list(jumps.operands[k])
            tube.operands.append(given)
            tube.remainders.append(self._remainders[k](given, in_full))
            errors[layer.registers] = tube.remainders[k].value
        return tube

    def kinks(self, tube: Tube) -> list[tuple[Kinked, Floats]]:
        """Each stage with a kink, and the error of its operand."""
        stages = zip(self.expansion.stages, tube.operands, strict=True)
        return [(stage, given[0]) for stage, given in stages if isinstance(stage, Kinked)]

    def meets_kink(self, tube: Tube) -> Mask:
        met = np.zeros(len(self.dt), dtype=bool)
        for stage, error in self.kinks(tube):
            met |= ~(stage.overshoot(self.disc, error) < 0).all(0)
        return met

    @cached_property
    def _chain_rule(self) -> tuple[list[list[_Link]], Floats]:
        """Its products by layer, and the norms of the registers' derivatives."""
        expansion, m = self.expansion, self.program.states
        basis, links = expansion.jacobian.basis, list[list[_Link]]()
        norms = np.zeros((self.program.size, m, len(self.dt)))
        norms[:m] = np.eye(m)[:, :, None]
        layers = zip(self.program.layers, expansion.stages, expansion.tangents, strict=True)
        for layer, stage, tangents in layers:
            links.append([])
            for factor, tangent in zip(stage.factors, tangents, strict=True):
                outer, inner = self.disc.norms(factor).with_axis(), self.disc.norms(tangent)
                size = outer.total * inner.total
                cut = truncated(outer.by_degree, inner.by_degree, basis.order)
                links[-1].append(_Link(outer, inner, cut + size * basis.rounding))
                norms[layer.registers] = up(norms[layer.registers] + size)
        return links, norms

    def jacobian(self, tube: Tube) -> tuple[Floats, Floats]:
        """A matrix, and a bound of its distance from Df on the tube, for 0 ≤ t ≤ dt.

        For real t, J₀ + tJ₁ stays within |J₁|dt/2 of its value at dt/2.
        """
        links, norms = self._chain_rule
        errors = np.zeros(norms.shape)
        for layer, own, remainder in zip(self.program.layers, links, tube.remainders, strict=True):
            total = 0 * remainder.value[:, None]  # unknown where the stage may be singular
            for affine, link, error in zip(layer.operands, own, remainder.factors, strict=False):
                inner_error = affine.error(norms, errors)
                carried = carried_by_product(link.outer, error[:, None], link.inner, inner_error)
                total = total + link.error + carried
            errors[layer.registers] = up(total)
        J = self.expansion.jacobian
        size, half = self.disc.norms(J), J.terms[1] * (self.dt / 2)
        error = self.program.rates.error(norms, errors)
        distance = up(size.variation - np.abs(half) + error + size.total * gamma(3))
        return (J.terms[0] + half).transpose(2, 0, 1), distance.transpose(2, 0, 1)
