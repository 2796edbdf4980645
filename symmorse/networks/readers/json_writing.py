"""Writing networks exactly, in the form that json_format.py reads."""

import json
import re
from fractions import Fraction
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Matrix, to_fmpq
from symmorse.exact.expressions import Expression
from symmorse.exact.numbers import MAX_NUMBER_LENGTH, exact_decimal
from symmorse.networks.activations import Activation, Elu, PiecewiseLinear
from symmorse.networks.catalogue import NAMED
from symmorse.networks.custom import Custom
from symmorse.networks.graph import Network
from symmorse.networks.layers import Layer
from symmorse.networks.mlp import MLP
from symmorse.networks.readers.json_format import VERSION

QUOTED_FRACTION = re.compile(r'"(-?\d{1,40})/(\d{1,21})"')
"""A decimal of at most 20 places has a denominator of at most 21 digits."""


def to_data(network: Network) -> dict[str, Any]:
    """The file format as a dictionary. A number is an int or text such as "1/3", never a float."""
    data: dict[str, Any] = {"kind": "mlp" if isinstance(network, MLP) else "node"}
    data["version"] = VERSION
    if network.name is not None:
        data["name"] = network.name
    if isinstance(network, MLP):
        data["layers"] = _layers(network)
    else:
        data |= _layer(network.lift)
        with at("field"):
            if isinstance(network.field, MLP):
                data["field"] = {"layers": _layers(network.field)}
            else:
                data["field"] = list(map(_formula, network.field))
        data["T"] = _number(network.T)
        data |= {f"{key}_out": value for key, value in _layer(network.readout).items()}
    if network.domain:
        data["domain"] = [list(map(_number, side)) for side in network.domain.sides]
    return data


def to_text(network: Network) -> str:
    """JSON with a matrix row per line, and with short decimals in place of fractions."""
    return _text(to_data(network), "") + "\n"


def _layers(network: MLP) -> list[dict[str, Any]]:
    layers = []
    for number, layer in enumerate(network.layers, 1):
        with at(f"layer {number}"):
            layers.append(_layer(layer))
    return layers


def _layer(layer: Layer) -> dict[str, Any]:
    data: dict[str, Any] = {"W": _rows(layer.W), "b": _rows(layer.b.T)[0]}
    if layer.activations:
        distinct = {sigma: _activation(sigma) for sigma in set(layer.activations)}
        each = [distinct[sigma] for sigma in layer.activations]
        data["activation"] = each if len(distinct) > 1 else each[0]
    return data


def _rows(matrix: Matrix) -> list[list[int | str]]:
    if matrix.is_symbolic:
        return [list(map(_symbol_or_number, row)) for row in matrix.to_sympy().tolist()]
    if matrix.is_stored_floats:
        ratios = (map(float.as_integer_ratio, row) for row in matrix.floats.tolist())
        return [[p if q == 1 else f"{p}/{q}" for p, q in row] for row in ratios]
    return [list(map(_number, row)) for row in matrix.rows]


def _symbol_or_number(entry: Any) -> int | str:
    if entry.is_Rational:
        return _number(Fraction(entry.p, entry.q))
    name = str(entry)
    if not (entry.is_Symbol and name.isidentifier() and Matrix([[name]]).is_symbolic):
        raise InputError(
            f"the weight {quoted(name)} cannot be saved: a file holds only rational numbers and "
            "symbols with plain names"
        )
    return name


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
        is_activation = "expr" in value or "alpha" in value
        return f"{{{', '.join(fields)}}}" if is_activation else _block("{}", fields, indent)
    if isinstance(value, list) and not {list, dict}.isdisjoint(map(type, value)):
        return _block("[]", [_text(item, inner) for item in value], indent)
    return QUOTED_FRACTION.sub(_as_decimal, json.dumps(value))


def _as_decimal(fraction: re.Match[str]) -> str:
    p, q = map(int, fraction.groups())
    return (10**20 % q == 0 and exact_decimal(Fraction(p, q))) or fraction[0]


def _block(brackets: str, items: list[str], indent: str) -> str:
    body = ",\n".join(f"{indent}  {item}" for item in items)
    return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}"
