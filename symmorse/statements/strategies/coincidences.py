"""Weights on the sets of measure zero where statements fail: critical points, degeneracy, ties.

No random draw lands there, so the point comes first and the weights are solved for. Nothing here
decides anything: a construction that misses merely gives an ordinary case.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from symmorse.exact import Matrix, Vector
from symmorse.networks import Activation, Layer, layered
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.specimens import Specimen

OFFSETS = tuple(map(Fraction, (0, 0, 0, 1, -1)))


def levelled(specimen: Specimen, choices: Choices) -> Specimen:
    """All neurons of a layer have the same argument at the point, most often 0."""
    return _levelled(specimen, choices)[0]


def _levelled(
    specimen: Specimen, choices: Choices, singular: bool = False
) -> tuple[Specimen, list[Matrix]]:
    """Also the Jacobians of the input and the hidden layers, up to a factor, as far as known.

    The neurons of a layer then share their slope, so that it need not be rational. If `singular`,
    one residual block sends a direction to zero.
    """
    x = specimen.points[0]
    values: list[Vector | None] = [x]  # None where all entries are the same irrational number
    jacobians = [Matrix.identity(len(x))]
    flattening = choices.pick(sorted(specimen.skips)) if singular and specimen.skips else None
    for k, layer in enumerate(specimen.layers):
        h, W, b = values[-1], layer.W, layer.b
        is_last, offset = k + 1 == len(specimen.layers), None
        if h is None and not is_last and not specimen.skips:
            W, b = _with_equal_row_sums(W), Matrix.zeros(layer.outputs, 1)
        elif h is not None and layer.activations:
            is_kinked = layer.sigmas[0].negative_slope is not None
            offset = choices.pick(OFFSETS if is_kinked or not specimen.skips else OFFSETS[:1])
            b = Matrix.column([offset - entry for entry in W @ h])
        if k == flattening:
            u = choices.direction(len(x))
            W = _sending(W, jacobians[-1] @ u, [-entry for entry in jacobians[-2] @ u])
        layer = Layer(W, b, layer.activations)
        specimen = specimen.with_layer(k, layer)
        slopes = _exactly(layer.sigmas, offset, 1) if layer.activations else None
        is_uniform = len(set(layer.sigmas)) == 1
        if is_last or (layer.activations and slopes is None and not is_uniform):
            break
        J = W @ jacobians[-1] if slopes is None else (W @ jacobians[-1]).scale_rows(slopes)
        value = _exactly(layer.sigmas, offset, 0) if layer.activations else h and layer.affine(h)
        if k in specimen.skips:
            J, before = J + jacobians[-2], values[-2]
            value = value and before and tuple(s + t for s, t in zip(value, before, strict=True))
        values.append(value)
        jacobians.append(J)
    return specimen, jacobians


def _exactly(sigmas: Sequence[Activation], at: Fraction | None, order: int) -> Vector | None:
    found = [None if at is None else sigma.exact(at, order) for sigma in sigmas]
    known = tuple(entry for entry in found if entry is not None)
    return known if len(known) == len(found) else None


def _with_equal_row_sums(W: Matrix) -> Matrix:
    return Matrix([[*row[:-1], sum(W.rows[0]) - sum(row[:-1])] for row in W.rows])


def _sending(W: Matrix, source: Vector, target: Sequence[Fraction | int]) -> Matrix:
    """W with one column changed so that it maps the source to the target."""
    if not any(source):
        return W
    j = next(j for j, entry in enumerate(source) if entry)
    correction = Matrix.column(target) - Matrix.column(W @ source)
    return W + correction @ Matrix([[(i == j) / source[j] for i in range(len(source))]])


def orthogonal_row(columns: Matrix, choices: Choices) -> Vector | None:
    """A row of coprime integers that is orthogonal to the columns; None if only zero is."""
    kernel = columns.T.kernel()
    if not kernel.shape[1]:
        return None
    row = kernel @ [choices.nonzero(2) for _ in range(kernel.shape[1])]
    scale = math.lcm(*(entry.denominator for entry in row))
    divisor = math.gcd(*(int(entry * scale) for entry in row))
    return tuple(entry * scale / divisor for entry in row)


def critical(specimen: Specimen, choices: Choices, degenerate: bool = False) -> Specimen:
    """The first output is critical at the point, wherever a layer has room for that.

    One neuron reads a row z with zJ = 0, and later layers pass only that neuron on. The Hessian is
    a multiple of Σ zᵢ JᵢᵀJᵢ over the rows Jᵢ, so it sends u to zero if z is orthogonal to the
    columns of diag(Ju)J too.
    """
    specimen, jacobians = _levelled(specimen, choices, singular=choices.chance(0.8))
    last = len(specimen.layers) - 1
    cuts = [k for k, J in enumerate(jacobians) if J.rank() < J.shape[0]]
    cuts = [k for k in cuts if k == last or not specimen.skips]
    if not cuts:
        return specimen
    cut = choices.pick([cuts[-1], *cuts])
    J, z = jacobians[cut], None
    if degenerate:
        z = orthogonal_row(J.beside(J.scale_rows(J @ choices.direction(J.shape[1]))), choices)
    row = z or orthogonal_row(J, choices) or ()
    for k, layer in enumerate(specimen.layers[cut:], cut):
        W = Matrix([row, *layer.W.rows[1:]])
        specimen = specimen.with_layer(k, Layer(W, layer.b, layer.activations))
        row = (Fraction(1), *[Fraction(0)] * (layer.outputs - 1))
    return specimen


def degenerate(specimen: Specimen, choices: Choices) -> Specimen:
    return critical(specimen, choices, degenerate=True)


def mirrored(specimen: Specimen, choices: Choices) -> Specimen:
    """The first neurons come in mirror pairs, so the network is even about the point.

    That makes it critical there for any activations, and folds the space.
    """
    if len(specimen.layers) < 2 or specimen.layers[0].outputs < 2:
        return specimen
    first, second, *_ = specimen.layers
    twins = [i - i % 2 for i in range(first.outputs)]
    signs = [Fraction(-1 if i % 2 else 1) for i in range(first.outputs)]
    W = first.W.select(twins).scale_rows(signs)
    b = first.b.select(twins) - Matrix.column(W @ specimen.points[0])
    is_paired = [Fraction(i < first.outputs - first.outputs % 2) for i in range(first.outputs)]
    reader = second.W.select(columns=twins) @ Matrix.diagonal(is_paired)
    sigmas = first.activations and [first.sigmas[i] for i in twins]
    specimen = specimen.with_layer(0, Layer(W, b, sigmas))
    return specimen.with_layer(1, Layer(reader, second.b, second.activations))


def repeated(specimen: Specimen, choices: Choices) -> Specimen:
    """The last neuron of a layer repeats the first, and the next layer may cancel the two."""
    wide = [k for k, layer in enumerate(specimen.layers) if layer.outputs > 1]
    if not wide:
        return specimen
    layer = specimen.layers[k := choices.pick(wide)]
    twins = [*range(layer.outputs - 1), 0]
    twice = Layer(layer.W.select(twins), layer.b.select(twins), layer.activations)
    specimen = specimen.with_layer(k, twice)
    if k + 1 == len(specimen.layers) or choices.chance(0.3):
        return specimen
    after = specimen.layers[k + 1]
    W = Matrix([[*row[:-1], -row[0]] for row in after.W.rows])
    return specimen.with_layer(k + 1, Layer(W, after.b, after.activations))


def cancelling(specimen: Specimen, choices: Choices) -> Specimen:
    """Products of two matrices lose rank, though neither factor need."""
    for k, layer in enumerate(specimen.layers[1:], 1):
        before = specimen.layers[k - 1].W
        if before.rank() == before.shape[0] or choices.chance(0.25):
            continue
        if layer.outputs <= before.rank():
            W = Matrix([orthogonal_row(before, choices), *layer.W.rows[1:]])
        else:
            W = _sending(layer.W, before @ choices.direction(before.shape[1]), [0] * layer.outputs)
        specimen = specimen.with_layer(k, Layer(W, layer.b, layer.activations))
    return specimen


def tied(specimen: Specimen, choices: Choices) -> Specimen:
    """All outputs are zero at the point, so that the classes meet there."""
    is_linear = all(s.negative_slope is not None for k in specimen.layers for s in k.sigmas)
    if not is_linear or choices.chance(0.25):
        specimen = levelled(specimen, choices)
    *front, last = specimen.layers
    unbiased = replace(specimen, layers=(*front, Layer(last.W)))
    values = layered(unbiased.network).exact_value(specimen.points[0])
    if values is None:
        return specimen
    return specimen.with_layer(len(front), Layer(last.W, [-v for v in values], last.activations))
