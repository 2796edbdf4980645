"""The constraints that cut a frame, numbered, and the exact vertex where d of them meet."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from flint import fmpz, fmpz_mat

from symmorse.enclosure.rounding import Mask
from symmorse.exact import Floats
from symmorse.regions.linear.frames import Frame
from symmorse.regions.linear.patterns import WORD, pack, words_for
from symmorse.regions.linear.rounding import RoundedStage, quotients
from symmorse.regions.linear.stages import IntegerStage, Ray, identity, preactivations, primitive
from symmorse.regions.linear.zonotopes import direction


class CuttingStep:
    """A stage in its place: neuron i is constraint `offset + i`, after those of the frame.

    The neurons in `walls` keep only their positive side. Kinked neurons keep both, but a multiple
    of an earlier one cuts nowhere new. The first stage may have the frame's `axes` among them.
    """

    def __init__(
        self,
        before: CuttingStep | Frame,
        stage: IntegerStage,
        walls: int = 0,
        axes: Sequence[int] = (),
    ) -> None:
        earlier = before if isinstance(before, CuttingStep) else None
        self.frame: Frame = before.frame if isinstance(before, CuttingStep) else before
        self.stage, self.is_wall = stage, walls > 0
        self.chain: tuple[CuttingStep, ...] = (*earlier.chain, self) if earlier else (self,)
        self.offset: int = len(before.sides)
        self.floats = RoundedStage(earlier.stage if earlier else None, stage)
        self.divisor: int = self.floats.divisor * (earlier.divisor if earlier else 1)

        sides = np.ones((WORD * words_for(stage.width), 2), dtype=bool)
        sides[:walls, 0] = False
        self.sides: Mask = np.concatenate([before.sides, sides])
        """Per constraint so far, whether it has a negative and a positive side."""

        self.cuts = list(range(walls))
        self._signs: dict[int, tuple[int, bool]] = {}
        """For each kinked neuron, the constraint that gives its sign, and whether reversed."""
        lines = {self.frame.rows[axis]: (axis, False) for axis in axes}
        for neuron in stage.kinked:
            line = direction(stage.rows[neuron])
            backwards = next((entry < 0 for entry in stage.rows[neuron] if entry), False)
            if line not in lines:
                lines[line] = self.offset + neuron, backwards
                self.cuts.append(neuron)
            self._signs[neuron] = lines[line][0], lines[line][1] != backwards
        is_cut = np.zeros((1, stage.width), dtype=bool)
        is_cut[0, self.cuts] = True
        self.cut_bits = pack(is_cut)[0]

    @cached_property
    def stages(self) -> list[IntegerStage]:
        return [step.stage for step in self.chain]

    def rounded_values(self, ray: Ray) -> Floats:
        """The pre-activations, on the scale of the float table."""
        exact = list(map(int, preactivations(self.stages, ray)))
        return quotients(exact, self.divisor * self.frame.gauge(ray))

    def vertex(self, positive: int, zeros: Sequence[int]) -> Ray:
        """Where the constraints `zeros` vanish, on a cell with the bits of `positive` active."""
        kernel, _ = fmpz_mat(self.forms(positive, zeros)).nullspace()
        ray = primitive(kernel.transpose().entries()[: len(zeros) + 1])
        return self.frame.oriented(ray, positive)

    def forms(self, positive: int, constraints: Sequence[int]) -> list[Sequence[int | fmpz]]:
        """The constraints as linear forms, on a cell with the bits of `positive` active."""
        walls, size = self.frame.rows, len(self.frame.rows[0])
        rows: dict[int, Sequence[int | fmpz]] = {c: walls[c] for c in constraints if c < len(walls)}
        linear, last = fmpz_mat(identity(size)), max(constraints)
        for step in self.chain:
            z = step.stage.matrix * linear
            own = range(step.offset, step.offset + step.stage.width)
            rows |= {c: [z[c - own.start, j] for j in range(size)] for c in constraints if c in own}
            if last < own.stop:
                break
            linear = step._activated(z, positive)
        return [rows[c] for c in constraints]

    def active(self, signs: Mask) -> Mask:
        """Per row of the signs of all constraints, which kinked neurons are positive."""
        found = np.zeros((len(signs), self.stage.width), dtype=bool)
        if self._signs:
            constraints, backwards = map(list, zip(*self._signs.values(), strict=True))
            found[:, list(self._signs)] = signs[:, constraints] != backwards
        return found

    def _activated(self, z: fmpz_mat, positive: int) -> fmpz_mat:
        """Turn z into the map after the activations, on the cell with these positive bits."""
        if not self._signs:
            return z
        slopes = list(self.stage.falls)
        for neuron, (constraint, backwards) in self._signs.items():
            if (positive >> constraint & 1) != backwards:
                slopes[neuron] = self.stage.rise
        columns = range(z.ncols())
        for neuron, slope in enumerate(slopes):
            if slope != 1:
                for j in columns:
                    z[neuron, j] = slope and slope * z[neuron, j]
        return z
