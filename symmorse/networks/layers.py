"""One link of an MLP: an affine map, optionally followed by activations."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, MatrixLike, Vector, rational
from symmorse.exact.expressions import Expression
from symmorse.networks.activations import IDENTITY, Activation, Elu, PiecewiseLinear
from symmorse.networks.catalogue import NAMED
from symmorse.networks.custom import Custom

ActivationLike = Any
"""A name, a formula in t, {"name": …, "alpha": …}, {"expr": …}, SymPy's, or an Activation."""


def activation(description: ActivationLike) -> Activation:
    """The activation that a description stands for."""
    match description:
        case Activation():
            return description
        case str():
            return _from_text(description)
        case {"expr": text} if len(description) == 1:
            return Custom(Expression.parse(text, ["t"]))
        case {"name": str(name)} if len(description) == 1:
            return activation(name)
        case {"name": str(name), "alpha": alpha} if len(description) == 2:
            return _with_alpha(activation(name), rational(alpha))
    if hasattr(description, "free_symbols"):
        return activation({"expr": description})
    raise InputError(
        f'expected a name, {{"name": …, "alpha": …}} or {{"expr": …}}, got {quoted(description)}'
    )


def _from_text(text: str) -> Activation:
    """A name or a formula in t; on a command line, also an object as a file would hold it."""
    word = re.sub(r"[-_\s]", "", text.lower())
    for name, known in NAMED.items():
        if name.replace("_", "") == word and not text.lstrip().startswith("-"):
            return known
    if text.lstrip().startswith("{"):
        try:
            return activation(json.loads(text, parse_float=str))
        except json.JSONDecodeError, RecursionError:
            raise InputError(f"{quoted(text)} is not valid JSON") from None
    if not re.search(r"\bt\b|\(", text):
        raise InputError(
            f"unknown activation {quoted(text)}; "
            f"use {', '.join(NAMED)}, or a formula in t such as t**3"
        )
    return activation({"expr": text})


def _with_alpha(family: Activation, alpha: Fraction) -> Activation:
    if family.name == "leaky_relu":
        return PiecewiseLinear(alpha)
    if family.name != "elu":
        raise InputError(f"{family} takes no alpha")
    if alpha <= 0:
        raise InputError(f"the alpha of elu must be positive, got {alpha}")
    return Elu(alpha)


@dataclass(frozen=True, init=False)
class Layer:
    """h ↦ σ(Wh + b). W has a row per neuron, b is a column, and a plain layer has no σ."""

    W: Matrix
    b: Matrix
    activations: tuple[Activation, ...] | None

    def __init__(self, W: MatrixLike, b: MatrixLike = None, activation: ActivationLike = None):
        with at("W"):
            weights = W if isinstance(W, Matrix) else Matrix(W)
            if 0 in weights.shape:
                raise InputError("is empty")
        neurons = weights.shape[0]
        with at("b"):
            bias = Matrix.zeros(neurons, 1) if b is None else Matrix.column(b)
            if bias.shape != (neurons, 1):
                hint = "; W may be transposed" * (bias.shape[0] == weights.shape[1])
                raise InputError(f"has {bias.shape[0]} entries, but W has {neurons} rows{hint}")
        with at("activation"):
            activations = None if activation is None else per_neuron(activation, neurons)
        object.__setattr__(self, "W", weights)
        object.__setattr__(self, "b", bias)
        object.__setattr__(self, "activations", activations)

    @property
    def inputs(self) -> int:
        return self.W.shape[1]

    @property
    def outputs(self) -> int:
        return self.W.shape[0]

    @property
    def sigmas(self) -> tuple[Activation, ...]:
        """An activation per neuron: the identity throughout for a plain layer."""
        return self.activations or (IDENTITY,) * self.outputs

    @cached_property
    def rows_by_activation(self) -> dict[Activation, list[int]]:
        rows: dict[Activation, list[int]] = {}
        for row, sigma in enumerate(self.activations or ()):
            rows.setdefault(sigma, []).append(row)
        return rows

    @property
    def is_affine(self) -> bool:
        return all(sigma == IDENTITY for sigma in self.activations or ())

    def affine(self, h: Sequence[Fraction]) -> Vector:
        """The pre-activations Wh + b."""
        return (self.W @ Matrix.column(h) + self.b).entries

    def after(self, inner: Layer) -> Layer:
        """This layer composed with the affine part of `inner`, as one layer."""
        return Layer(self.W @ inner.W, self.W @ inner.b + self.b, self.activations)


def per_neuron(description: ActivationLike, neurons: int) -> tuple[Activation, ...]:
    if isinstance(description, str | Mapping) or not isinstance(description, Sequence):
        return (activation(description),) * neurons
    if len(description) != neurons:
        raise InputError(f"lists {len(description)} activations for {neurons} neurons")
    return tuple(map(activation, description))
