"""Flows of neural ODEs: existence, closed forms and derivatives. See docs/neural-odes.md."""

from symmorse.calculus.flows.closed import (
    ClosedFlow,
    FlowSymbols,
    closed_form,
    flow_formula,
)
from symmorse.calculus.flows.derivation import derive_flow
from symmorse.calculus.flows.existence import field_is_smooth, flow_exists
from symmorse.calculus.flows.from_sympy import as_expression
from symmorse.calculus.flows.linear import attempt
from symmorse.calculus.flows.liouville import liouville_determinant
from symmorse.calculus.flows.lipschitz import lipschitz_constant, maximum_norm
from symmorse.calculus.flows.variational import variational_network

__all__ = [
    "ClosedFlow",
    "FlowSymbols",
    "as_expression",
    "attempt",
    "closed_form",
    "derive_flow",
    "field_is_smooth",
    "flow_exists",
    "flow_formula",
    "liouville_determinant",
    "lipschitz_constant",
    "maximum_norm",
    "variational_network",
]
