"""What the neighbours are written with."""

from typing import NamedTuple

from symmorse import MLP, Budget, Layer, Theorem, conditions, morse, regions, undecided
from symmorse.exact import vector

LEAKY = {"name": "leaky_relu", "alpha": "1/2"}


class Neighbour(NamedTuple):
    of: str
    theorem: Theorem
    witness: dict
    """Known beforehand, and never shown to the search."""


class Neighbours(list):
    def false(self, of, *hypotheses, witness, about=MLP, **values):
        """Decorates the conclusion. `witness` is a network, and `values` the rest of its case."""

        def add(conclusion):
            theorem = Theorem(conclusion.__name__, conclusion.__name__, about=about)
            for hypothesis in hypotheses:
                theorem.assume(hypothesis)
            theorem.conclude(conclusion)
            points = {k: vector(v) if isinstance(v, list) else v for k, v in values.items()}
            self.append(Neighbour(of, theorem, {"network": witness, **points}))

        return add


def widths(*sizes):
    def has_the_widths(network):
        return network.layer_widths == sizes

    return has_the_widths


def only(*names):
    def has_the_activations(network):
        return all(sigma.name in names for sigma in network.activations)

    return has_the_activations


def on_a_box(network):
    return network.domain is not None


def zero_biases(network):
    return all(layer.b.is_zero for layer in network.layers)


def pyramid(network):
    hidden = list(network.layer_widths[:-1])
    return hidden == sorted(hidden, reverse=True)


def of_class(network, *classes):
    return conditions.has_class(morse.critical_points(network, Budget(steps=20_000)), *classes)


def points_satisfy(network, test):
    found = morse.critical_points(network, Budget(steps=20_000))
    return test(found.points) if found.complete else undecided("the list is incomplete")


def counts_satisfy(network, test):
    found = regions.decision_regions(network, Budget(steps=20_000))
    return test(found.counts) if found.complete else undecided("the count is incomplete")


def connected(network):
    return counts_satisfy(network, lambda counts: max(counts) <= 1)


def on_a_line(inner, biases, outer, activation, domain=None):
    return MLP([Layer([[w] for w in inner], biases, activation), Layer([outer])], domain)


def against(network, level):
    """Two classes: where the output is above the level, and where it is below."""
    return network.then([[1], [0]], [0, level])
