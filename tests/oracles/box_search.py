"""A slow, plain search for critical points in Arb, and random networks to try it on."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import arb, arb_mat, ctx

from symmorse.enclosure import jet_at
from symmorse.exact import ball
from symmorse.networks import MLP, Graph, Input, Layer

BITS = 128
SMOOTH = ["tanh", "sigmoid", "softplus"]


def random_network(seed, widths, activations=SMOOTH, scale=1.0, typed=False):
    """Normal weights and a random activation per neuron. Typed weights are not doubles."""
    random, layers = np.random.default_rng(seed), []
    for k, (inputs, outputs) in enumerate(pairwise(widths), 2):
        W, b = random.normal(size=(outputs, inputs)) * scale, random.normal(size=outputs) * scale
        sigmas = [activations[i] for i in random.integers(len(activations), size=outputs)]
        if typed:
            W, b = W.tolist(), b.tolist()
        layers.append(Layer(W, b, sigmas if k < len(widths) else None))
    return MLP(layers)


def residual_network(seed, width, blocks, activation="tanh", norm=lambda h: h, inputs=2):
    """Blocks h + W σ(V norm(h))/4, with weights of the size that training starts from."""
    random = np.random.default_rng(seed)

    def dense(h, size, sigma=None):
        W = random.normal(size=(size, h.size)) / h.size**0.5
        return h.dense(W, random.normal(size=size) * 0.3, sigma)

    h = dense(Input(inputs), width)
    for _ in range(blocks):
        h = h + dense(dense(norm(h), 2 * width, activation), width) / 4
    return Graph(dense(h, 1), (-2, 2))


def mirrored(network, centre):
    """N(x − centre) + N(centre − x), of which the centre is a critical point."""
    first, *hidden, last = network.layers

    def doubled(layer, rows):
        return Layer(rows, layer.b.entries * 2, layer.sigmas * 2)

    def side_by_side(W):
        zeros = (0,) * W.shape[1]
        return [*(row + zeros for row in W.rows), *(zeros + row for row in W.rows)]

    return MLP(
        [
            Layer(np.eye(len(centre)), [-t for t in centre]),
            doubled(first, [*first.W.rows, *(-first.W).rows]),
            *(doubled(layer, side_by_side(layer.W)) for layer in hidden),
            Layer([last.W.rows[0] * 2]),
        ]
    )


def _column(entries):
    return arb_mat([[entry] for entry in entries])


def _newton_step(network, balls):
    """Krawczyk's image of the balls, or None if they hold no critical point."""
    centre = [t.mid() for t in balls]
    offsets = _column(t - c for t, c in zip(balls, centre, strict=True))
    gradient = _column(jet_at(network, centre, BITS).gradient)
    _, over_box, hessian = jet_at(network, balls, BITS)
    if any(t > 0 or t < 0 for t in [*over_box, *(gradient + hessian * offsets).entries()]):
        return None
    try:
        inverse = hessian.mid().inv().mid()
    except ZeroDivisionError:
        return [arb.nan()] * len(balls)
    identity = arb_mat(np.eye(len(balls)).tolist())
    image = _column(centre) - inverse * gradient + (identity - inverse * hessian) * offsets
    pairs = zip(image.entries(), balls, strict=True)
    return image.entries() if all(a.overlaps(b) for a, b in pairs) else None


def proved_point(network, balls):
    """The only critical point in the balls, to about 25 digits, and its index; else None."""
    with ctx.workprec(BITS):
        image = _newton_step(network, balls)
        if not image or not all(t.contains_interior(s) for t, s in zip(balls, image, strict=True)):
            return None
        for _ in range(200):
            if all(t.rad() < 1e-25 for t in image):
                break
            image = _newton_step(network, image)
        hessian = jet_at(network, image, BITS).hessian
        largest = max(abs(t).upper() for t in hessian.entries())
        eigenvalues = np.linalg.eigvalsh(np.array((hessian / largest).tolist(), dtype=float))
        return image, int((eigenvalues < 0).sum())


def critical_points_slowly(network, box, limit=4000):
    """Every critical point in the open box with its index, or None after `limit` boxes."""
    stack, found = [box.sides], []
    with ctx.workprec(BITS):
        for _ in range(limit):
            if not stack:
                return [(x, index) for x, index in found if _inside(x, box)]
            sides = stack.pop()
            if _newton_step(network, _balls(sides, 1)) is None:
                continue
            point = proved_point(network, _balls(sides, Fraction(5, 4)))
            if point is None:
                k = max(range(len(sides)), key=lambda k: sides[k][1] - sides[k][0])
                low, high = sides[k]
                for half in (low, (low + high) / 2), ((low + high) / 2, high):
                    stack.append((*sides[:k], half, *sides[k + 1 :]))
            elif not any(all(map(arb.overlaps, point[0], x, strict=False)) for x, _ in found):
                found.append(point)
    return None


def _balls(sides, stretch):
    return [ball((a + b) / 2) + ball((b - a) / 2 * stretch) * arb(0, 1) for a, b in sides]


def _inside(x, box):
    return all(ball(a) < t < ball(b) for t, (a, b) in zip(x, box.sides, strict=True))
