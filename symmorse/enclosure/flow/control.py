"""Choosing the steps. All of this is guesswork: it affects the time taken, not what is proved.

A step is as long as the bound of its truncation error allows. Since that is a bound, no pulse can
hide in it, and a field that is nearly zero costs nothing.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow.expansion import Expansion, integration
from symmorse.enclosure.flow.polynomials import Polynomials
from symmorse.enclosure.flow.propagation import spectral_estimate, times
from symmorse.enclosure.flow.step import Step, Tube
from symmorse.enclosure.rounding import Indices, Mask
from symmorse.exact import Floats

TICK = 2.0**-44
"""Times are multiples of this, so they add exactly."""
STIFFEST, FASTEST_TURN = 6, 1.5
"""The largest dt‖Df‖, and the same without the diagonal."""
TRIALS, TOLERATED_SHARE = 4, 1 / 8
"""Steps are shortened so often, or until only this share of the batch is left behind."""
LEEWAY = 4
"""By this factor a step may miss its tolerance."""
MOST_GROWTH, MOST_SHRINKAGE = 2, 1 / 6
TUBE_GUESS = 3
NEGLIGIBLE = 2.0**-200
"""Of one state beside another."""
LEAST_ERROR = 2.0**-800


class Accuracy(NamedTuple):
    """A step may add `tolerance` × (variation in ξ + `size_weight` × size) per unit of time."""

    tolerance: Floats
    size_weight: Floats


class Choice(NamedTuple):
    step: Step
    is_accurate: Mask
    next_dt: Floats
    crowding: Floats
    """The share of the tolerance that a step of length 0 would take, as the tile is so wide."""
    worst_axis: Indices
    """The variable in ξ that takes most of that."""


def choose_step(
    expansion: Expansion, accuracy: Accuracy, dt: Floats, left: Floats, error: Floats
) -> Choice:
    """Start from the steps dt, with so much time left."""
    basis, slopes = expansion.basis, np.abs(expansion.jacobian.terms[0]).transpose(2, 0, 1)
    rate = spectral_estimate(slopes)
    turn = spectral_estimate(slopes * (1 - np.eye(len(error))))
    dt = _on_grid(np.fmin(dt, np.fmin(STIFFEST / rate, FASTEST_TURN / turn)), left)
    at_rest = Step(expansion, 0 * dt).truncation() if basis.variables > 1 else 0 * error
    root = 1 / (basis.order + 1)
    for _ in range(TRIALS):
        step = Step(expansion, dt)
        allowed = _allowed(step, accuracy, rate)
        crowding = _largest(at_rest / np.where(allowed > 0, allowed, np.inf))
        excess = _largest((step.truncation() + times(slopes, step.dropped)) / allowed)
        # The root of the error is about linear in dt.
        target, base = np.maximum(1, LEEWAY * crowding), crowding**root
        factor = (target**root - base) / np.maximum(excess**root - base, 0)
        next_dt = dt * np.fmin(np.fmax(factor, MOST_SHRINKAGE), MOST_GROWTH)
        is_accurate, fits = excess <= LEEWAY * target, crowding <= LEEWAY
        if (fits & ~is_accurate).mean() <= TOLERATED_SHARE:
            break
        dt = np.where(fits & ~is_accurate, _on_grid(next_dt, left), dt)
    if expansion.program.has_kinks:
        step = up_to_kinks(step, left, step.tube(TUBE_GUESS * (error + allowed * step.dt)))
    next_dt = np.where(fits, next_dt, step.dt)
    return Choice(step, is_accurate & fits, next_dt, crowding, _worst_axis(expansion, allowed))


def _largest(ratios: Floats) -> Floats:
    return np.fmin(ratios.max(0), np.inf)


def _on_grid(dt: Floats, left: Floats) -> Floats:
    """About dt, dividing what is left evenly."""
    ticks: Floats = np.ceil(left / np.ceil(left / np.fmax(dt, TICK)) / TICK)
    return ticks * TICK


def _allowed(step: Step, accuracy: Accuracy, rate: Floats) -> Floats:
    """The defect that each state may have. None need be far below its own rounding error."""
    groups, expansion = step.expansion.basis.groups, step.expansion
    weights = (groups.degrees > groups.powers)[:, None] + accuracy.size_weight

    def size(p: Polynomials) -> Floats:
        return np.asarray(np.einsum("gb,gib->ib", weights, step.disc.by_group(p)))

    scale = size(expansion.variables)[:-1] + size(expansion.rates) / np.fmax(rate, 1)
    rounding = step.program.rates.error(step.norms, 0 * step.norms)
    return accuracy.tolerance * (scale + NEGLIGIBLE * scale.max(0)) + rounding / 8 + LEAST_ERROR


def up_to_kinks(step: Step, left: Floats, tube: Tube) -> Step:
    """The step itself, unless some model would spend too much of it near a kink."""
    dt = step.dt
    for stage, operand_error in step.kinks(tube):
        dt = stage.shortened(dt, operand_error)
    dt = np.minimum(_on_grid(dt, left), step.dt)
    return Step(step.expansion, dt) if (dt < step.dt).any() else step


def _worst_axis(expansion: Expansion, allowed: Floats) -> Indices:
    """By the last terms of the rates or, if these say nothing, by the first of the states."""
    basis = expansion.basis
    if basis.variables <= 2:
        return np.zeros(allowed.shape[1], dtype=np.intp)
    initial = integration(basis).initial
    last = initial[initial >= basis.degrees[-2].start]
    scores = basis.exponents[last, 1:].T @ (np.abs(expansion.rates.terms[last]) / allowed).sum(1)
    stretch = np.abs(expansion.initial[1 : basis.variables]).sum(1)
    is_informed = np.isfinite(scores).all(0) & scores.any(0)
    return np.asarray(np.where(is_informed, scores, stretch).argmax(0))
