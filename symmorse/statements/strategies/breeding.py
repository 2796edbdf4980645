"""Weights with many critical points or components, found by evolution in floats.

An engine takes milliseconds for one network, while a grid gives a rough count for hundreds in that
time. So a population is bred on the grid, and only its best member becomes a case. All weights
stay short binary fractions, so that the case is exactly the network that was measured.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symmorse.exact import Floats
from symmorse.networks import Activation, Box
from symmorse.statements.strategies import grids
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.designs import Design
from symmorse.statements.strategies.specimens import Specimen

GENERATIONS = (3, 6, 12, 24)
POPULATION = {1: 96, 2: 32, 3: 24}
PATIENCE = 6
"""Breeding ends after so many generations without a gain."""
SURVIVORS = 8
RIDGES = 0.45
SIZES = np.array([0, 1 / 4, 1 / 2, 1 / 2, 1, 1, 1, 3 / 2, 2, 2, 3, 4, 4, 6, 8])
FACTORS = np.array([-2, -1, -1, -1 / 2, 1 / 2, 1, 2])
STEPS = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 4, 1 / 2, 1 / 2, 1, 1, 2])
LARGEST = {1: 32, 2: 8, 3: 4}
"""A steeper neuron would slip through the grid."""
FINEST = 64
MUTATIONS = 2
"""How many weights of a child change, on average."""
COST_OF_A_DIGIT = 1e-4
FAR, NEAR = 500, 20
"""Classes may join far away, while slopes soon fall below the noise."""


@dataclass
class _Population:
    """Per layer, the matrices and the biases of all members."""

    weights: list[Floats]
    biases: list[Floats]

    def __getitem__(self, members: Any) -> _Population:
        return _Population([W[members] for W in self.weights], [b[members] for b in self.biases])

    def __add__(self, other: _Population) -> _Population:
        def joined(ours: list[Floats], theirs: list[Floats]) -> list[Floats]:
            return [np.concatenate(pair) for pair in zip(ours, theirs, strict=True)]

        return _Population(joined(self.weights, other.weights), joined(self.biases, other.biases))


class _Breeder:
    def __init__(self, design: Design, measure: grids.Measure, seed: int) -> None:
        self.design, self.measure, self.random = design, measure, np.random.default_rng(seed)
        self.count = POPULATION[design.inputs]
        reach = FAR if measure in grids.OF_CLASSES + grids.OF_SIGNS else NEAR
        self.grid = grids.grid(design.inputs, design.domain, reach)
        self.points = self.grid.reshape(design.inputs, -1)
        is_central = (np.abs(self.points) < 3).all(0) | (design.domain is not None)
        self.anchors = np.flatnonzero(is_central)

    def founders(self) -> _Population:
        """Half of them are sparse, which brings sums of functions of one input within reach."""

        def matrices(rows: int, columns: int) -> Any:
            density = self.random.choice([1, 0.6], (self.count, 1, 1))
            is_kept = self.random.random((self.count, rows, columns)) < density
            return self._signed(SIZES, self.count, rows, columns) * is_kept

        shapes = self.design.shapes
        biases = [np.zeros((self.count, rows, 1)) for rows, _ in shapes]
        members = _Population([matrices(*shape) for shape in shapes], biases)
        self._outputs(members, anchoring=1)
        return members

    def best(self, members: _Population, generations: int) -> _Population:
        """The fittest descendant, as a population of one."""
        fitness = self._fitness(members, anchoring=0)
        records = [fitness.max()]
        for _ in range(generations):
            if len(records) > PATIENCE and records[-1] < records[-1 - PATIENCE] + grids.HINT / 2:
                break
            fittest = np.argsort(-fitness, kind="stable")[:SURVIVORS]
            parents = members[fittest]
            children = self._mutated(parents[self.random.integers(len(fittest), size=self.count)])
            # Children come first, so that they win ties and the population drifts over plateaus.
            fitness = np.concatenate([self._fitness(children, anchoring=0.15), fitness[fittest]])
            members = children + parents
            records.append(fitness.max())
        return members[[fitness.argmax()]]

    def _signed(self, sizes: Floats, *shape: int) -> Any:
        return self.random.choice(np.concatenate([sizes, -sizes]), shape)

    def _mutated(self, members: _Population) -> _Population:
        random, largest = self.random, LARGEST[self.design.inputs]
        rate = MUTATIONS / (self.design.size + sum(self.design.widths[1:]))
        for W, b in zip(members.weights, members.biases, strict=True):
            options = [
                self._signed(SIZES, *W.shape),
                W * random.choice(FACTORS, W.shape),
                W + self._signed(STEPS, *W.shape),
            ]
            changed = np.choose(random.integers(len(options), size=W.shape), options)
            np.copyto(W, changed, where=random.random(W.shape) < rate)
            b += self._signed(STEPS, *b.shape) * (random.random(b.shape) < rate)
            # Neurons that are parallel, or nearly so, are too rare to wait for.
            (some,) = np.nonzero(random.random(len(W)) < 0.1)
            source, target = random.integers(W.shape[1], size=(2, len(some)))
            W[some, target] = W[some, source] * random.choice(FACTORS, (len(some), 1))
            W[...] = np.round(np.clip(W, -largest, largest) * FINEST) / FINEST
        return members

    def _outputs(self, members: _Population, anchoring: float) -> Any:
        """On the way, a share of the biases is set so that the neuron is zero at a grid point."""
        design, values = self.design, [self.points]
        weights = design.conformed(members.weights)
        for k, (W, b) in enumerate(zip(weights, members.biases, strict=True)):
            a = W @ values[-1]
            is_last = k + 1 == len(weights)
            # The outputs move together, so that the classes tie at that point.
            shape = (len(W), 1 if is_last else W.shape[1], 1)
            there = np.take_along_axis(a, self.random.choice(self.anchors, shape), axis=2)
            unit = 2.0 ** -self.random.integers(7 if is_last else 3, size=shape)
            is_anchored = self.random.random(shape) < anchoring * (3 if is_last else 1)
            np.copyto(b, -np.round(there / unit) * unit, where=is_anchored & (np.abs(there) < 1e3))
            a = _activated(design.activations[k], a + design.conformed_bias(b))
            values.append(a + values[-2] if k in design.skips else a)
        return values[-1].reshape(-1, design.outputs, *self.grid.shape[1:])

    def _fitness(self, members: _Population, anchoring: float) -> Any:
        outputs, weights = self._outputs(members, anchoring), self.design.conformed(members.weights)
        numbers = np.hstack([M.reshape(len(M), -1) for M in (*weights, *members.biases)])
        digits = sum((numbers * 4**k % 1 != 0).sum(1) for k in range(3)) + (numbers != 0).sum(1)
        return self.measure(outputs) * self._has_its_ranks(weights) - COST_OF_A_DIGIT * digits

    def _has_its_ranks(self, weights: list[Floats]) -> Any:
        is_full = np.ones(len(weights[0]), bool)
        for k, W in enumerate(weights):
            if self.design.full_rank and k != self.design.deficient_layer:
                gram = W @ W.mT if W.shape[1] <= W.shape[2] else W.mT @ W
                is_full &= np.linalg.det(gram) > grids.NOISE
        return is_full


def _activated(sigmas: tuple[Activation, ...] | None, a: Floats) -> Any:
    for neuron, sigma in enumerate(sigmas or ()):
        a[:, neuron] = sigma.estimate(a[:, neuron])
    return a


def _bred(design: Design, choices: Choices, start: _Population | None = None) -> _Population | None:
    is_smooth = all(sigma.negative_slope in (None, 1) for sigma in design.palette)
    if not (measures := grids.measures(design.inputs, design.outputs, is_smooth)):
        return start
    breeder = _Breeder(design, choices.pick(measures), seed=choices.integer(0, 2**32))
    with np.errstate(all="ignore"):
        return breeder.best(start or breeder.founders(), choices.pick(GENERATIONS))


def _ridge(design: Design, choices: Choices) -> _Population | None:
    """Bred along the first input alone, where large counts are far easier to find.

    Each other input may get a neuron that nothing reads, for full rank, or a mirror pair, which
    bends the ridge so that its critical points and components are isolated.
    """
    others = design.inputs - 1
    options = (1, 2, 2) if design.full_rank else (0, 0, 2)
    each = choices.pick([k for k in options if k * others + 2 <= design.hidden[0]] or [0])
    spare = each * others
    hidden = design.hidden[0] - spare, *design.hidden[1:]
    box = design.domain and Box(design.domain.sides[:1])
    if line := _bred(replace(design, inputs=1, hidden=hidden, box=box, full_rank=False), choices):
        line.weights[0] = np.pad(line.weights[0], [(0, 0), (0, spare), (0, others)])
        line.weights[0][0, hidden[0] :, 1:] = np.kron(np.eye(others), np.array([[1], [-1]])[:each])
        line.biases[0] = np.pad(line.biases[0], [(0, 0), (0, spare), (0, 0)])
        line.weights[1] = np.pad(line.weights[1], [(0, 0), (0, 0), (0, spare)])
        if each == 2:
            bends = [choices.pick([1, -1]) for _ in range(others)]
            line.weights[1][0, 0, hidden[0] :] = np.repeat(bends, 2)
    return line


def bred(design: Design, choices: Choices) -> Specimen:
    """A network of this design in which some count is large."""
    random = choices.scrambled()
    has_ridge = design.inputs > 1 and design.hidden and not design.skips
    best = _ridge(design, random) if has_ridge and random.chance(RIDGES) else None
    if best is None or (design.full_rank and random.chance(0.5)):
        best = _bred(design, random, best)
    if best is None:
        return design.plain(choices)
    biases = [design.conformed_bias(b[0]) for b in best.biases]
    return design.specimen(design.conformed([W[0] for W in best.weights]), biases, choices)
