"""A network with a flow, as a chain of neural ODEs."""

from functools import lru_cache

from symmorse.errors import InputError
from symmorse.exact import Matrix
from symmorse.networks import MLP, Graph, Layer, Network, NeuralODE
from symmorse.networks.layering import AroundFlow, around_flow


@lru_cache(maxsize=8)
def parts_of(network: Network) -> AroundFlow:
    """Of a graph with a flow."""
    if not isinstance(network, Graph):
        raise InputError("the network has no flow")
    return around_flow(network)


@lru_cache(maxsize=8)
def legs_of(network: Network) -> tuple[NeuralODE, ...]:
    """Neural ODEs whose composition is the network. Affine layers join the flow next to them."""
    if isinstance(network, NeuralODE):
        return (network,)
    before, ode, after = parts_of(network)
    first, last = list(before.layers), list(after.layers)
    lift, readout = ode.lift, ode.readout
    while first and first[-1].is_affine:
        lift = lift.after(_plain(first.pop()))
    while last and last[0].is_affine:
        readout = _plain(last.pop(0)).after(readout)
    legs = [ode.replace(W=lift.W, b=lift.b, W_out=readout.W, b_out=readout.b, domain=None)]
    legs = [*map(_as_flow, filter(None, [first])), *legs, *map(_as_flow, filter(None, [last]))]
    return legs[0].on(network.domain), *legs[1:]


def has_kinks(network: Network) -> bool:
    fields = (leg.field for leg in legs_of(network))
    return any(s.has_kink for field in fields if isinstance(field, MLP) for s in field.activations)


def _plain(layer: Layer) -> Layer:
    return Layer(layer.W, layer.b)


def _as_flow(layers: list[Layer]) -> NeuralODE:
    """y′ = g(x) and x′ = 0 take (x, 0) to (x, g(x)) in a unit of time."""
    n, k = layers[0].inputs, layers[-1].outputs
    identity = Matrix.identity(n + k)
    x, y = identity.select(range(n)), identity.select(range(n, n + k))
    return NeuralODE(x.T, MLP([Layer(x), *layers, Layer(y.T)]), y)
