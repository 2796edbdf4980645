"""A network's enclosed values at one exact point, and its derivatives as formulas."""

from dataclasses import dataclass
from typing import Any

from flint import arb

from symmorse import calculus
from symmorse.analysis.questions import Output, chosen_output, point_for
from symmorse.budget import DEFAULT_SECONDS, Budget, Timeout
from symmorse.calculus.flows import derive_flow
from symmorse.calculus.flows.blow_up import blow_up_from
from symmorse.calculus.flows.fields import field_formulas
from symmorse.enclosure import PRECISIONS, values_at
from symmorse.enclosure.flow import Stopped, flow_at
from symmorse.errors import InputError
from symmorse.exact import Vector
from symmorse.networks import MLP, Network, NeuralODE, layered, load
from symmorse.runtime import isolated

MOST_EXACT_WEIGHTS = 10_000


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
    given = load(network)
    point = point_for(given, x)
    notes = given.notes
    if given.domain and point not in given.domain:
        notes += ("the point is not in the network's open domain",)
    if isinstance(given, NeuralODE):
        return _of_flow(given, point, notes, Budget.of(timeout))
    is_small = given.weight_count <= MOST_EXACT_WEIGHTS
    exact = layered(given).exact_value(point) if is_small else None
    return Evaluation(given, point, _tight_values(layered(given), point), exact, None, notes)


def _tight_values(network: MLP, x: Vector) -> tuple[arb, ...]:
    for precision in PRECISIONS:
        values = values_at(network, x, 2 * precision)
        # Good to the last bit of a double, or too small for one.
        if all(value.rel_accuracy_bits() >= 60 or abs(value) < arb(2) ** -1100 for value in values):
            break
    if not all(value.is_finite() for value in values):
        raise InputError("the network is undefined at this point, or too large to enclose")
    return tuple(values)


def _of_flow(network: NeuralODE, x: Vector, notes: tuple[str, ...], budget: Budget) -> Evaluation:
    flow = flow_at(network, x, budget.share(0.7), order=1)
    if not isinstance(flow, Stopped):
        return Evaluation(network, x, tuple(flow.values), None, flow.tight_determinant, notes)
    formulas = field_formulas(network)
    blow_up = blow_up_from(network, formulas, x, budget) if formulas else None
    if blow_up is not None:
        raise InputError(f"neural ODE: {blow_up.reason}")
    unknown = (arb.nan(),) * network.outputs
    return Evaluation(network, x, unknown, notes=(*notes, f"undecided: {flow.verdict.reason}"))


@isolated()
def derive(network: Any, output: Output | None = None) -> calculus.Derivation:
    """The gradient and Hessian of one output, layer by layer. Weights may be symbols."""
    given = load(network)
    scalar = chosen_output(given, output)
    if scalar is None:
        raise InputError(f"the network has {given.outputs} outputs; choose one, as in --output 0")
    return (
        derive_flow(scalar) if isinstance(scalar, NeuralODE) else calculus.derive(layered(scalar))
    )
