"""Faults of a certificate as a whole, and settings of the process that must not matter."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from flint import arb, ctx

from symmorse import InputError, certificates
from symmorse.certificates import checker, verify
from symmorse.certificates.checker.formulas import Formula
from tests.certificates.saved import forged, saved
from tests.commands import run

BUMP = {
    "layers": [{"W": [[1], [1]], "b": [1, -1], "activation": "tanh"}, {"W": [[1, -1]]}],
    "domain": [[-5, 5]],
}
PEAK = {"box": [[-1, 1]], "index": 1, "value": [1, 2], "centre": [0], "radii": ["1/100"]}
RANKS = {"kind": "ranks", "ranks": [1]}


def path(*vertices, label=1):
    return {"kind": "path", "class": label, "vertices": [[x] for x in vertices]}


def no_path(*ends):
    return {"kind": "no_path", "ends": [[x] for x in ends]}


def components(*counts):
    return {"kind": "components", "counts": list(counts)}


def morse_class(name):
    return {"kind": "morse_class", "class": name}


def single(formula, weight=1, bias=0, domain=None):
    layer = {"W": [[weight]], "b": [bias], "activation": {"expr": formula}}
    return {"layers": [layer], "domain": domain and [domain]}


@pytest.mark.parametrize(
    "claims",
    [
        [path(0, "1/10"), no_path(0, "1/10")],
        [path(0, "1/2"), no_path("1/4", "1/10")],
        [path(0, "1/4"), path("1/2", "1/4"), path("-1/2", 0), no_path("1/2", "-1/2")],
        [no_path(0, 0)],
        [no_path(0, "1/10"), components(2, 1)],
        [path(0), components(2, 0)],
        [{"kind": "class_points", "points": [{"class": 1, "x": [0]}]}, components(2, 0)],
        [{"kind": "critical_points", "points": [PEAK]}, morse_class("C1")],
    ],
)
def test_contradictory_claims_are_rejected_in_any_order(claims):
    for order in permutations(claims):
        rejected = verify(forged(BUMP, *order, level=1)).rejected
        assert rejected
        assert not {"path", "class_points", "critical_points"} & {f.kind for f in rejected}


@pytest.mark.parametrize(
    "claims",
    [
        [{"kind": "hypotheses", "theorem": "KK-3.16"}, morse_class("C2")],
        [
            {"kind": "hypotheses", "theorem": "KK-3.16"},
            {"kind": "hypotheses", "theorem": "KK-3.16", "fails": "regular_activations"},
        ],
    ],
)
def test_claims_may_contradict_each_other_though_neither_is_decided(claims):
    network = single("t + sin(t)")
    assert all(verify(forged(network, claim)).not_rechecked for claim in claims)
    assert [f.outcome for f in verify(forged(network, *claims)).findings] == ["unsupported"] * 2


def test_true_claims_do_not_contradict_each_other():
    claims = [path(3, 4, label=0), path(-3, -4, label=0), no_path(4, -4), components(2, 1)]
    assert not verify(forged(BUMP, *claims, morse_class("C2"), level=1)).rejected


def test_a_claim_that_is_not_rechecked_exits_4(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(forged(BUMP, components(1, 99), level=1)))
    assert run("verify", tmp_path / "c.json").status == 4
    assert run("export", tmp_path / "c.json", "--coq", tmp_path / "p.v").status == 4


@pytest.mark.parametrize("claim", [RANKS, {"kind": "constant", "constant": True}])
@pytest.mark.parametrize(
    "network",
    [
        single("log(t)", 0, -1, [-1, 1]),
        single("sqrt(-1 - t**2)"),
        single("1/t", 0),
        single("t + 1/0"),
        single("t**(1/2)", domain=[-2, -1]),
    ],
)
def test_nothing_stands_of_a_map_that_is_defined_nowhere(network, claim):
    assert verify(forged(network, claim)).rejected


def test_a_constant_map_is_defined_on_all_of_its_domain():
    def outcome(formula, domain):
        network = single(formula, domain=domain)
        network["layers"].append({"W": [[0]]})
        return verify(forged(network, {"kind": "constant", "constant": True})).findings[0].outcome

    assert outcome("log(t)", [1, 2]) == outcome("t**2/sqrt(2)", None) == "verified"
    assert outcome("log(t)", [-1, 2]) == outcome("1/t", None) == "not rechecked"


def flow(field, **more):
    network = {"kind": "node", "W": [[1]], "W_out": [[1]], "field": field, **more}
    return forged(network, {"kind": "architecture", "architecture": "non-augmented"})


@pytest.mark.parametrize(
    "data",
    [
        flow(42),
        flow(["h1", "h1"]),
        flow(["h2"]),
        flow([None]),
        flow(["h1"], T=-1),
        flow({"layers": [{"W": [[1, 1]]}]}),
        flow({"layers": [{"W": [[1]]}], "time": True}),
        flow({"layers": [{"W": [[1, 1]]}], "time": "yes"}),
    ],
)
def test_a_malformed_field_is_refused(data):
    with pytest.raises(InputError, match=r"network: (field|T): "):
        verify(data)


def test_a_field_may_read_the_time_but_must_have_a_value():
    assert verify(flow({"layers": [{"W": [[1, 1]]}], "time": True})).complete
    assert verify(flow(["t * log(h1)"])).complete
    assert verify(flow(["sqrt(t) * h1 + t**(2/3)"])).complete
    assert verify(flow(["log(-1 - h1**2)"])).rejected


@pytest.fixture
def odd_settings():
    before, interval = (ctx.prec, ctx.cap), sys.getswitchinterval()
    ctx.prec, ctx.cap = 7, 3
    sys.setswitchinterval(1e-5)
    yield
    after = ctx.prec, ctx.cap
    ctx.prec, ctx.cap = before
    sys.setswitchinterval(interval)
    assert after == (7, 3)


@pytest.mark.parametrize("check", [certificates.verify, checker.verify], ids=["package", "alone"])
def test_no_answer_depends_on_flints_settings_or_on_threads(check, odd_settings):
    steps = [["expand"], ["rises", 1]]
    cover = {"kind": "no_other_critical_point", "count": 0, "degree": 3, "steps": steps}
    files = [
        forged(single("t - t**3", domain=[-2, 2]), cover),
        forged(single("t + t**3", domain=[-2, 2]), cover),
        saved("smooth-path"),
    ]
    with ThreadPoolExecutor(4) as pool:
        answers = [result.complete for result in pool.map(check, files * 8)]
    assert answers == [False, True, True] * 8


def test_a_term_that_flint_dropped_is_unknown_and_not_zero(odd_settings):
    assert not Formula("t - t**3").derivatives(arb(0), 3)[3].is_finite()
