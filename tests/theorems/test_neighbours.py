"""The benchmark's false neighbours are false, and a sample of them falls to the search."""

import pytest

from symmorse import search
from symmorse.statements import refutation
from tests.benchmarks.neighbours import first, second

NEIGHBOURS = [*first.NEIGHBOURS, *second.NEIGHBOURS]


def each(neighbours):
    return pytest.mark.parametrize("neighbour", neighbours, ids=lambda n: n.theorem.id)


@pytest.mark.slow
@each(NEIGHBOURS)
def test_the_known_witness_refutes_it(neighbour):
    assert refutation(neighbour.theorem, neighbour.witness).is_proved


@pytest.mark.slow
@each(first.NEIGHBOURS[::4])
def test_the_default_search_refutes_it(neighbour):
    assert search(neighbour.theorem).counterexample is not None
