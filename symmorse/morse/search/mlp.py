"""The box search for a scalar MLP: Taylor models in doubles first, then Arb."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import arb

from symmorse.budget import Budget
from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.layers import MAX_TAYLOR_INPUTS, FloatLayer, alternating_layers, batch_size
from symmorse.enclosure.point import PRECISIONS, jet_at, values_at
from symmorse.enclosure.rounding import Ball, Ends, Mask, quiet
from symmorse.enclosure.taylor_models import GradientModel, TaylorPass
from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.morse.result import FloatBox
from symmorse.morse.search.dominance import is_dominated
from symmorse.morse.search.driver import BoxSearch, search_box
from symmorse.morse.search.problem import Problem
from symmorse.morse.search.zero_tests import has_no_zero
from symmorse.morse.structure.newton import newton_step
from symmorse.networks import MLP, Activation, Box, Layer, Network, layered
from symmorse.runtime import working_precision

_WIDE, _SATURATED = 1.0, 16.0
"""The reach and the size of a first pre-activation above which intervals are worth trying."""
_RIDGE, _STEEP = 4.0, 2.0
"""The logarithm of a ratio of slopes that makes a ridge, and a weight that may cause one."""
_SAFE_AT_POINTS = 9
"""Through so many layers, plain intervals at a point stay good enough to guide Newton's method."""
MAX_ARB_WEIGHTS = 50_000
"""With more, one evaluation in Arb takes too long to keep to a time limit."""


@quiet
def search_mlp(network: Network, box: Box, budget: Budget) -> BoxSearch:
    """The critical points of a scalar network in the open box, whatever its own domain."""
    if network.outputs != 1:
        raise InputError(f"critical points need one output, but the network has {network.outputs}")
    if box.dimension != network.inputs:
        raise InputError(f"domain: has {box.dimension} ranges for {network.inputs} inputs")
    if network.inputs > MAX_TAYLOR_INPUTS:
        return BoxSearch.not_started(box, f"a search takes at most {MAX_TAYLOR_INPUTS} inputs")
    return search_box(MlpProblem(layered(network)), box, budget)


class MlpProblem(Problem):
    is_cheap_at_points = True

    def __init__(self, network: MLP) -> None:
        self.network = network
        layers = alternating_layers(network)
        self.batch = batch_size(layers)
        self._whole = [FloatLayer(layer) for layer in layers]
        core = _core(layers)
        self._layers = [*self._whole[: len(core) - 1], FloatLayer(core[-1])]
        hidden = self._layers[:-1]
        is_steep = any(layer.magnitudes.max() > _STEEP for layer in hidden[1:])
        self._steep = hidden if is_steep else hidden[:1]
        """The layers in which to look for ridges."""

    def linearize(self, boxes: Ball) -> GradientModel:
        return TaylorPass(self._layers, boxes, rescale=True).gradient()

    def excludes(self, boxes: Ball) -> Mask:
        excluded = np.zeros(boxes.shape[0], dtype=bool)
        if not self._steep:
            return excluded
        wide, saturated = (
            (self._steep[0].magnitudes @ boxes.rad.T).max(0) > _WIDE,
            self._saturated(boxes),
        )
        tried = np.flatnonzero(wide | saturated.any(0))
        if not len(tried):
            return excluded
        plain = IntervalPass(self._layers, boxes[tried], 1, rescale=True)
        gradient, *u = plain.sensitivities()
        keeps_sign = ((gradient.lower > 0) | (gradient.upper < 0)).any(0)
        excluded[tried] = keeps_sign | has_no_zero(plain.gradient_zonotope(u[0]))
        tangents = plain.tangents() if saturated[1:].any() else []
        for k, layer in enumerate(self._steep):
            if (rest := (saturated[k] & ~excluded)[tried]).any():
                a, pull = (
                    Ends(*(end[:, rest] for end in x)) for x in (plain.preactivations[k], u[k])
                )
                along = tangents[k][..., rest] if k else None
                excluded[tried[rest]] = is_dominated(layer, a, pull, along)
        return excluded

    def _saturated(self, boxes: Ball) -> Mask:
        """Per steep layer and box, a guess: do fewer neurons than inputs drown all the others?"""
        h, found, inputs = boxes.mid.T, list[Mask](), boxes.shape[1]
        for k, layer in enumerate(self._steep):
            a = layer.W.mid @ h + layer.b.mid
            depths = np.sort(layer.depths(Ends(a, a)), 0)[:inputs]
            found.append((depths[-1] - depths[0] > _RIDGE) | (layer.width < inputs))
            if not k:
                found[0] |= np.abs(a).max(0) > _SATURATED
            if k + 1 < len(self._steep):
                h = layer.ranges(Ends(a, a), 0)[0].lower
        return np.array(found)

    def derivatives(self, boxes: Ball) -> tuple[Ball, Ball]:
        may_wrap = bool(boxes.rad.any()) or len(self._layers) > _SAFE_AT_POINTS
        plain = IntervalPass(self._layers, boxes, 2, rescale=True, is_narrow=may_wrap)
        return plain.gradient_and_hessian()

    def values(self, boxes: Ball) -> Ball:
        return IntervalPass(self._whole, boxes, 0, is_narrow=True).values()[:, 0]

    def sharper(self) -> Problem | None:
        return ArbProblem(self.network) if self.network.weight_count <= MAX_ARB_WEIGHTS else None

    def refinements(self, box: FloatBox) -> Iterator[list[arb]]:
        sharper = self.sharper()
        return sharper.refinements(box) if sharper else iter(())


