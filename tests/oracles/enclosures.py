"""Checks of the batched bounds against Arb at single points."""

import numpy as np
from flint import arb, arb_mat, ctx

from symmorse.enclosure import jacobian_at, jet_at, values_at
from symmorse.enclosure.activations import kernel_of
from symmorse.enclosure.boxes import BoxEnclosure
from symmorse.enclosure.intervals import IntervalPass
from symmorse.enclosure.layers import FloatLayer, alternating_layers
from symmorse.enclosure.rounding import Ball, Ends, above, below, quiet
from symmorse.enclosure.taylor_models import TaylorPass
from symmorse.networks import layered

BITS = 300
EXTREMES = [0.0, 5e-324, 1e-300, 1e-17, 1.0, 36.8, 354.9, 700.0, 709.0, 745.2, 1e4, 1e300]


def arguments(random, count):
    return random.normal(size=count) * random.choice([1e-9, 1, 1, 3, 10, 30, 400], count)


def jet(sigma, x, order, shift=0.0):
    value, *slopes = sigma.jet(x, order)
    return [value, *(slope * arb(shift).exp() for slope in slopes)]


def check_ranges(sigma, seed):
    random = np.random.default_rng(seed)
    lower = np.append(arguments(random, 8), random.choice(EXTREMES, 2) * [1, -1])
    upper = lower + np.abs(arguments(random, 10)) * random.integers(2, size=10)
    kernel, ends = kernel_of(sigma), Ends(lower, upper)
    shift = np.floor(np.minimum(kernel.saturation(ends), 2.0**49)) * (seed % 2)
    bounds = quiet(kernel.ranges)(ends, 4, shift if seed % 2 else None)
    least, most, shallowest, deepest = quiet(kernel.split_slope)(ends)
    with ctx.workprec(200):
        for k in range(10):
            for x in lower[k], upper[k], np.clip(random.normal(), lower[k], upper[k]):
                for (low, high), truth in zip(bounds, jet(sigma, arb(x), 4, shift[k]), strict=True):
                    assert not (truth < low[k] or truth > high[k])
                slope = sigma.jet(arb(x), 1)[1]
                assert not slope < least[k] * arb(-deepest[k]).exp()
                assert not slope > most[k] * arb(-shallowest[k]).exp()


def check_expansion(sigma, seed):
    random = np.random.default_rng(seed)
    z, reach = arguments(random, 12), np.abs(arguments(random, 12)) * random.choice([0, 0.1, 1, 1])
    kernel = kernel_of(sigma)
    shift = np.floor(kernel.saturation(Ends(below(z - reach), above(z + reach)))) * (seed % 2)
    expansion = quiet(kernel.quadratics)(z, reach, shift if seed % 2 else None)
    with ctx.workprec(200):
        for k, (s0, s1, s2, s3, *errors) in enumerate(np.transpose(expansion).tolist()):
            for h in map(arb, reach[k] * np.array([-1, 1, random.uniform(-1, 1)])):
                value, slope = jet(sigma, z[k] + h, 1, shift[k])
                remainders = [
                    arb(0) if shift[k] else value - s0 - s1 * h - s2 * h * h / 2,
                    slope - s1 - s2 * h - s3 * h * h / 2,
                    slope - s1 - s2 * h,
                ]
                for remainder, error in zip(remainders, errors, strict=True):
                    assert not abs(remainder) > error * (1 + 1e-14) + 1e-250


def random_boxes(random, inputs, count=6):
    sizes = random.choice([1e-18, 1e-9, 1e-3, 0.03, 0.2, 1], (count, 1))
    return Ball(
        random.normal(size=(count, inputs)), random.uniform(0.2, 1, (count, inputs)) * sizes
    )


def points_in(random, box):
    """Corners, where remainders are largest, and an inner point; each as t and as x."""
    inputs = box.shape[0]
    for t in [*random.choice([-1.0, 1.0], (3, inputs)), random.uniform(-1, 1, inputs)]:
        yield t, [arb(c) + arb(r) * s for c, r, s in zip(box.mid, box.rad, t, strict=True)]


def holds(balls, truths):
    ends = quiet(lambda: zip(balls.lower.flat, balls.upper.flat, truths, strict=True))()
    return not any(truth < low or truth > high for low, high, truth in ends)


def float_layers(network):
    return [FloatLayer(layer) for layer in alternating_layers(layered(network))]


def check_gradient_models(network, boxes, random):
    """False if no box had a model to check."""
    inputs = network.inputs
    models = quiet(lambda: TaylorPass(float_layers(network), boxes, rescale=True).gradient())()
    with ctx.workprec(BITS):
        for k, terms in enumerate(models.terms):
            factor = saturation_factor(network, boxes[k])
            if not np.isfinite(terms).all():
                continue
            directions = [np.eye(inputs), random.normal(size=(4, inputs))]
            directions.append(np.linalg.svd(terms[:, inputs + 1 :])[0].T)
            rows = arb_mat(np.concatenate(directions).tolist())
            model = (rows * arb_mat(terms.tolist())).tolist()
            for t, x in points_in(random, boxes[k]):
                gradient = zip(jet_at(network, x, BITS).gradient, boxes.rad[k], strict=True)
                truths = rows * arb_mat([[factor * g * r] for g, r in gradient])
                for truth, (constant, *rest) in zip(truths.entries(), model, strict=True):
                    linear = sum(c * s for c, s in zip(rest, t, strict=False))
                    assert not abs(truth - constant - linear) > sum(map(abs, rest[inputs:]))
    return bool(np.isfinite(models.terms).all((1, 2)).any())


def saturation_factor(network, box):
    """The product of the factors e^shift that the pass chooses for this box."""
    shifts = []

    class Recording(FloatLayer):
        def shift(self, a):
            shifts.append(super().shift(a))
            return shifts[-1]

    layers = [Recording(layer) for layer in alternating_layers(layered(network))]
    quiet(TaylorPass)(layers, box[None], rescale=True)
    return arb(sum(shift[0] for shift in shifts if shift is not None)).exp()


def check_hessians(network, boxes, random):
    """False if no box had a Hessian to check."""
    plain = quiet(IntervalPass)(float_layers(network), boxes, 2, is_narrow=True)
    gradients, hessians = quiet(plain.gradient_and_hessian)()
    with ctx.workprec(BITS):
        for k in range(boxes.shape[0]):
            for _, x in points_in(random, boxes[k]):
                _, gradient, hessian = jet_at(network, x, BITS)
                assert holds(gradients[k], gradient) and holds(hessians[k], hessian.entries())
    return bool(np.isfinite(hessians.rad).any())


def check_outputs_and_jacobians(network, boxes, random):
    values, last = BoxEnclosure(network).values(boxes), network.outputs - 1
    gradients = quiet(lambda: IntervalPass(float_layers(network), boxes, 1).gradient(last).ball)()
    with ctx.workprec(BITS):
        for k in range(boxes.shape[0]):
            for _, x in points_in(random, boxes[k]):
                assert holds(values[k], values_at(network, x, BITS))
                assert holds(gradients[k], jacobian_at(network, x, BITS).tolist()[last])
