"""`prove` against members drawn at random, and the certifying theorems against the engines."""

from fractions import Fraction
from itertools import pairwise

import numpy as np

from symmorse import (
    MLP,
    Budget,
    Graph,
    Input,
    InputError,
    Theorem,
    decide,
    ledger,
    morse,
    prove,
    regions,
)
from symmorse.calculus import is_near_identity
from symmorse.enclosure import jacobian_at
from symmorse.networks import layered
from symmorse.networks.walk import estimates
from symmorse.statements import apply, refutation, strategies
from tests.soundness.harness import sweep


def _claim(random, depth):
    k, least, sign = random.randrange(depth), random.randint(1, 2), random.choice([1, -1])
    return random.choice(
        [
            lambda network: network.layers[k].W.has_full_rank(),
            lambda network: all(layer.W.has_full_rank() for layer in network.layers),
            lambda network: network.layers[k].W.rank() < least,
            lambda network: (network.layers[1].W @ network.layers[0].W).rank() >= least,
            lambda network: all(sign * w > 0 for w in network.layers[k].W.entries),
            lambda network: all(w >= 0 for layer in network.layers for w in layer.W.entries),
            lambda network: network.layers[k].W[0, 0] * network.layers[0].W[0, 0] <= least - 1,
            lambda network, x: ~morse.is_critical(network, x),
            lambda network, x: morse.is_critical(network, x),
            lambda network, x: morse.is_degenerate(network, x),
            lambda network, x: decide.positive(sign * jacobian_at(network, x)[0, 0]),
        ]
    )


@sweep(cases=600)
def proved_statements_hold_for_members(random):
    widths = [random.randint(1, 2) for _ in range(random.randint(2, 3))] + [1]
    sigma = random.choice(["tanh", "sigmoid", {"expr": "t**3"}, "square"])
    theorem = Theorem("drawn", "A drawn statement", budget=1)
    for _ in range(random.randint(1, 3)):
        theorem.assume(_claim(random, len(widths) - 1))
    theorem.conclude(_claim(random, len(widths) - 1))
    try:
        attempt = prove(theorem, widths, sigma, timeout=Budget(steps=30_000))
    except InputError:
        attempt = None
    if attempt and not attempt.verdict.is_proved:
        found = attempt.counterexample
        assert found is None or refutation(theorem, found).is_proved
        return found is not None
    for _ in range(25):
        pool = random.choice([[-1, 0, 1], [1, 2], [-2, -1], [0, 1], [-2, -1, 1, 2]])
        W = [[random.choices(pool, k=n) for _ in range(m)] for n, m in pairwise(widths)]
        x = tuple(Fraction(random.randint(-1, 1)) for _ in range(widths[0]))
        network = MLP.of(W, activation=sigma)
        case = {"network": random.choice([network, strategies.centred(network, x)]), "x": x}
        verdict = refutation(theorem, case)
        assert verdict is None or verdict.is_undecided or (attempt and verdict.is_refuted), case
    return True


def _block(random, h, activation):
    def weights(rows, columns):
        size = random.choice([4, 4, 8])
        return [
            [Fraction(random.randint(-4, 4), size) for _ in range(columns)] for _ in range(rows)
        ]

    wide = random.randint(1, 3)
    inner = h.dense(weights(wide, h.size), [random.randint(-1, 1)] * wide, activation)
    return h + inner.dense(weights(h.size, wide))


@sweep(cases=6000)
def contractions_shorten_distances(random):
    activation = random.choice(["tanh", "relu", "gelu", "silu", "sigmoid", "sin", "elu"])
    block = Graph(_block(random, Input(random.randint(1, 3)), activation))
    if not is_near_identity(block, Budget()).is_proved:
        return False
    draw = np.random.default_rng(random.getrandbits(32)).normal
    x = draw(size=(block.inputs, 400)) * 2
    y = x + draw(size=x.shape) / 100
    gx, gy = ([*estimates(layered(block).layers, z)][-1][1] - z for z in (x, y))
    assert (np.linalg.norm(gx - gy, axis=0) < np.linalg.norm(x - y, axis=0)).all()
    return True


@sweep(cases=3000)
def residual_stacks_have_connected_regions(random):
    h = Input(2)
    for _ in range(random.randint(1, 2)):
        h = _block(random, h, "relu")
    network = Graph(h.dense([[1, 0], [0, 1], [-1, -1]], [random.randint(-1, 1), 0, 0]))
    if not apply(ledger()["SM-1b"], {"network": network}).applies.is_proved:
        return False
    assert max(regions.decision_regions(network).counts) == 1
    return True