def _core(layers: list[Layer]) -> list[Layer]:
    """Layers with the same critical points and indices that suit doubles better.

    A final squashing function is dropped, and the output is scaled by a power of two.
    """
    *hidden, last = layers
    while hidden and hidden[-1].outputs == 1 and _is_diffeomorphism(hidden[-1].sigmas[0]):
        last = Layer(last.W @ hidden.pop().W)
    if 2.0**-20 < np.abs(last.W.floats).max() < 2.0**20 or last.W.is_zero:
        return [*hidden, last]
    largest = max(map(abs, last.W.entries))
    scale = Fraction(2) ** (largest.denominator.bit_length() - largest.numerator.bit_length())
    return [*hidden, Layer(last.W * scale)]


def _is_diffeomorphism(sigma: Activation) -> bool:
    """Whether σ is smooth with σ′ > 0."""
    return sigma.bounds(1).sign > 0 and sigma.is_smooth().is_proved


class ArbProblem(Problem):
    """One box at a time, with as many bits as its gradient needs and no limit on exponents."""

    def __init__(self, network: MLP) -> None:
        self.network = network
        self.batch = 8 if network.weight_count < 1000 else 1

    def derivatives(self, boxes: Ball) -> tuple[Ball, Ball]:
        gradients, hessians = zip(
            *map(self._scaled_jet, boxes.mid, boxes.rad, strict=False), strict=True
        )
        return Ball.of_arbs(gradients), Ball.of_arbs(hessians)

    def _scaled_jet(self, centre: Floats, radius: Floats) -> tuple[list[arb], list[list[arb]]]:
        for precision in PRECISIONS[1:]:
            gradient = jet_at(self.network, [arb(t) for t in centre.tolist()], precision).gradient
            if not max(t.rad() for t in gradient) > max(abs(t.mid()) for t in gradient) * 2**-60:
                break
        value, _, hessian = jet_at(self.network, _arbs(centre, radius), precision)
        if not value.is_finite():
            gradient, hessian = [arb.nan()] * len(gradient), hessian * arb.nan()
        with working_precision(precision):
            sizes = [t.abs_upper() for t in (*gradient, *hessian.entries()) if t.is_finite()]
            scale = 1 / max(sizes) if any(size > 0 for size in sizes) else arb(1)
            return [t * scale for t in gradient], (hessian * scale).tolist()

    def values(self, boxes: Ball) -> Ball:
        points = map(_arbs, boxes.mid, boxes.rad, strict=False)
        return Ball.of_arbs([values_at(self.network, x, PRECISIONS[1])[0] for x in points])

    def refinements(self, box: FloatBox) -> Iterator[list[arb]]:
        """The interval Newton method, which doubles the digits at each step."""
        x = [arb(low).union(arb(high)) for low, high in box]
        for precision in (128, 256, 512, 1024, 1024, 1024):
            centre = [t.mid() for t in x]
            gradient = jet_at(self.network, centre, precision).gradient
            hessian = jet_at(self.network, x, precision).hessian
            with working_precision(precision):
                x = newton_step(centre, gradient, hessian)
            if not all(t.is_finite() for t in x):
                return
            yield x


def _arbs(centre: Floats, radius: Floats) -> list[arb]:
    return [arb(mid, rad) for mid, rad in zip(centre.tolist(), radius.tolist(), strict=True)]
