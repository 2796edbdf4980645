"""Malformed files, and small files that ask for endless work."""

import json
from random import Random

import pytest

from symmorse.certificates import verify
from symmorse.certificates.checker.claim import Known
from symmorse.certificates.checker.outcomes import Clock, UndecidedError
from symmorse.certificates.checker.verification import read_certificate, recheck
from tests.certificates.saved import FOLDER, forged, saved
from tests.commands import run

PATH = (FOLDER / "path.json").read_text("utf-8")
RANKS = {"kind": "ranks", "ranks": [1]}


def single(weight=1, claims=(RANKS,), **layer):
    return json.dumps(forged({"layers": [{"W": [[weight]], **layer}]}, *claims))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not JSON"),
        ("[]", "expected an object, got a list"),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps(saved("path")["network"]), "the key 'format' is missing"),
        (PATH.replace('"version": 1', '"version": 2', 1), "reads version 1, got 2"),
        (PATH.replace('"class": 0', '"class": 0, "class": 1'), "'class' occurs 2 times"),
        (PATH.replace('"class": 0', '"class": 2'), "claims: entry 1: class: expected an integer"),
        (PATH.replace('"class": 0', '"class": 0, "sure": true'), "unknown key 'sure'"),
        (single(claims=[]), "claims: expected 1 to"),
        (single(claims=[RANKS, RANKS]), "'ranks' occurs 2 times"),
        (single(claims=[{"kind": "hypotheses", "theorem": "LP-20"}]), "needs several outputs"),
        (single(float("nan")), "W: entry 1: entry 1: expected a number"),
        (single("1e999999999"), "an exponent within"),
        (single("1/0"), "expected a number"),
        (single(True), "expected a number"),
        (single(activation={"expr": "__import__('os')"}), "expected arithmetic in t"),
        (single(activation={"expr": "-" * 200 + "t"}), "nested at most"),
    ],
    ids=lambda value: value[:24],
)
def test_a_malformed_file_exits_2(text, message, tmp_path):
    (tmp_path / "c.json").write_text(text, "utf-8")
    done = run("verify", tmp_path / "c.json")
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_a_false_statement_cannot_be_cited(tmp_path):
    for name in "LP-18", "LP-20":
        data = {**saved("lp-20"), "claims": [{"kind": "hypotheses", "theorem": name}]}
        (tmp_path / "c.json").write_text(json.dumps(data))
        assert "proves nothing" in run("verify", tmp_path / "c.json").err


def test_a_missing_file_or_a_folder_exits_2(tmp_path):
    assert run("verify", tmp_path / "none.json").status == run("verify", tmp_path).status == 2


def wild(rows, columns):
    random = Random(rows)
    return [[f"1e{random.randint(-1000, 1000)}" for _ in range(columns)] for _ in range(rows)]


def sawtooth(depth):
    """It has 2^depth linear pieces on [0, 1], all in class 0."""
    fold = {"b": [0, "-1/2"], "activation": "relu"}
    layers = [{"W": [[1], [1]], **fold}, *[{"W": [[2, -4], [2, -4]], **fold}] * depth]
    return {"layers": [*layers, {"W": [[2, -4], [0, 0]], "b": [5, 0]}]}


@pytest.mark.parametrize(
    ("layers", "claim"),
    [
        ([{"W": wild(40, 80) * 2}], {"kind": "ranks", "ranks": [40]}),
        (
            [
                {"W": [[1]] * 6000, "activation": "tanh"},
                {"W": [[1] * 6000] * 2},
                {"W": [[1, 1]] * 6000, "activation": "tanh"},
            ],
            {"kind": "normal_form"},
        ),
        (
            [{"W": [[1]], "activation": {"expr": "t**64 + 1e1000*t"}}],
            {"kind": "hypotheses", "theorem": "KK-3.16"},
        ),
        (
            [{"W": [[1]], "activation": {"expr": "9**9**9**9*t"}}],
            {"kind": "hypotheses", "theorem": "KK-3.16"},
        ),
        (
            [{"W": [[1]], "activation": {"expr": "t**64 + 1"}}] * 40,
            {"kind": "degenerate_point", "x": [0]},
        ),
    ],
    ids=["elimination", "product", "roots", "tower", "exact value"],
)
def test_work_that_no_clock_could_stop_is_refused(layers, claim):
    (finding,) = verify(forged({"layers": layers}, claim), timeout=None).findings
    assert finding.outcome == "not rechecked" or "no point is found" in finding.reason


class CountingClock(Clock):
    def __init__(self):
        self.left = 2000

    def tick(self):
        self.left -= 1
        if self.left < 0:
            raise UndecidedError("out of ticks")


@pytest.mark.parametrize(
    "claim",
    [
        {"kind": "path", "class": 0, "vertices": [[0], [1]]},
        {"kind": "components", "counts": [1, 0]},
    ],
)
def test_long_work_watches_the_clock(claim):
    assert verify(forged(sawtooth(4), claim)).complete
    (endless,) = read_certificate(forged(sawtooth(60), claim)).claims
    assert recheck(endless, Known(CountingClock())).reason == "out of ticks"
