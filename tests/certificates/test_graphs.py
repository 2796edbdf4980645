"""Certificates of branched networks, which speak of the layered form."""

import json

import pytest

import symmorse
from symmorse import MLP, NeuralODE
from symmorse.certificates import certificate, export_coq, verify
from symmorse.networks import Graph, layered, to_data
from symmorse.networks.operations import Input
from tests.certificates.truth import assert_true
from tests.commands import run

BOX = (-1, 1)


def residual(activation):
    x = Input(2)
    return x + x.dense([[1, 2], [-2, 1]], ["1/3", 0], activation).dense([[-1, 1], ["1/2", -1]])


def gated():
    x = Input(1)
    return Graph(x.dense([[2]], [1], "tanh") * x.dense([[-1]], [0], "sigmoid"), (-2, 2))


def normalised():
    h = Input(1).dense([[1], [-2], [0]], [0, 0, 1]).layer_norm()
    return Graph(h.dense([[0, 0, 1]]), BOX)


@pytest.mark.parametrize(
    ("network", "kind"),
    [
        (Graph(residual("relu"), BOX), "components"),
        (Graph(residual("tanh").sum(), BOX), "no_other_critical_point"),
        (gated(), "no_other_critical_point"),
        (normalised(), "no_other_critical_point"),
    ],
    ids=["relu", "tanh", "gated", "layer norm"],
)
def test_the_claims_are_about_the_layered_form_and_say_so(network, kind):
    data = certificate(symmorse.analyze(network))
    verification = verify(data)
    kinds = {finding.kind for finding in verification.findings}
    assert verification.complete and kind in kinds
    assert kinds.isdisjoint(["ranks", "architecture", "normal_form"])
    assert data["layered"] and "has not seen the branched network" in verification.assumed[0]
    assert data["network"]["layers"] == to_data(MLP(layered(network).layers))["layers"]
    assert_true(data, verification)


@pytest.mark.parametrize("name", ["gelu", "gelu_tanh", "silu", "mish", "sin", "cos", "square"])
def test_named_activations_are_rechecked_and_coq_declines_them(name, tmp_path):
    network = MLP.of([[[1], [-2]], [[1, "1/4"]]], [[0, 1], [0]], name, domain=(-2, 2))
    data = certificate(symmorse.analyze(network))
    assert data["network"]["layers"][0]["activation"] == name
    assert verify(data).complete and "layered" not in data
    result = export_coq(data, tmp_path / "p.v")
    assert all(entry.theorem.endswith("full_rank") for entry in result.exported)
    assert any("Coq" in (entry.reason or "") for entry in result.not_exported)


def test_a_path_and_its_export_name_the_layered_form(tmp_path):
    x = Input(1)
    folded = Graph((x.apply("relu") * 2 - x).dense([[1], [0]], [0, 1]))
    data = certificate(symmorse.path(folded, [-2], [2]))
    (tmp_path / "c.json").write_text(json.dumps(data))
    assert "layered form" in " ".join(run("verify", tmp_path / "c.json").out.split())
    assert export_coq(data, tmp_path / "p.v").exported
    assert "layered form of a branched network" in (tmp_path / "p.v").read_text("utf-8")


def test_a_field_that_reads_the_time():
    field = MLP.of([[[1, -1]]], activation="tanh")
    data = certificate(symmorse.analyze(NeuralODE([[1]], field, [[1]], time=True, domain=BOX)))
    assert [finding.kind for finding in verify(data).verified] == ["ranks", "architecture"]
    assert verify(data).not_rechecked
