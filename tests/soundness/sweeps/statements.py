"""The papers' statements, and the whole of `analyze` on small networks full of coincidences."""

import json
from fractions import Fraction
from itertools import pairwise

from symmorse import (
    MLP,
    Budget,
    Fact,
    Layer,
    Standing,
    analyze,
    as_data,
    ledger,
    morse,
    regions,
    search,
)
from symmorse.report.html import fragment
from tests.soundness.harness import sweep

ACTIVATIONS = ["tanh", "sigmoid", "softplus", "elu", "relu", "leaky_relu", "identity"]
STEPS = 3000


@sweep(300)
def true_statements_survive(random):
    true = [t for t in ledger() if t.conclusions and t.standing != Standing.FALSE]
    result = search(random.choice(true), seed=random.getrandbits(32), cases=8)
    assert result.counterexample is None, result
    return not result.is_empty


def small_network(random, outputs):
    widths = [random.randint(1, 3) for _ in range(random.randint(1, 3))] + [outputs]
    kinds = random.sample(ACTIVATIONS, random.choice([1, 1, 2]))

    def number():
        return Fraction(random.randint(-2, 2), random.choice([1, 1, 1, 3]))

    layers = [
        Layer(
            [[number() for _ in range(n)] for _ in range(m)],
            [number() for _ in range(m)],
            [random.choice(kinds) for _ in range(m)] if k < len(widths) - 2 else None,
        )
        for k, (n, m) in enumerate(pairwise(widths))
    ]
    return MLP(layers, domain=random.choice([None, (-2, 2), (0, 1)]))


def shuffled(network, random):
    layers, before = [], range(network.inputs)
    for layer in network.layers:
        order = list(range(layer.outputs))
        if layer.activations:
            random.shuffle(order)
        sigmas = layer.activations and [layer.sigmas[k] for k in order]
        W = [[layer.W.rows[i][j] for j in before] for i in order]
        layers.append(Layer(W, [layer.b.entries[i] for i in order], sigmas))
        before = order
    return network.with_layers(layers)


def agree(first, second):
    """Whether both are decided, and then they must be equal."""
    assert first is None or second is None or first == second, (first, second)
    return first is not None and second is not None


def analysed(network):
    result = analyze(network, timeout=Budget(steps=STEPS))
    assert json.dumps(as_data(result), allow_nan=False) and fragment(result)
    facts = {check.theorem.certifies for check in result.theorems if check.applies.is_proved}
    if Fact.NO_CRITICAL_POINT in facts:
        assert result.morse_class == "C1"
    if Fact.CONNECTED_REGIONS in facts:
        assert all(count.least <= 1 for count in result.regions.bounds)
    return result


@sweep(8000)
def morse_class_by_theorems_and_by_the_engine(random):
    network = small_network(random, 1)
    result, other = analysed(network), shuffled(network, random)
    agree(result.constant, morse.is_constant(other).answer)
    return agree(result.morse_class, morse.critical_points(other, Budget(steps=STEPS)).morse_class)


@sweep(3000)
def components_by_theorems_and_by_the_engine(random):
    network = small_network(random, random.randint(2, 3))
    result = analysed(network)
    found = regions.decision_regions(shuffled(network, random), Budget(steps=STEPS))
    for ours, theirs in zip(result.regions.bounds, found.bounds, strict=True):
        assert ours.most is None or theirs.least <= ours.most
        assert theirs.most is None or ours.least <= theirs.most
    return agree(result.components, found.counts)
