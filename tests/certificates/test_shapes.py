"""Betti numbers and extrema in certificates, and results that are only named."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symmorse import MLP, Layer, analyze
from symmorse.analysis.shape import shape
from symmorse.certificates import certificate, verify
from tests.certificates.saved import forged
from tests.regions.degenerate import degenerate_network

BUMP = MLP.of([[[1], [1]], [[1, -1]]], [[1, -1], [0]], "tanh")


def norm(n, of=None, domain=None):
    """The sum of |xᵢ| over the first `of` of n inputs."""
    unit = np.eye(n, dtype=int)[:of]
    rows = np.vstack([unit, -unit])
    return MLP([Layer(rows, None, "relu"), Layer([[1] * len(rows)])], domain)


def outcome(network, claim, **header):
    return verify(forged(network, claim, **header)).findings[0].outcome


@pytest.mark.parametrize(
    ("network", "level", "classes"),
    [
        (norm(2), 1, [[1, 0], [1, 1]]),
        (norm(2), 0, [[0, 0], [1, 1]]),
        (norm(2, domain=(-1, 1)), 1, [[1, 0], [4, 0]]),
        (norm(3), 1, [[1, 0, 0], [1, 0, 1]]),
        (norm(3, 2), 1, [[1, 0, 0], [1, 1, 0]]),
        (norm(3, domain=(-1, 1)), "3/2", [[1, 0, 0], [1, 5, 0]]),
        (norm(4), 0, [[0, 0, 0, 0], [1, 0, 0, 1]]),
    ],
    ids=["disc", "point", "corners", "ball", "cylinder", "edges of a cube", "point in R^4"],
)
def test_known_betti_numbers_and_no_others(network, level, classes):
    claim = {"kind": "betti_numbers", "classes": classes}
    assert outcome(network, claim, level=level) == "verified"
    lie = [classes[0], [*classes[1][:-1], classes[1][-1] + 1]]
    assert outcome(network, {**claim, "classes": lie}, level=level) == "false"


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([{"bounded": True, "betti": [1, 0]}, {"class": 1, "x": [2, 0], "bounded": False}], True),
        ([{"bounded": False}], False),
        ([{"betti": [1, 1]}], False),
        ([{}, {"x": ["1/2", 0]}], False),
    ],
)
def test_the_shape_of_each_component(pieces, expected):
    listed = [{"class": 0, "x": [0, 0], **piece} for piece in pieces]
    claim = {"kind": "betti_numbers", "classes": [[1, 0], [1, 1]], "components": listed}
    assert outcome(norm(2), claim, level=1) == ("verified" if expected else "false")


@pytest.mark.parametrize(
    ("which", "x", "value", "expected"),
    [
        ("minimum", [0, 0], [0, 0], "verified"),
        ("maximum", [2, 2], [4, 4], "verified"),
        ("maximum", [-1, 2], [3, 3], "false"),
        ("maximum", [3, 1], [4, 4], "false"),
        ("minimum", [1, 0], [1, 1], "false"),
        ("minimum", [1, 0], [0, 0], "false"),
    ],
)
def test_extrema(which, x, value, expected):
    claim = {"kind": "extremum", "which": which, "x": x, "value": value}
    assert outcome(norm(2, domain=(-1, 2)), claim) == expected


@given(st.integers(0))
def test_the_engine_and_the_checker_agree(seed):
    network = degenerate_network(Random(seed))
    verification = verify(certificate(shape(network, output=0, level=0)))
    assert verification.verified[0].kind == "betti_numbers"
    assert not verification.rejected
    assert {finding.kind for finding in verification.not_rechecked} <= {"unchecked"}


def test_the_shape_of_a_smooth_network_is_named_and_not_counted():
    verification = verify(certificate(shape(BUMP, domain=(-4, 5), level=1, samples=[[0], [4]])))
    assert len(verification.not_rechecked) == len(verification.findings)
    said = " ".join(finding.statement for finding in verification.findings)
    assert all(word in said for word in ("Betti", "minimum", "maximum", "barcode", "samples"))


def test_a_window_is_named():
    result = replace(analyze(BUMP), window=analyze(BUMP, domain=(-3, 3)))
    said = [finding.statement for finding in verify(certificate(result)).not_rechecked]
    assert any("on (-3, 3), the class is C2" in statement for statement in said)
