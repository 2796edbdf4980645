"""Writing networks exactly, in the form that json_format.py reads."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, to_fmpq
from symmorse.exact.expressions import Expression
from symmorse.exact.formulas import formula_text
from symmorse.exact.numbers import MAX_NUMBER_LENGTH, exact_decimal
from symmorse.networks.activations import Activation, Elu, PiecewiseLinear
from symmorse.networks.catalogue import NAMED
from symmorse.networks.custom import Custom
from symmorse.networks.graph import Graph, Network
from symmorse.networks.layering import as_written
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.node import NeuralODE
from symmorse.networks.operations import (
    Affine,
    Apply,
    Clip,
    Flow,
    Node,
    Normalize,
    Product,
    concatenate,
)
from symmorse.networks.readers.json_steps import INPUT, JOINS
from symmorse.runtime import isolated

QUOTED_FRACTION = re.compile(r'"(-?\d{1,40})/(\d{1,21})"')
"""A decimal of at most 20 places has a denominator of at most 21 digits."""


VERSION_1_NAMES = {"tanh", "sigmoid", "softplus", "elu", "relu", "leaky_relu", "identity"}

type Data = dict[str, Any]


@isolated()
def to_data(network: Network) -> Data:
    """The file format as a dictionary. A number is an int or text such as "1/3", never a float."""
    kind = "mlp" if isinstance(network, MLP) else "graph" if isinstance(network, Graph) else "node"
    data: Data = {"kind": kind, "version": 1 if _fits_version_1(network) else 2}
    if network.name is not None:
        data["name"] = network.name
    data |= _contents(network)
    if network.domain:
        data["domain"] = [list(map(_number, side)) for side in network.domain.sides]
    return data


def to_text(network: Network) -> str:
    """JSON with a matrix row per line, and with short decimals in place of fractions."""
    return _text(to_data(network), "") + "\n"


def _fits_version_1(network: Network) -> bool:
    if isinstance(network, Graph):
        return False
    if isinstance(network, NeuralODE):
        networks = [as_written(network.field)] if isinstance(network.field, MLP) else []
        networks.append(MLP([network.lift, network.readout]))
        return not network.time and all(map(_fits_version_1, networks))
    names = {sigma.name for sigma in network.activations if NAMED.get(sigma.name) == sigma}
    matrices = (matrix for layer in network.layers for matrix in (layer.W, layer.b))
    formulas = (entry for matrix in matrices for entry in matrix.formulas.values())
    return names <= VERSION_1_NAMES and all(entry.is_Symbol for entry in formulas)


def _contents(network: Network) -> Data:
    if isinstance(network, MLP):
        return {"layers": _layers(network)}
    if isinstance(network, Graph):
        return {"inputs": network.inputs, "steps": _steps(network)}
    field: Data | list[str]
    with at("field"):
        if isinstance(network.field, MLP):
            field = _contents(as_written(network.field)) | ({"time": True} if network.time else {})
        else:
            field = list(map(_formula, network.field))
    readout = {f"{key}_out": value for key, value in _layer(network.readout).items()}
    return _layer(network.lift) | {"field": field, "T": _number(network.T)} | readout


def _steps(graph: Graph) -> list[Data]:
    """Only a step that is read by its name gets one."""
    readers = Counter(source for node in graph.nodes for source in node.sources)
    steps: list[Data] = []
    position = {graph.nodes[0]: 0}

    def name(node: Node) -> str:
        if k := position[node]:
            steps[k - 1] = {"name": f"h{k}"} | steps[k - 1]
        return f"h{k}" if k else INPUT

    for before, node in pairwise(graph.nodes):
        with at(f"step {len(steps) + 1}"):
            step = _step(node)
        follows = node.sources == (before,)
        is_open = follows and steps and readers[before] == 1 and "activation" not in steps[-1]
        if is_open and isinstance(node, Apply):
            steps[-1] |= step
        elif joins := [key for key in JOINS if key in step]:
            steps.append({joins[0]: list(map(name, node.sources))})
        elif follows:
            steps.append(step)
        else:
            names = list(map(name, node.sources))
            steps.append({"of": names if names[1:] else names[0]} | step)
        position[node] = len(steps)
    return steps


def _step(node: Node) -> Data:
    match node:
        case Affine(is_dense=True):
            return _layer(node.layer)
        case Affine():
            role = "sum" if node.is_sum else "wiring"
            return _without_matrix(node) or {"role": role} | _layer(node.layer)
        case Apply():
            return {"activation": _activations(node.functions)}
        case Product():
            return {"product": None}
        case Clip():
            return {"clip": [_number(node.lower), _number(node.upper)]}
        case Normalize():
            return {"layer_norm" if node.is_centred else "rms_norm": _number(node.epsilon)}
        case Flow():
            return {"flow": _contents(node.ode)}
    raise InputError(f"{node} cannot be saved: the file format lacks it")


def _without_matrix(node: Affine) -> Data | None:
    """The step that builds this very node, if there is one."""
    (x, *others), (W, *_) = node.sources, node.matrices
    if node.is_sum:
        is_plain = len(others) == 1 and x.size == others[0].size
        return {"sum": None} if is_plain and (x + others[0]).parameters == node.parameters else None
    if others:
        is_joined = concatenate(node.sources).parameters == node.parameters
        return {"concatenate": None} if is_joined else None
    if node.size == x.size and Matrix.identity(x.size) == W:
        return {"shift": _rows(node.b.T)[0]}
    rows = _rows(W)
    places = [[j for j, entry in enumerate(row) if entry] for row in rows]
    if node.b != Matrix.zeros(node.size, 1) or any(len(place) != 1 for place in places):
        return None
    order = [j for (j,) in places]
    factors = [row[j] for row, j in zip(rows, order, strict=True)]
    if order == list(range(x.size)):
        return {"scale": _one_or_each(factors)}
    return {"take": order} if set(factors) == {1} else None


def _layers(network: MLP) -> list[Data]:
    layers = []
    for number, layer in enumerate(network.layers, 1):
        with at(f"layer {number}"):
            layers.append(_layer(layer))
    return layers


def _layer(layer: Layer) -> Data:
    data: Data = {"W": _rows(layer.W), "b": _rows(layer.b.T)[0]}
    return data | ({"activation": _activations(layer.activations)} if layer.activations else {})


def _activations(sigmas: Sequence[Activation]) -> Any:
    distinct = {sigma: _activation(sigma) for sigma in set(sigmas)}
    return _one_or_each([distinct[sigma] for sigma in sigmas])


def _one_or_each(values: list[Any]) -> Any:
    return values[0] if all(value == values[0] for value in values) else values


def _rows(matrix: Matrix) -> list[list[int | str]]:
    if matrix.is_symbolic:
        return [list(map(_formula_or_number, row)) for row in matrix.to_sympy().tolist()]
    if matrix.is_stored_floats:
        ratios = (map(float.as_integer_ratio, row) for row in matrix.floats.tolist())
        return [[p if q == 1 else f"{p}/{q}" for p, q in row] for row in ratios]
    return [list(map(_number, row)) for row in matrix.rows]


def _formula_or_number(entry: Any) -> int | str:
    if entry.is_Rational:
        return _number(Fraction(entry.p, entry.q))
    text = formula_text(entry)
    with at(f"the weight {quoted(text)} cannot be saved"):
        again = Matrix([[text]]).to_sympy()[0]
        # A file does not record what SymPy assumes of a symbol.
        again = again.xreplace(
            {s: t for s in again.free_symbols for t in entry.free_symbols if s.name == t.name}
        )
        if again != entry and (again - entry).expand() != 0:
            raise InputError("it would be read back as another")
    return text


def _number(value: Fraction) -> int | str:
    text = str(to_fmpq(value))
    if len(text) > MAX_NUMBER_LENGTH:
        raise InputError(
            f"{quoted(text)} cannot be saved: it is over {MAX_NUMBER_LENGTH} characters long"
        )
    return value.numerator if value.denominator == 1 else text


def _formula(expression: Expression) -> str:
    text = str(expression)
    with at("cannot be saved"):
        if Expression.parse(text) != expression:
            raise InputError(f"{quoted(text)} would be read back as another formula")
    return text


def _activation(sigma: Activation) -> Any:
    if NAMED.get(sigma.name) == sigma:
        return sigma.name
    if isinstance(sigma, Custom):
        return {"expr": _formula(sigma.expression)}
    if not isinstance(sigma, PiecewiseLinear | Elu):
        raise InputError(f"the activation {sigma} cannot be saved: the file format lacks it")
    return {"name": sigma.name, "alpha": _number(sigma.alpha)}


def _text(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict):
        fields = [
            f'"{key}": {json.dumps(item) if key == "name" else _text(item, inner)}'
            for key, item in value.items()
        ]
        is_short = not any("\n" in field for field in fields)
        return f"{{{', '.join(fields)}}}" if is_short else _block("{}", fields, indent)
    if isinstance(value, list) and not {list, dict}.isdisjoint(map(type, value)):
        return _block("[]", [_text(item, inner) for item in value], indent)
    return QUOTED_FRACTION.sub(_as_decimal, json.dumps(value))


def _as_decimal(fraction: re.Match[str]) -> str:
    p, q = map(int, fraction.groups())
    return (10**20 % q == 0 and exact_decimal(Fraction(p, q))) or fraction[0]


def _block(brackets: str, items: list[str], indent: str) -> str:
    body = ",\n".join(f"{indent}  {item}" for item in items)
    return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}"
