"""Carrying the error e over one step, in time rescaled to [0, 1].

While e stays in a trial tube, e′ = (A + Δ)e + d with |Δ| ≤ D and ∫|d| ≤ forcing. Let c ≥ 0 make the
diagonal of B = A + cI non-negative, so that decay is not mistaken for growth. Put N = |B| + D, and
let M be N − cI without its negative entries. Dyson's series gives

    |e| ≤ exp(M)(|e(0)| + forcing), which must confirm the tube, and
    |e(1) − exp(A)e(0)| ≤ e⁻ᶜ(exp N − exp|B|)|e(0)| + exp(M) forcing.

Let S(X) be the series of exp X up to X^K, and R = N^(K+1)/(K+1)!. Then exp N ≤ S(N) + R exp N. If
u = S(N)v > 0 has Ru ≤ u/4, it follows that the rest, (exp N − S(N))v, is at most 2Ru. That rest
also covers the tail of exp M, or those of exp B and of exp N − exp|B| together.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symmorse.enclosure.elementary import exp
from symmorse.enclosure.flow.polynomials import up
from symmorse.enclosure.flow.step import Step, Tube
from symmorse.enclosure.rounding import Mask
from symmorse.exact import Floats

FEWEST_TERMS, MOST_TERMS, TERMS_PER_UNIT = 8, 36, 4
SERIES_ROUNDING = 2.0**-30
"""Exceeds the relative rounding of the shift, the series and two products, of any size here."""
LARGEST_SHIFT = 16
TUBE_TRIALS = 3
CASCADE = 16


class Transition(NamedTuple):
    """e(dt) is `matrix` × e(0), give or take `local`, in the `valid` models."""

    valid: Mask
    matrix: Floats
    local: Floats
    tube: Tube


def times(matrices: Floats, vectors: Floats) -> Floats:
    """(model, i, j) times (j, model)."""
    product: Floats = np.einsum("bij,jb->ib", matrices, vectors)
    return product


def spectral_estimate(matrices: Floats) -> Floats:
    """About the spectral radius of non-negative matrices, in any units of the states."""
    return np.asarray(np.sqrt(np.einsum("bij,bji->b", matrices, matrices)))


def transition(step: Step, error: Floats) -> Transition:
    """Guess a tube that the error will stay in, and try to confirm it."""
    m, has_jumps = len(error), step.program.has_jumps
    slopes = step.expansion.jacobian.terms[0].transpose(2, 0, 1) * step.dt[:, None, None]
    growth = np.where(np.eye(m, dtype=bool), np.maximum(slopes, 0), np.abs(slopes))
    defect = step.mean_defect(step.defect(step.tube(3 * error) if has_jumps else None))
    guess = start = error + defect * step.dt + times(np.abs(slopes), step.top)
    for k in (3, 2, 1):
        guess = start + times(growth / k, guess)
    trial = 2 * guess
    if not step.program.has_kinks:  # a wider tube would meet them for longer
        trial += 1e-7 * step.disc.norms(step.expansion.variables).variation[:m]
    for _ in range(TUBE_TRIALS):
        tube = step.tube(trial)
        defect = step.defect(tube) if has_jumps else defect
        matrix, local, reach = _dyson(step, tube, error, defect)
        valid = np.asarray(((reach < trial) & np.isfinite(local + trial)).all(0))
        # The guess misses couplings that start at zero, which shows in the small components.
        if not (~valid & (reach.max(0) < (np.inf if has_jumps else 4 * trial.max(0)))).any():
            break
        trial = np.where(valid, trial, np.fmax(trial, 2 * reach))
    return Transition(valid, matrix, local, tube)


def _dyson(step: Step, tube: Tube, error: Floats, defect: Floats) -> tuple[Floats, Floats, Floats]:
    """exp A, the distance of e(1) from exp(A)e(0), and a bound of e throughout."""
    centre, distance = step.jacobian(tube)
    dt, identity = step.dt[:, None, None], np.eye(len(error))
    A = dt * centre
    D = up(dt * distance)
    forcing = up(step.dt * defect + times(np.abs(A) + D, step.top))
    c = np.clip(-np.einsum("bii->bi", A).min(1), 0, LARGEST_SHIFT)[:, None, None]
    B = A + c * identity
    N = up(np.abs(B) + D)  # `up` also covers the rounding in A
    M = np.maximum(N - c * identity, 0)
    size = np.nan_to_num(spectral_estimate(N), posinf=0).max()
    terms = int(min(FEWEST_TERMS + TERMS_PER_UNIT * size, MOST_TERMS))
    (signed, lower, upper, forced), power = _exponential_series(
        np.stack([B, np.abs(B), N, M]), terms
    )
    whole, decay = up(error + forcing), exp(-c)
    u = up(times(upper, whole))
    rest = up(2 * times(power[2], u))
    reach = np.where(2 * rest <= u, times(forced, whole) + rest, np.inf)
    spread = times(decay * np.abs(upper - lower), error) + times(forced, forcing)
    local = up(spread + 2 * rest + SERIES_ROUNDING * reach)
    return decay * signed, local, up(reach + SERIES_ROUNDING * reach)


def _exponential_series(X: Floats, terms: int) -> tuple[Floats, Floats]:
    """S(X), and the next term."""
    total, term = np.eye(X.shape[-1]) + X, X
    for k in range(2, terms + 1):
        term = term @ X / k
        total += term
    return total, term @ X / (terms + 1)


def box_generators(radii: Floats) -> Floats:
    """Of a zonotope, the set of Gη with every |ηₖ| ≤ 1. The radii are (model, state)."""
    return np.where(np.eye(radii.shape[1], dtype=bool), radii[:, :, None], 0.0)


def hull(generators: Floats) -> Floats:
    return up(np.abs(generators).sum(2))


def reduced(generators: Floats, blocks: int) -> Floats:
    """Kühn's cascade, after so many blocks of generators have been added, one for each step.

    Blocks are merged into their bounding box as digits carry in a counter, so that after n steps
    there are O(log n) blocks and nothing has been boxed more than O(log n) times.
    """
    size = CASCADE * generators.shape[1]
    while blocks % CASCADE == 0:
        box = box_generators(hull(generators[..., -size:]))
        generators, blocks = np.concatenate([generators[..., :-size], box], 2), blocks // CASCADE
    return generators
