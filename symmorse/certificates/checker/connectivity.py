"""The hypotheses of Le and Phung's theorems and of Theorem A, each decided from its definition."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations
from math import comb
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpq_mat

from symmorse.certificates.checker.activations import IDENTITY, RELU, Activation
from symmorse.certificates.checker.derivatives import PRECISION
from symmorse.certificates.checker.images import Image
from symmorse.certificates.checker.network import Layer, Network, eliminable, identity, rank
from symmorse.certificates.checker.outcomes import Clock, UndecidedError
from symmorse.certificates.checker.segments import logits

MOST_BLOCK_WORK = 500_000
"""Blocks of columns, times the entries of one."""
MOST_FOLDING = 64**3


class Side(NamedTuple):
    """An interval. An infinite end is None, and a finite one lies in a ball."""

    low: arb | None
    high: arb | None


def _named(sigma: Activation) -> Activation:
    """All but formulas are continuous, and monotone on each side of 0."""
    if sigma.formula:
        raise UndecidedError("the checker does not decide the shape of this activation")
    return sigma


def ends_of_range(sigma: Activation) -> Side:
    """Of ReLU or an increasing activation."""
    if _named(sigma).name == "linear":
        return Side(None if sigma.alpha > 0 else arb(0), None)
    low = {"tanh": arb(-1), "elu": arb(-sigma.alpha)}.get(sigma.name, arb(0))
    return Side(low, arb(1) if sigma.name in ("tanh", "sigmoid") else None)


def is_increasing(sigma: Activation) -> bool:
    """Strictly. A named activation is injective only if it increases."""
    return _named(sigma).alpha > 0


class Classifier:
    """A network as the theorems see it: hidden layers with activations, then a plain one."""

    def __init__(self, network: Network, blocks: list[list[int]], clock: Clock) -> None:
        self.network, self._blocks, self._clock = network, blocks, clock

    @cached_property
    def layers(self) -> list[Layer]:
        """A plain layer is folded into the next, unless they are large."""
        given = list(logits(self.network).layers)
        if given[-1].activations:
            for sigma in given[-1].sigmas:
                _named(sigma)  # An increasing formula would be a read-out, not a hidden layer.
            size = given[-1].outputs
            given.append(Layer(identity(size), fmpq_mat(size, 1)))
        folded = [given[0]]
        for layer in given[1:]:
            self._clock.tick()
            inner = folded[-1]
            is_small = inner.inputs * layer.inputs * layer.outputs <= MOST_FOLDING
            is_foldable = is_small and set(inner.sigmas) == {IDENTITY}
            folded.append(layer.after(folded.pop()) if is_foldable else layer)
        return folded

    @property
    def hidden(self) -> list[Layer]:
        return self.layers[:-1]

    def each_activation(self, test: Callable[[Activation], bool]) -> bool:
        return all(test(sigma) for layer in self.hidden for sigma in dict.fromkeys(layer.sigmas))

    def increase_with_bounds(self, below: bool, above: bool) -> bool:
        return self.each_activation(
            lambda sigma: (
                is_increasing(sigma)
                and [end is not None for end in ends_of_range(sigma)] == [below, above]
            )
        )

    # Square blocks of columns

    def _inverses(self, layer: Layer) -> Iterator[fmpq_mat]:
        """The inverse V of each invertible block; the certificate's own blocks come first."""
        m, n = layer.outputs, layer.inputs
        if m > n or not layer.has_full_rank:
            return
        hints = [block for block in self._blocks if len(block) == m and max(block) < n]
        is_few = comb(n, m) * m * m <= MOST_BLOCK_WORK and m <= 64
        for block in [*hints, *(combinations(range(n), m) if is_few else ())]:
            self._clock.tick()
            square = fmpq_mat([[row[j] for j in block] for row in layer.rows])
            if rank(square) == m:
                yield eliminable(square, effort=100).inv()
        if not is_few:
            raise UndecidedError("a matrix has too many blocks of columns to try")

    def _monotone_inverses(self, layer: Layer) -> Iterator[fmpq_mat]:
        return (V for V in self._inverses(layer) if min(V.entries()) >= 0)

    def has_nonnegative_inverse(self, layer: Layer) -> bool:
        """If W has an invertible block, it has one with V ≥ 0."""
        is_onto = layer.outputs <= layer.inputs and layer.has_full_rank
        return not is_onto or any(True for _ in self._monotone_inverses(layer))

    def has_nonpositive_shift(self, layer: Layer) -> bool:
        """If W has a block with V ≥ 0, it has one with Vb ≤ 0 as well."""
        has_block = False
        for V in self._monotone_inverses(layer):
            if max((V * layer.b).entries()) <= 0:
                return True
            has_block = True
        return not has_block

    @staticmethod
    def has_no_spare_columns(layer: Layer) -> bool:
        """If W has a positive monomial block, it is zero outside it."""
        columns = [[(i, w) for i, w in enumerate(c) if w] for c in layer.W.transpose().tolist()]
        served = {c[0][0] for c in columns if len(c) == 1 and c[0][1] > 0}
        return len(served) < layer.outputs or sum(map(len, columns)) == layer.outputs

    def _covers_orthant(self, layer: Layer) -> bool:
        """Whether each unit vector is a non-negative combination of the columns of W."""
        missing = set(range(layer.outputs))
        for V in self._inverses(layer):
            missing -= {i for i, c in enumerate(V.transpose().tolist()) if min(c) >= 0}
            if not missing:
                return True
        return False

    # Theorem A

    @cached_property
    def _plainly_convex(self) -> int:
        """How many leading layers meet Theorem A by the shape of their images.

        The shapes are products of intervals, and convex sets that *rise*: they hold every point
        above one of theirs. If W covers the orthant, it maps a rising set onto one. ReLU then cuts
        that by an orthant, and any other convex, unbounded activation keeps it convex and rising.
        """
        sides: list[Side] | None = [Side(None, None)] * self.network.inputs
        if self.network.domain:
            sides = [Side(arb(low), arb(high)) for low, high in self.network.domain]
        rises = self.network.domain is None
        for depth, layer in enumerate(self.hidden):
            if not all(sigma == RELU or is_increasing(sigma) for sigma in layer.sigmas):
                return depth
            with ctx.workprec(PRECISION):
                sides = sides and _product_image(layer, sides)
            if sides:
                rises = all(side.high is None for side in sides)
                continue
            is_convex = all(ends_of_range(s).high is None and s.alpha <= 1 for s in layer.sigmas)
            rises = rises and is_convex and self._covers_orthant(layer)
            if not rises and set(layer.sigmas) != {IDENTITY}:
                return depth
        return len(self.hidden)

    def _image(self, depth: int, activations: list[Activation]) -> Image:
        """Of the hidden layer at this depth, with these activations."""
        if self.network.domain:
            raise UndecidedError("the checker does not compute the image of an open box")
        last = Layer(self.hidden[depth].W, self.hidden[depth].b, tuple(activations))
        return Image(Network((*self.hidden[:depth], last)), self._clock)

    def has_invariant_images(self) -> bool:
        """The ReLU neurons of each hidden layer map its pre-activations into themselves."""
        for depth, layer in list(enumerate(self.hidden))[self._plainly_convex :]:
            clipped = [RELU if sigma == RELU else IDENTITY for sigma in layer.sigmas]
            if RELU in clipped and not self._image(depth, []).holds(self._image(depth, clipped)):
                return False
        return True

    def has_convex_images(self) -> bool:
        """Each hidden layer with an activation other than ReLU has a convex image."""
        return all(
            set(layer.sigmas) <= {RELU, IDENTITY} or self._is_convex(depth, [*layer.sigmas])
            for depth, layer in list(enumerate(self.hidden))[self._plainly_convex :]
        )

    def _is_convex(self, depth: int, activations: list[Activation]) -> bool:
        if self.hidden[depth].outputs == 1:  # a connected part of the line
            return self.each_activation(lambda sigma: bool(_named(sigma)))
        return self._image(depth, activations).is_convex()

    def has_convex_preactivations(self) -> bool:
        if self.each_activation(lambda sigma: sigma == RELU) and self.has_invariant_images():
            return True  # Each layer only cuts the image before it by an orthant.
        fronts = (
            Network((*self.layers[:depth], Layer(layer.W, layer.b)))
            for depth, layer in enumerate(self.layers)
        )
        return all(Image(front, self._clock).is_convex() for front in fronts)

    def has_convex_last_image(self) -> bool:
        """The closure of the last hidden image is convex, as it is if that image is."""
        if self._plainly_convex == len(self.hidden):
            return True
        if self.hidden[-1].outputs == 1:
            return self._is_convex(len(self.hidden) - 1, [])
        return Image(Network(tuple(self.hidden), self.network.domain), self._clock).is_convex()


def _product_image(layer: Layer, sides: list[Side]) -> list[Side] | None:
    """The image of a product of intervals, if it is plainly a product that ReLU keeps."""
    if all(side == (None, None) for side in sides) and layer.rank == layer.outputs:
        before = [Side(None, None)] * layer.outputs
    elif all(sum(map(bool, column)) <= 1 for column in layer.W.transpose().tolist()):
        before = [
            _affine_range(*row, sides) for row in zip(layer.rows, layer.b.entries(), strict=True)
        ]
    else:
        return None
    after = []
    for sigma, (low, high) in zip(layer.sigmas, before, strict=True):
        if sigma == RELU and not (high is None or high > 0):
            return None
        limits = zip((low, high), ends_of_range(sigma), strict=True)
        after.append(
            Side(*(limit if t is None else sigma.derivatives(t, 0)[0] for t, limit in limits))
        )
    return after


def _affine_range(weights: list[fmpq], bias: fmpq, sides: list[Side]) -> Side:
    def end(is_high: bool) -> arb | None:
        total = arb(bias)
        for w, side in zip(weights, sides, strict=True):
            if w and (t := side[(w > 0) == is_high]) is not None:
                total += w * t
            elif w:
                return None
        return total

    return Side(end(False), end(True))
