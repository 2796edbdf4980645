from random import Random

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from symmorse import MLP, activation, architecture, morse, normal_form, strategies
from symmorse.enclosure import jacobian_at
from symmorse.networks import layered
from symmorse.statements.strategies import coincidences
from symmorse.statements.strategies.breeding import bred
from symmorse.statements.strategies.choices import Choices
from symmorse.statements.strategies.designs import Design, Form
from tests.oracles.polyhedra import count_regions

KINDS = ["non-augmented", "augmented", "bottleneck"]


@given(st.data(), st.integers(1, 4), st.integers(1, 4))
def test_matrices_have_the_rank_asked_for(data, rows, columns):
    rank = data.draw(st.integers(0, min(rows, columns)))
    assert data.draw(strategies.matrices(rows, columns, rank)).to_sympy().rank() == rank


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data(), full_rank=st.booleans(), outputs=st.integers(1, 2))
def test_networks_have_the_kind_and_ranks_asked_for(kind, data, full_rank, outputs):
    network = data.draw(strategies.mlps(kind=kind, full_rank=full_rank, outputs=outputs))
    assert (architecture(network), network.outputs) == (kind, outputs)
    assert all(W.has_full_rank() for W in network.weights) == full_rank


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_the_built_point_is_critical(kind, data):
    network, point = data.draw(strategies.mlps_with_critical_point(kind=kind))
    x = sympy.symbols(f"x:{network.inputs}")
    gradient = (
        network.formula(x).jacobian(x).xreplace(dict(zip(x, map(sympy.S, point), strict=True)))
    )
    assert gradient.is_zero_matrix
    assert all(W.has_full_rank() for W in network.weights) == (kind != "non-augmented")


@given(data=st.data(), outputs=st.integers(1, 3))
def test_the_normal_form_is_the_same_map(data, outputs):
    network = data.draw(strategies.mlps(activations=["leaky_relu"], outputs=outputs))
    form, x = normal_form(network), data.draw(strategies.points(network))
    if form is None:
        assert network.exact_value(x) == network.exact_value([0] * network.inputs)
        return
    assert form.network.widths == form.widths
    assert all(W.has_full_rank() for W in form.network.weights)
    value = form.readout.affine(form.network.exact_value(form.coordinates @ x))
    assert value == network.exact_value(x)


@given(data=st.data(), zero_biases=st.booleans())
def test_a_list_of_widths_means_what_it_does_for_symbolic_networks(data, zero_biases):
    drawn = strategies.mlps([2, 3, 3, 1], activations=["tanh"], zero_biases=zero_biases)
    network, symbolic = data.draw(drawn), MLP.symbolic([2, 3, 3, 1])
    assert network.widths == symbolic.widths
    assert [k.activations for k in network.layers] == [k.activations for k in symbolic.layers]
    assert not zero_biases or all(layer.b.is_zero for layer in network.layers)


@pytest.mark.parametrize("kind", ["non-augmented", "augmented", "degenerate"])
@given(data=st.data())
def test_neural_odes_have_the_kind_asked_for_and_a_field(kind, data):
    network = data.draw(strategies.neural_odes(kind))
    h = sympy.symbols(network.state_names)
    assert architecture(network) == kind
    assert isinstance(network.field, MLP) or any(network.field_formula(sympy.Symbol("t"), h))


def built(construction, design, count=12):
    choices = Choices(Random(0).randint)
    return [construction(design.plain(choices), choices) for _ in range(count)]


@pytest.mark.parametrize("name", ["tanh", "sigmoid", "softplus", "gelu"])
@pytest.mark.parametrize(
    ("construction", "hidden", "form"),
    [
        (coincidences.critical, (3,), Form.DENSE),
        (coincidences.critical, (3, 2), Form.DENSE),
        (coincidences.critical, (1, 2), Form.DENSE),
        (coincidences.critical, (2,), Form.RESIDUAL),
        (coincidences.mirrored, (4, 2), Form.DENSE),
    ],
)
def test_constructions_reach_critical_points(construction, hidden, form, name):
    specimens = built(construction, Design(2, hidden, 1, (activation(name),), form=form))
    slopes = [jacobian_at(layered(s.network), s.points[0]).entries() for s in specimens]
    assert sum(all(abs(entry) < 1e-30 for entry in row) for row in slopes) >= 6


def test_degenerate_points_and_ties_are_reached():
    for specimen in built(coincidences.degenerate, Design(2, (5,), 1, (activation("softplus"),))):
        assert morse.is_critical(specimen.network, specimen.points[0]).is_proved
        assert morse.is_degenerate(specimen.network, specimen.points[0]).is_proved
    for specimen in built(coincidences.tied, Design(2, (3, 2), 3, (activation("relu"),))):
        assert len(set(specimen.network.exact_value(specimen.points[0]))) == 1


def test_breeding_reaches_counts_that_plain_draws_do_not():
    design, choices = Design(1, (4,), 2, (activation("relu"),)), Choices(Random(0).randint)

    def pieces(make):
        return sum(sum(count_regions(make(design, choices).network)[1]) for _ in range(5))

    assert pieces(bred) >= 20 > 1.5 * pieces(Design.plain)
