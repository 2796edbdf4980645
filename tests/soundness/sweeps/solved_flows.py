"""Answers from the closed form of a family of flows, against ordinary analyses of its members."""

import sympy

from symmorse import Budget, NeuralODE, critical_points, families
from symmorse.families.solved_flows import class_by_closed_form
from tests.soundness.harness import sweep

STEPS = 100_000
ENTRIES = [-1, 0, 1, 1, "a", "b", "-a"]
SLOPES = ["exp(h1)", "h1", "h1**2", "h1**3", "a*h1**2", "b*exp(h1)", "t*h1", "h2", "sin(h1)"]
SYMBOLS = sympy.symbols("a b", real=True)


def random_family(random):
    W, readout = [[random.choice(ENTRIES)] for _ in range(2)], [random.choices(ENTRIES, k=2)]
    field = [random.choice(["0", "0", "1", "h1"]), random.choice(SLOPES)]
    return NeuralODE(W, field, readout, domain=random.choice([None, (-1, 2)]))


def members(random, family):
    for _ in range(4):
        values = {symbol: random.randint(-1, 1) * random.randint(1, 2) for symbol in SYMBOLS}
        found = critical_points(family.substitute(values), timeout=Budget(steps=STEPS))
        if found.morse_class:
            yield values, found.morse_class


@sweep(100)
def exceptional_sets(random):
    family = random_family(random)
    if (condition := families.exceptional_set(family, Budget(steps=STEPS))) is None:
        return False
    for values, kind in members(random, family):
        assert bool(condition.subs(values)) == (kind == "C3")
    return True


@sweep(100)
def common_classes(random):
    family = random_family(random)
    relations = [sympy.Gt, sympy.Ge, sympy.Le, sympy.Eq, sympy.Ne]
    assumptions = [random.choice(relations)(symbol, 0) for symbol in SYMBOLS]
    if (common := class_by_closed_form(family, assumptions, Budget(steps=STEPS))) is None:
        return False
    for values, kind in members(random, family):
        assert kind == common or not sympy.And(*assumptions).subs(values)
    return True
