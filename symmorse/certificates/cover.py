"""Evidence that no critical point is missed: a tree of boxes, each with a rising direction.

Floats choose the cuts and directions. The checker's own models accept each leaf, so a finished
tree verifies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat

from symmorse.budget import Progress
from symmorse.certificates.checker import taylor
from symmorse.certificates.checker.critical import (
    CUT_PARTS,
    MOST_CUTS_DEEP,
    Isolated,
    Part,
    cut,
    is_inside,
)
from symmorse.certificates.checker.network import Box, Network
from symmorse.certificates.checker.outcomes import Clock, UndecidedError
from symmorse.certificates.checker.reading import number
from symmorse.exact import Floats
from symmorse.runtime import working_precision

MOST_CUTS_PER_INPUT = 80
REWEIGHTINGS = 2
ERROR_SHARE = 0.5
"""A model is expanded anew once its remainder is this share of what blurs the gradient."""


def degree_for(network: Network) -> int:
    """Degree 2 costs least, except where depth magnifies the remainders or one input is cheap."""
    degrees = (2, 3) if network.inputs == 1 or len(network.layers) > 3 else (2,)
    fitting = [p for p in degrees if comb(network.inputs + p, p) <= 90]
    if network.inputs >= taylor.MOST_MONOMIALS:
        raise UndecidedError(f"a cover is limited to {taylor.MOST_MONOMIALS - 1} inputs")
    return max(fitting, default=1)


@dataclass(frozen=True)
class _RoughModel:
    """A model in floats, up to scale: the gradient lies in centre + generators·[−1, 1]ᵐ."""

    centre: Floats
    terms: Floats
    errors: Floats

    @staticmethod
    def of(model: taylor.GradientModel) -> _RoughModel:
        # In saturation the gradient may be far too small for a double.
        scale = 1 / max(map(arb.abs_upper, model.polynomial.entries()))
        polynomial, errors = (
            _floats(matrix * scale) for matrix in (model.polynomial, model.errors)
        )
        # A square ranges over 1/2 ± 1/2.
        is_square = np.array(model.basis.is_square[1:])
        terms = polynomial[:, 1:] * np.where(is_square, 0.5, 1)
        return _RoughModel(polynomial[:, 0] + terms @ is_square, terms, errors)

    @cached_property
    def generators(self) -> Floats:
        return np.hstack([self.terms, self.errors])

    @cached_property
    def newton(self) -> Floats:
        """The inverse of the linear terms; zero if there is none."""
        n = len(self.centre)
        try:
            return np.asarray(np.nan_to_num(np.linalg.inv(self.terms[:, :n])))
        except np.linalg.LinAlgError:
            return np.zeros((n, n))

    def direction(self) -> tuple[Floats, float]:
        """A v with little blur for its v·centre, and that ratio: below 1, Φ rises along v."""
        candidates = np.vstack([self.newton, *self._reweighted_least_squares()])
        candidates /= np.abs(candidates).max(axis=1, keepdims=True)
        heights = candidates @ self.centre
        ratios = np.abs(candidates @ self.generators).sum(axis=1) / np.abs(heights)
        best = int(np.argmin(np.nan_to_num(ratios, nan=np.inf)))
        return np.copysign(1, heights[best]) * candidates[best], ratios[best]

    def _reweighted_least_squares(self) -> Iterator[Floats]:
        scales = 1 / (np.abs(self.generators).sum(axis=1) + np.abs(self.centre) + 1e-300)
        generators, centre = self.generators * scales[:, None], self.centre * scales
        blur = np.abs(generators).sum(axis=0)
        for _ in range(REWEIGHTINGS):
            gram = (generators / (blur + 1e-6 * blur.sum() + 1e-150)) @ generators.T
            ridge = (1e-15 * gram.trace() + 1e-200) * np.eye(len(centre))
            v = np.linalg.solve(gram + ridge, centre)
            v /= np.abs(v).max()
            yield v * scales
            blur = np.abs(v @ generators)
            if blur.sum() < 0.8 * (v @ centre):
                return

    def newton_cut(self) -> list[Any] | None:
        """Cut off a large slab that, by the linear terms, holds no zero."""
        zero = -self.newton @ self.centre
        blur = 1.1 * np.abs(self.newton @ self.generators[:, len(zero) :]).sum(axis=1)
        # Where the blur is wider than the box, the other sides must shrink first.
        is_sharp = (blur < 1) & self.newton.any(axis=1)
        slabs = np.where(is_sharp, np.nan_to_num([1 + zero - blur, 1 - zero - blur]) / 2, 0)
        side, axis = np.unravel_index(np.argmax(slabs), slabs.shape)
        size = int(min(slabs[side, axis], 1) * CUT_PARTS) - 1
        if size < 0.3 * CUT_PARTS:
            return None
        return ["cut", int(axis), CUT_PARTS - size if side else size]


def _floats(matrix: arb_mat) -> Floats:
    return np.array(list(map(float, matrix.entries()))).reshape(matrix.nrows(), -1)


def _meet(one: Box, other: Box, axis: int) -> bool:
    return bool(one[axis][0] <= other[axis][1] and other[axis][0] <= one[axis][1])


class _Task(NamedTuple):
    part: Part
    near: Sequence[int]
    """The points whose boxes meet it."""
    halvings: int = 0
    """How often to halve it before the next expansion."""
    depth: int = 0
    share: float = 1.0


class Cover:
    def __init__(
        self, network: Network, points: Sequence[Isolated], clock: Clock, report: Progress
    ) -> None:
        self.network, self.points, self.clock, self.report = network, points, clock, report
        self.degree = degree_for(network)
        self.exponents = np.array(taylor.monomials(network.inputs, self.degree).exponents[1:])
        self.reach = np.abs(_floats(arb_mat(network.layers[0].W))).sum(axis=0)
        self.finished = 0.0
        """The share of the domain that is covered."""

    def steps(self, domain: Box) -> list[list[Any]]:
        with working_precision(taylor.PRECISION), np.errstate(all="ignore"):
            return list(self._walk(domain))

    def _walk(self, domain: Box) -> Iterator[list[Any]]:
        expansion = taylor.Expansion(self.network, self.degree, self.clock)
        waiting = [_Task((domain, None), range(len(self.points)))]
        while waiting:
            self.clock.tick()
            (box, model), near, halvings, depth, share = waiting.pop()
            if depth > min(MOST_CUTS_PER_INPUT * len(box), MOST_CUTS_DEEP - 1):
                raise UndecidedError("the gradient is too close to zero on a tiny box")
            step = self._point_step(box, near) or (self._model_step(model) if model else None)
            if step is None and not halvings:
                yield ["expand"]
                model = expansion.gradient(box)
                step = self._model_step(model)
                halvings = 0 if step else self._halvings(model)
            if step is None:
                step, model, halvings = self._halving(box), None, halvings - 1
            yield step
            if step[0] == "cut":
                lower, upper = cut((box, model), step[1], step[2])
                for part, size in (upper, CUT_PARTS - step[2]), (lower, step[2]):
                    met = [k for k in near if _meet(part[0], self.points[k].around, step[1])]
                    waiting.append(_Task(part, met, halvings, depth + 1, share * size / CUT_PARTS))
            else:
                self.finished += share
                self.report("covering the domain", self.finished)

    def _halvings(self, model: taylor.GradientModel) -> int:
        """How often to halve a box before a model can be of use. Each saves a costly expansion."""
        rough, n = _RoughModel.of(model), self.network.inputs
        excess = np.abs(rough.errors).sum() / (
            np.abs(rough.terms).sum() + np.abs(rough.centre).sum()
        )
        return int(np.nan_to_num(1 + n * np.log2(2 * excess) / (self.degree + 1), nan=1).clip(1, n))

    def _point_step(self, box: Box, near: Sequence[int]) -> list[Any] | None:
        return next((["point", k] for k in near if is_inside(box, self.points[k].around)), None)

    def _halving(self, box: Box) -> list[Any]:
        widths = np.array([float(arb(high - low)) for low, high in box])
        return ["cut", int(np.argmax(widths * self.reach)), CUT_PARTS // 2]

    def _model_step(self, model: taylor.GradientModel) -> list[Any] | None:
        """A leaf or a cut; None if the model is too coarse to say."""
        rough = _RoughModel.of(model)
        if not all(np.isfinite(part).all() for part in (rough.terms, rough.centre, rough.errors)):
            return None
        v, ratio = rough.direction()
        if ratio < 1:
            for digits in (3, 6, 17):
                rounded = [float(f"{t:.{digits}g}") for t in v]
                if model.rises_along(list(map(number, rounded))):
                    return ["rises", *rounded]
        terms, error = np.abs(v @ rough.terms), np.abs(v @ rough.errors).sum()
        if not error < ERROR_SHARE * (error + terms.sum()):
            return None
        return rough.newton_cut() or [
            "cut",
            int(np.argmax(terms @ self.exponents)),
            CUT_PARTS // 2,
        ]
