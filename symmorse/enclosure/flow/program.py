"""A system compiled to vector operations.

Each node has a register. The states come first, then the time. Each layer of nodes of one kind
reads affine combinations of earlier registers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from symmorse.enclosure.flow.fields import System, jet_system, tangent_system
from symmorse.enclosure.flow.forms import Form, Node, nodes_under
from symmorse.enclosure.flow.polynomials import flat, up
from symmorse.enclosure.rounding import gamma
from symmorse.errors import InputError
from symmorse.exact import Floats
from symmorse.networks import MLP, NeuralODE
from symmorse.runtime import working_precision

MAX_STATES = 64
MAX_DERIVATIVE_WEIGHTS = 500_000
"""The variational equations repeat the field's weights up to states + 3 times."""
LAYER_SIZE = 128
"""A longer layer is cut, so that its matrices stay dense."""


_LIPSCHITZ = {"sigmoid", "softplus", "sin", "copy", "ramp"}


def size_problem(network: NeuralODE) -> str | None:
    """Why the network is too large to compile, if it is."""
    if network.is_symbolic:
        raise InputError("the flow of a network with symbolic weights cannot be enclosed")
    if network.states > MAX_STATES:
        return f"the integrator takes at most {MAX_STATES} states, not {network.states}"
    layers = network.field.layers if isinstance(network.field, MLP) else ()
    weights = sum(math.prod(layer.W.shape) for layer in layers)
    if weights > (most := MAX_DERIVATIVE_WEIGHTS // (network.states + 3)):
        return f"the integrator takes at most {most} weights for these states, not {weights}"
    return None


class Affine:
    """A vector of forms as a matrix on some of the registers, and a column of constants."""

    def __init__(self, forms: Sequence[Form], registers: dict[Node, int]) -> None:
        used = sorted({registers[node] for form in forms for node in form.terms}) or [0]
        self.last_register = used[-1]
        is_run = used[-1] - used[0] < len(used)
        self.columns = slice(used[0], used[-1] + 1) if is_run else np.array(used)
        self.rows, column_of = len(forms), {register: k for k, register in enumerate(used)}
        middle, radius = np.zeros((2, self.rows, len(used) + 1))
        for row, form in enumerate(forms):
            columns = [*(column_of[registers[node]] for node in form.terms), -1]
            balls = [*form.terms.values(), form.constant]
            # Converting a midpoint or a radius to a double is off by under 2 UNITs.
            middle[row, columns] = [float(entry) for entry in balls]
            radius[row, columns] = [float(entry.rad()) for entry in balls]
        # Adding a zero is exact, so only the other entries of a row cause roundings.
        rounding = gamma(max(len(form.terms) for form in forms) + 3)
        slack = up(radius + rounding * np.abs(middle))
        self.matrix, self.constant = middle[:, :-1].copy(), middle[:, -1:]
        self._slack, self.constant_error = slack[:, :-1].copy(), slack[:, -1:]
        self._size = up(np.abs(self.matrix) + self._slack)

    def apply(self, terms: Floats, out: Floats) -> None:
        """The linear part, on arrays of (monomial, register, …)."""
        np.matmul(self.matrix, flat(terms[:, self.columns], 2), out=flat(out, 2))

    def error(self, norms: Floats, errors: Floats) -> Floats:
        """Of `apply`, given the norms and errors of the registers."""
        norms, errors = norms[self.columns], errors[self.columns]
        bound = self._slack @ flat(norms, 1) + self._size @ flat(errors, 1)
        return up(bound).reshape(-1, *norms.shape[1:])

    def carried(self, errors: Floats) -> Floats:
        """About the part of `error` that is not new rounding."""
        return np.asarray(self._size @ errors[self.columns])


class Layer(NamedTuple):
    kind: str
    registers: slice
    operands: list[Affine]


class Program:
    def __init__(self, system: System) -> None:
        self.states = len(system.variables)
        inner = [node for node in nodes_under(system.rates) if node.operands]
        variables = *system.variables, system.time
        nodes = [*(node for form in variables for node in form.terms), *inner]
        registers = {node: i for i, node in enumerate(nodes)}
        self.size = len(nodes)
        self.layers = []
        for (_, kind), group in groupby(inner, lambda node: (node.level, node.kind)):
            while members := list(islice(group, LAYER_SIZE)):
                span = slice(registers[members[0]], registers[members[-1]] + 1)
                operands = zip(*(node.operands for node in members), strict=True)
                self.layers.append(Layer(kind, span, [Affine(z, registers) for z in operands]))
        self.rates = Affine(system.rates, registers)
        kinds = {layer.kind for layer in self.layers}
        self.has_kinks, self.has_jumps = "ramp" in kinds, "jump" in kinds
        self.is_lipschitz = self.has_jumps or kinds <= _LIPSCHITZ
        """Whether a blow-up is not worth looking for."""


@lru_cache(maxsize=8)
def compiled(network: NeuralODE, directions: int = 0) -> Program:
    """The field, and its first variational equation along so many directions."""
    with working_precision(128):
        return Program(tangent_system(network, directions))


@lru_cache(maxsize=8)
def compiled_jet(network: NeuralODE, order: int) -> Program:
    with working_precision(128):
        return Program(jet_system(network, order))
