"""Classes by plain evaluation on grids and segments. Nothing here is a proof."""

from itertools import pairwise

import numpy as np
from scipy import ndimage, special

from symmorse import MLP, Layer, Matrix


def _activated(sigma, a):
    match sigma.name:
        case "tanh":
            return np.tanh(a)
        case "sigmoid":
            return special.expit(a)
        case "softplus":
            return np.logaddexp(a, 0)
        case "elu":
            return np.where(a > 0, a, float(sigma.alpha) * np.expm1(np.minimum(a, 0)))
        case "sin(t)":
            return np.sin(a)
    return np.where(a > 0, a, float(sigma.alpha) * a)


def outputs(network, points):
    h = np.asarray(points, dtype=float)
    for layer in network.layers:
        a = h @ layer.W.floats.T + layer.b.floats[:, 0]
        h = np.empty_like(a)
        for sigma in set(layer.sigmas):
            columns = [i for i, other in enumerate(layer.sigmas) if other == sigma]
            h[..., columns] = _activated(sigma, a[..., columns])
    return h


def leads(network, points, label):
    values = outputs(network, points)
    return values[..., label] - np.delete(values, label, -1).max(-1)


def grid_counts(network, size):
    """Per class, the components on a grid of the closed box that rise clearly above their rim.

    A grid breaks the tip of a thin wedge into crumbs. A true component has a local maximum of the
    lead, so a crumb is told apart by climbing out of it.
    """
    axes = [np.linspace(float(low), float(high), size) for low, high in network.domain.sides]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
    counts = []
    for label in range(network.outputs):
        lead = leads(network, points, label)
        pieces, count = ndimage.label(lead > 1e-12, np.ones((3,) * len(axes)))
        tops = ndimage.maximum_position(lead, pieces, range(1, count + 1)) if count else []
        summits = {_summit(network, points[top], label, axes) for top in tops}
        counts.append(len({pieces[summit] or summit for summit in summits}))
    return counts


def _summit(network, x, label, axes):
    """The grid point nearest to where a random ascent in short steps ends."""
    random = np.random.default_rng(0)
    lower, upper = np.array([axis[[0, -1]] for axis in axes]).T
    spacing = (upper - lower) / (len(axes[0]) - 1)
    for _ in range(400):
        steps = random.uniform(-1, 1, (400, len(x))) * spacing
        trials = np.clip([x, *(x + steps)], lower, upper)
        if not (best := leads(network, trials, label).argmax()):
            break
        x = trials[best]
    return tuple(np.rint((x - lower) / spacing).astype(int))


def stays_in_class(network, vertices, label, samples=2000):
    shares = np.linspace(0, 1, samples)[:, None]
    inside = network.domain is None or all(vertex in network.domain for vertex in vertices)
    return inside and all(
        leads(network, a + shares * (b - a), label).min() > 0
        for a, b in pairwise(np.array(vertices, dtype=float))
    )


def random_network(seed, widths, activations, scale=2.0, domain=None):
    """float32 weights, with output biases that give each class a share of [−1, 1]ⁿ."""
    random, layers = np.random.default_rng(seed), []
    for k, (n, m) in enumerate(pairwise(widths)):
        W = np.float32(random.normal(size=(m, n)) * scale / n**0.5)
        b = np.float32(random.normal(size=m) * scale / 3)
        layers.append(Layer(W, b, activations[k % len(activations)]))
    last = Layer(layers.pop().W)
    typical = outputs(MLP([*layers, last]), random.uniform(-1, 1, (200, widths[0]))).mean(0)
    return MLP([*layers, Layer(last.W, np.float32(-typical))], domain)


def disguised(network):
    """The same classes with each output y replaced by y + tanh y, so that enclosures are used."""
    *hidden, last = network.layers
    assert last.is_affine
    k, identity = last.outputs, Matrix.identity(last.outputs)
    twice = Layer(last.W.above(last.W), last.b.above(last.b), ["identity"] * k + ["tanh"] * k)
    return network.with_layers([*hidden, twice, Layer(identity.beside(identity))])


def turning_values(network, low, high):
    """The values of a function of one input at the ends and at its local extrema, in order."""
    x = np.linspace(low, high, 4001)
    y = outputs(network, x[:, None])[:, 0]
    turns = np.flatnonzero(np.diff(np.diff(y) > 0)) + 1
    close = outputs(network, np.linspace(x[turns - 1], x[turns + 1], 401)[..., None])[..., 0]
    return np.r_[y[0], np.where(y[turns] > y[turns - 1], close.max(0), close.min(0)), y[-1]]


def connected_pyramid(seed, widths, sigma):
    """A network on the whole space that meets LP-21, LP-24 or LP-29, as its activation allows."""
    first, *later, last = random_network(seed, widths, [sigma]).layers
    random, layers = np.random.default_rng(seed), [first]
    for layer in later:
        W, b, sigma = layer.W.floats, layer.b.floats, first.sigmas[0]
        if sigma.name != "leaky_relu":
            W, b = np.abs(W) * (sigma.range.finite_ends[1] is None), -np.abs(b)
            W[:, : len(W)] = np.diag(random.uniform(0.5, 2, len(W)))
        layers.append(Layer(W, b, sigma))
    typical = outputs(MLP([*layers, Layer(last.W)]), random.uniform(-4, 4, (200, widths[0])))
    return MLP([*layers, Layer(last.W, -np.median(typical, 0))])
