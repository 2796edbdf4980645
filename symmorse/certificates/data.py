"""The values of a certificate as JSON."""

import json
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from symmorse.certificates.checker.outcomes import UndecidedError
from symmorse.certificates.checker.reading import MAX_NUMBER_LENGTH
from symmorse.exact import Matrix, rational, to_fmpq
from symmorse.networks import MLP, Graph, Network, NeuralODE, has_flow, layered, to_data
from symmorse.networks.layering import as_written

Data = dict[str, Any]


def laid_out(value: Any, indent: str = "") -> str:
    """JSON with a line per matrix row or step."""
    inner = indent + " "
    if isinstance(value, dict) and any(isinstance(v, list | dict) for v in value.values()):
        lines = (f'{inner}"{key}": {laid_out(entry, inner)}' for key, entry in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(v, list | dict) for v in value):
        lines = (inner + laid_out(entry, inner) for entry in value)
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return json.dumps(value)


def number_data(value: Any) -> int | str:
    exact: Fraction = rational(value)
    text = str(to_fmpq(exact))
    if len(text) > MAX_NUMBER_LENGTH:
        raise UndecidedError(f"a number would be over {MAX_NUMBER_LENGTH} characters long")
    return exact.numerator if exact.denominator == 1 else text


def vector_data(values: Iterable[Any]) -> list[int | str]:
    return list(map(number_data, values))


def case_data(value: Any) -> Any:
    if isinstance(value, MLP):
        return network_data(value)["network"]
    if isinstance(value, Matrix):
        return list(map(vector_data, value.rows))
    return list(map(case_data, value)) if isinstance(value, list | tuple) else number_data(value)


def unchecked(claim: str, reason: str) -> Data:
    return {"kind": "unchecked", "claim": claim, "reason": reason}


def network_data(network: Network | None) -> Data:
    """The checker reads chains of layers and the papers' neural ODEs, and no other graph."""
    if isinstance(network, NeuralODE):
        field = MLP(network.field.layers) if isinstance(network.field, MLP) else network.field
        return {"network": to_data(network.replace(field=field))}
    if network is None or has_flow(network):
        return {"network": None}
    chain = layered(network)
    data = {"network": to_data(MLP(chain.layers, chain.domain, chain.name))}
    return data | {"layered": True} if isinstance(as_written(chain), Graph) else data
