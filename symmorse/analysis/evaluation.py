"""A network's enclosed values at one exact point, and its derivatives as formulas."""

from dataclasses import dataclass, replace
from typing import Any

from flint import arb

from symmorse import calculus
from symmorse.analysis.questions import Output, chosen_output, point_for
from symmorse.budget import DEFAULT_SECONDS, Budget, OutOfReach, Timeout
from symmorse.calculus.flows import derive_flow
from symmorse.calculus.flows.blow_up import blow_up_from
from symmorse.calculus.flows.fields import field_formulas
from symmorse.enclosure import PRECISIONS, values_at
from symmorse.enclosure.flow import Stopped, flow_at
from symmorse.enclosure.flow.legs import legs_of
from symmorse.errors import InputError
from symmorse.exact import Vector
from symmorse.families.members import with_rational_weights
from symmorse.networks import Network, layered, load
from symmorse.networks.layering import has_flow
from symmorse.runtime import isolated

MOST_EXACT_WEIGHTS = 10_000
FLOW_SHARE = 0.7
"""Of the time; the rest is for proving a blow-up."""


@dataclass(frozen=True)
class Evaluation:
    """A ball that is not finite means that the value could not be enclosed."""

    network: Network
    x: Vector
    values: tuple[arb, ...]
    exact: Vector | None = None
    determinant: arb | None = None
    """For a neural ODE, det ∂h(T)/∂h(0)."""
    notes: tuple[str, ...] = ()

    @property
    def floats(self) -> list[float]:
        return [float(value) for value in self.values]


@isolated()
def evaluate(network: Any, x: Any, timeout: Timeout = DEFAULT_SECONDS) -> Evaluation:
    """Balls that hold the outputs at x."""
    given, budget = load(network), Budget.of(timeout)
    point, rational = point_for(given, x), with_rational_weights(given)
    notes = given.notes
    if given.domain and point not in given.domain:
        notes += ("the point is not in the network's open domain",)
    unknown = Evaluation(given, point, (arb.nan(),) * given.outputs, notes=notes)
    try:
        with budget.stopping():
            return (_of_flow if has_flow(rational) else _of_layers)(rational, unknown, budget)
    except OutOfReach as reason:
        return replace(unknown, notes=(*notes, f"undecided: {reason}"))


def _of_layers(network: Network, unknown: Evaluation, budget: Budget) -> Evaluation:
    chain = layered(network)
    for precision in PRECISIONS:
        values = values_at(chain, unknown.x, 2 * precision)
        # Good to the last bit of a double, or too small for one.
        if all(value.rel_accuracy_bits() >= 60 or abs(value) < arb(2) ** -1100 for value in values):
            break
        budget.charge(0)
    if not all(value.is_finite() for value in values):
        raise InputError("the network is undefined at this point, or too large to enclose")
    is_quick = chain.weight_count <= MOST_EXACT_WEIGHTS and not budget.exhausted
    exact = chain.exact_value(unknown.x) if is_quick else None
    return replace(unknown, values=tuple(values), exact=exact)


def _of_flow(network: Network, unknown: Evaluation, budget: Budget) -> Evaluation:
    flow = flow_at(network, unknown.x, budget.share(FLOW_SHARE), order=1)
    if not isinstance(flow, Stopped):
        if not all(value.is_finite() for value in flow.values):
            raise InputError("the network is undefined at this point, or too large to enclose")
        return replace(unknown, values=tuple(flow.values), determinant=flow.tight_determinant)
    first = legs_of(network)[0]
    if formulas := field_formulas(first):
        blow_up = blow_up_from(first, formulas, unknown.x, budget)
        if blow_up is not None:
            raise InputError(f"neural ODE: {blow_up.reason}")
    raise OutOfReach(flow.verdict.reason)


@isolated()
def derive(network: Any, output: Output | None = None) -> calculus.Derivation:
    """The gradient and Hessian of one output, layer by layer. Weights may be symbols."""
    given = load(network)
    scalar = chosen_output(given, output)
    if scalar is None:
        raise InputError(f"the network has {given.outputs} outputs; choose one, as in --output 0")
    if not has_flow(scalar):
        return calculus.derive(layered(scalar))
    if len(legs := legs_of(scalar)) > 1:
        raise InputError(
            "a flow with nonlinear layers before or after it cannot be derived as a whole; "
            "derive the neural ODE and the layers one by one"
        )
    return derive_flow(legs[0])
