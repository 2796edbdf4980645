"""Random classifiers that meet the hypotheses of a connectivity theorem, or only just miss them."""

from fractions import Fraction
from itertools import pairwise

from symmorse import MLP, Fact, Layer, ledger
from symmorse.networks import PiecewiseLinear
from symmorse.statements import apply

RELU, LEAKY, STEEP, IDENTITY, ABSOLUTE = (
    PiecewiseLinear(Fraction(slope)) for slope in (0, "1/5", 4, 1, -1)
)
KINKED = [RELU, RELU, RELU, LEAKY, LEAKY, STEEP, IDENTITY, ABSOLUTE]


def certified_by(network):
    theorems = (
        t
        for t in ledger()
        if t.certifies == Fact.CONNECTED_REGIONS and isinstance(network, t.about)
    )
    return [t.id for t in theorems if apply(t, {"network": network}).applies.is_proved]


def patterned_matrix(random, rows, columns):
    """A diagonal or M-matrix among spare columns, perhaps with a flaw; or a dense matrix."""
    kind = random.choice(["diagonal", "monotone", "monotone", "dense"])
    if kind == "dense":
        return [[random.choice([-3, -2, -1, 1, 2, 3]) for _ in range(columns)] for _ in range(rows)]
    pulls = [0] if kind == "diagonal" else [0, -1, -2, -3]
    spares = random.choice([[0], [0, 1, 3], [-3, 0, 1]])
    W = [
        [random.choice(pulls if j < rows else spares) for j in range(columns)] for _ in range(rows)
    ]
    for i, row in enumerate(W[:columns]):
        row[i] = 0
        row[i] = Fraction(random.randint(1, 4), 2) - sum(row[:rows])
    if random.random() < 0.3:
        random.choice(W)[random.randrange(columns)] = random.randint(-4, 4)
    if random.random() < 0.2:
        W[0] = [-entry for entry in W[0]]
    order = random.sample(range(columns), columns)
    return [[row[j] for j in order] for row in W]


def hidden_part(random, activations=KINKED, depths=(1, 2, 2, 3)):
    widths = sorted(random.choice([1, 2, 2, 2, 3]) for _ in range(random.choice(depths) + 1))
    widths.reverse()
    widths[-1] += random.random() < 0.1
    usual, layers = random.choice(activations), []
    for n, m in pairwise(widths):
        mixed = [random.choice(activations) for _ in range(m)]
        sigma = random.choice([usual] * 4 + [mixed[0], mixed])
        biases = [random.choice([0, 0, -2, -1, 1]) for _ in range(m)]
        layers.append(Layer(patterned_matrix(random, m, n), biases, sigma))
    sides = [(random.choice([-4, -1, 0]), random.choice([Fraction(1, 8), 4])) for _ in range(3)]
    return MLP(layers, random.choice([None, None, None, sides[: widths[0]]]))
