"""Proofs that the gradient never vanishes, from the signs and sizes of the activations' slopes.

By the chain rule ∇Φ = Σ sᵢwᵢ, over the rows wᵢ of the first matrix, where sᵢ is the derivative of
Φ by the i-th pre-activation. If no sᵢ within their bounds sum to zero, no point is critical.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from symmorse.budget import Budget
from symmorse.exact import Floats, Matrix, find_point
from symmorse.exact.intervals import POSITIVE, Interval
from symmorse.morse.structure.bounds import Region, preactivation_bounds
from symmorse.morse.structure.findings import Findings
from symmorse.networks import MLP

MAX_PROGRAMME_SIZE = 100_000
"""Neurons squared, times inputs, times bits per weight: the exact programme cannot be stopped."""
MAX_INTERVAL_WEIGHTS = 5000


def is_submersion(network: MLP) -> bool:
    """Whether each factor of the Jacobian is onto."""
    return (
        all(layer.outputs <= layer.inputs for layer in network.layers)
        and all(sigma.is_regular().is_proved for sigma in network.activations)
        and all(layer.W.has_full_rank() for layer in network.layers)
    )


def by_slopes(network: MLP, region: Region, budget: Budget) -> Findings | None:
    """For a scalar network that is differentiable on the region."""
    W, factors = network.layers[0].W, _sensitivities(network, region)
    if W.shape[1] == 1:
        if not _rises(factors, W.entries):
            return None
        reason = "bounds on the neurons' slopes show that the derivative keeps one sign"
    elif is_submersion(network):
        reason = "the gradient is a product of surjective maps, so it never vanishes"
    elif not any(s.sign for s in factors):
        return None
    elif _has_rising_direction(W, factors, budget):
        reason = "the function strictly increases along one fixed direction"
    elif _is_small_programme(W) and not _may_cancel(W, factors, budget):
        reason = "an exact linear programme shows that the neurons' slopes cannot cancel"
    else:
        return None
    return Findings(reason, complete=True, is_exact=_has_classical_slopes(network))


def _has_classical_slopes(network: MLP) -> bool:
    """Whether all slopes are declared positive, so that no neuron needs enclosing."""
    return all(not sigma.is_formula and sigma.bounds(1).sign > 0 for sigma in network.activations)


def _sensitivities(network: MLP, region: Region) -> list[Interval]:
    if not _has_classical_slopes(network) and network.weight_count <= MAX_INTERVAL_WEIGHTS:
        arguments = preactivation_bounds(network, region)
    else:
        arguments = [[Interval()] * layer.outputs for layer in network.layers]
    factors, above = [Interval.point(1)], None
    for layer, a in zip(reversed(network.layers), reversed(arguments), strict=True):
        z = factors if above is None else _pulled_back(above.W, factors)
        neurons = list(zip(layer.sigmas, a, strict=True))
        slopes = {(sigma, x): sigma.bounds(1, x) for sigma, x in set(neurons)}
        factors = [weight * slopes[neuron] for weight, neuron in zip(z, neurons, strict=True)]
        above = layer
    return factors


def _pulled_back(W: Matrix, factors: list[Interval]) -> list[Interval]:
    """Bounds on Wᵀs. Behind several neurons only the signs are kept, which is quick."""
    if len(factors) == 1:
        return [factors[0].scaled(w) for w in W.entries]
    entries = W.floats if W.is_stored_floats else np.array(W.rows)
    may_rise, may_fall, is_strict = np.array(
        [(s.high > 0, s.low < 0, s.sign != 0) for s in factors]
    ).T
    positive, negative = entries > 0, entries < 0
    rises = may_rise @ positive | may_fall @ negative
    falls = may_rise @ negative | may_fall @ positive
    strict = is_strict @ (positive | negative)
    bounds = []
    for up, down, nonzero in zip(rises, falls, strict, strict=True):
        half = POSITIVE if nonzero else Interval(Fraction(0), has_low=True)
        bounds.append(
            Interval() if up and down else half if up else -half if down else Interval.point(0)
        )
    return bounds


def _rises(factors: Sequence[Interval], rates: Sequence[Fraction]) -> bool:
    """Whether Σ sᵢ·rateᵢ keeps one strict sign."""
    terms = (s.scaled(rate) for s, rate in zip(factors, rates, strict=True))
    return sum(terms, Interval.point(0)).sign != 0


def _has_rising_direction(W: Matrix, factors: list[Interval], budget: Budget) -> bool:
    """Floats propose the direction, and exact arithmetic checks it."""
    signs = np.array([(s.high > 0) - (s.low < 0) for s in factors])
    with np.errstate(all="ignore"):
        rows = np.nan_to_num(W.floats * signs[:, None])
        rows = rows[rows.any(axis=1)]
        axes = np.flatnonzero((rows >= 0).all(axis=0) ^ (rows <= 0).all(axis=0))
        if any(_rises(factors, W.select(columns=[j]).entries) for j in axes[:8].tolist()):
            return True
        direction = _separating(rows / abs(rows).max(axis=1, keepdims=True), budget)
    return direction is not None and _rises(factors, (W @ Matrix.column(direction)).entries)


def _separating(rows: Floats, budget: Budget) -> Floats | None:
    """Newton's method on Σ log(1 + exp(−row·v)), which runs off along a v with every row·v > 0."""
    v = np.zeros(rows.shape[1])
    for _ in range(40):
        budget.charge(len(rows))
        misfit = 1 / (1 + np.exp(rows @ v))
        curvature = (rows.T * (misfit * (1 - misfit))) @ rows
        ridge = 1e-13 * curvature.trace() + 1e-300
        step = np.linalg.solve(curvature + ridge * np.eye(len(v)), rows.T @ misfit)
        v += step
        if not np.isfinite(v).all() or abs(rows @ step).max(initial=0) < 1e-3:
            return None
        if (rows @ v > 0).all():
            return v
    return None


def _is_small_programme(W: Matrix) -> bool:
    size = W.shape[0] ** 2 * W.shape[1]
    return size < MAX_PROGRAMME_SIZE and all(
        size * (8 + abs(w.numerator * w.denominator).bit_length()) <= MAX_PROGRAMME_SIZE
        for w in W.entries
    )


def _may_cancel(W: Matrix, factors: list[Interval], budget: Budget) -> bool:
    budget.charge(len(factors) ** 2)
    strict: list[list[Fraction]] = []
    weak: list[list[Fraction]] = []
    for i, s in enumerate(factors):
        for sign, end, closed in ((1, s.low, s.has_low), (-1, s.high, s.has_high)):
            if isinstance(end, Fraction):
                row = [Fraction(sign * (i == j)) for j in range(len(factors))]
                (weak if closed else strict).append([*row, -sign * end])
    gradient = [[*column, Fraction(0)] for column in W.T.factor()[1].rows]
    return find_point(len(factors), strict, weak, gradient) is not None
