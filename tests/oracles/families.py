"""Random families, and ordinary analyses of their members to hold family answers against."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise

from symmorse import MLP, Budget, Graph, Input, Layer, Matrix
from symmorse.morse import critical_points

SMOOTH = ["tanh", "sigmoid", "softplus"]
FORMULAS = ["{}", "{}", "{}", "-{}", "2*{} + 1", "{}**2 - 1", "exp({}/2)"]


def tables(random, widths, names, formulas=FORMULAS):
    """Per layer [W | b], in quarters, with each name in one or two places."""
    layers = [
        [[F(random.randint(-8, 8), 4) for _ in range(n + 1)] for _ in range(m)]
        for n, m in pairwise(widths)
    ]
    places = [
        (k, i, j) for k, t in enumerate(layers) for i, r in enumerate(t) for j in range(len(r))
    ]
    chosen = random.sample(places[:-1], len(names) + random.randint(0, 1))
    for name, (k, i, j) in zip([*names, *names], chosen if names else [], strict=False):
        layers[k][i][j] = random.choice(formulas).format(name)
    return [([row[:-1] for row in table], [row[-1] for row in table]) for table in layers]


def random_family(random, inputs, names, sigmas=SMOOTH, depth=2, formulas=FORMULAS):
    hidden = [random.randint(inputs + 1, inputs + 3) for _ in range(random.randint(1, depth))]
    *front, last = tables(random, [inputs, *hidden, 1], names, formulas)
    return MLP([*(Layer(W, b, random.choice(sigmas)) for W, b in front), Layer(*last)])


def random_gated_family(random, inputs, names):
    first, second, last = tables(random, [inputs, 3, 3, 1], names)
    h = Input(inputs).dense(*first, "tanh")
    return Graph((h + h * h.dense(*second, "sigmoid")).dense(*last))


def counts(network):
    """By index, or "C3"; None if the ordinary analysis leaves it open."""
    found = critical_points(network, Budget(steps=20_000))
    indices = [point.index for point in found.points]
    if found.morse_class == "C3" or not found.complete:
        return "C3" if found.morse_class == "C3" else None
    return tuple(indices.count(k) for k in range(network.inputs + 1))


def check_cells(network, diagram, random, most=8):
    """At corners, which come nearest to an event, and inside. False if none was compared."""
    compared = False
    for cell in random.sample(diagram.cells, min(most, len(diagram.cells))):
        corner = [random.choice(side) for side in cell.box]
        other = [low + high - t for t, (low, high) in zip(corner, cell.box, strict=True)]
        for point in (corner, other, [random.uniform(*side) for side in cell.box]):
            inside = (F(min(max(t, a), b)) for t, (a, b) in zip(point, cell.box, strict=True))
            values = dict(zip(diagram.symbols, inside, strict=True))
            member = network.substitute(values)
            if member.is_symbolic:  # a weight such as exp(1/4)
                member = rounded(member)
            if (found := counts(member)) is not None:
                assert found == cell.indices, (values, found, cell)
                compared = True
    return compared


def rounded(network):
    """Irrational weights to 40 digits, which is far finer than any cell."""
    if isinstance(network, MLP):
        return network.with_layers(
            Layer(_near(k.W), _near(k.b), k.activations) for k in network.layers
        )

    def change(node):
        if not hasattr(node, "matrices"):
            return node
        return replace(node, matrices=tuple(map(_near, node.matrices)), b=_near(node.b))

    return Graph(network.rebuilt(network.nodes[0], change), network.domain)


def _near(matrix):
    return Matrix(
        [
            [F(str(x.evalf(40))) if not x.is_Rational else x for x in row]
            for row in matrix.to_sympy().tolist()
        ]
    )
