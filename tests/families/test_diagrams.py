from fractions import Fraction as F
from random import Random

import numpy as np
import pytest
import sympy

from symmorse import MLP, Budget, Graph, Input, InputError, Layer, NeuralODE, analyze, example
from symmorse.families import Cause, events
from symmorse.families.grid import Grid, union
from tests.oracles.families import check_cells

X = Input(1)
CUBIC = Graph(X * X * X + X * "a", (-1, 1))
"""x³ + ax has a fold at a = 0, and its two points cross the walls at a = −3."""


def two_softplus(first, second, weight="alpha"):
    return MLP.of([[[1], [1]], [[1, weight]]], [[first, second], [0]], "softplus")


@pytest.mark.parametrize(("first", "second"), [(1, -1), (F(1, 3), 0)])
def test_the_whole_line_has_exact_ends(first, second):
    diagram = analyze(two_softplus(first, second), vary={"alpha": (-10, 2)}).diagram
    end = -sympy.exp(sympy.Rational(first - second))
    assert list(map(diagram.interval, diagram.cells)) == [(-10, end), (end, -1), (-1, 2)]
    assert [cell.indices for cell in diagram.cells] == [(0, 0), (0, 1), (0, 0)]
    assert [gap.cause for gap in diagram.gaps] == [Cause.INFINITY] * 2


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("is_merged", [False, True])
def test_a_monotone_end_keeps_the_exact_ends(sign, is_merged):
    first, row = two_softplus(1, -1).layers
    second = Layer([[1], [2]], [1, -1], "softplus")
    middle = [second.after(row)] if is_merged else [row, second]
    diagram = analyze(MLP([first, *middle, Layer([[sign, sign]])]), vary="alpha=-10:2").diagram
    assert [gap.exact for gap in diagram.gaps] == [-sympy.exp(2), -1]
    assert diagram.at(-3).indices == (0, 1)[::sign]


def test_an_end_that_is_not_monotone_is_kept():
    network = MLP([*two_softplus(1, -1).layers, Layer([[1]], None, "square")], (-3, 3))
    assert analyze(network, vary="alpha=-3:-2").diagram.at(-2.5).indices == (1, 1)


def test_a_bias_and_an_irrational_weight_have_an_exact_end():
    diagram = analyze(two_softplus("b", 0, "-sqrt(2)"), vary={"b": (-1, 1)}).diagram
    assert [cell.indices for cell in diagram.cells] == [(0, 0), (0, 1)]
    assert sympy.expand(diagram.gaps[0].exact - sympy.log(2) / 2) == 0


def test_a_fold_and_a_wall_are_told_apart():
    result = analyze(CUBIC, vary={"a": (-4, 1)})
    assert [cell.indices for cell in result.cells] == [(0, 0), (1, 1), (0, 0)]
    wall, fold = result.diagram.gaps
    assert (wall.cause, wall.exact, fold.cause) == (Cause.WALL, -3, Cause.FOLD)
    assert fold.range[0] < 0 < fold.range[1]
    assert result.diagram.at(0) is result.diagram.at(-3) is None
    assert 0 < result.diagram.open_share < 1e-6


def test_a_pitchfork_is_no_fold():
    (gap,) = analyze(Graph(X**4 + X * X * "a", (-2, 2)), vary={"a": (-1, 1)}).diagram.gaps
    assert gap.cause is Cause.DEGENERATE


def test_the_cusp_has_its_known_area():
    """x⁴/4 + ax²/2 + bx has three critical points where 4a³ + 27b² < 0."""
    network = Graph(X**4 / 4 + X * X * "a/2" + X * "b", (-4, 4))
    diagram = analyze(network, vary={"a": (-3, 1), "b": (-3, 3)}).diagram
    area = 0.0
    for cell in diagram.cells:
        corners = [4 * F(a) ** 3 + 27 * F(b) ** 2 for a in cell.box[0] for b in cell.box[1]]
        assert all(corner and (corner < 0) == (cell.indices == (2, 1)) for corner in corners)
        area += np.diff(cell.box).prod() * (cell.indices == (2, 1))
    assert 4.8 - 24 * diagram.open_share <= area <= 4.8
    assert diagram.open_share < 0.005


def test_a_saddle_is_born_with_a_minimum():
    x = Input(2)
    u, v = x[0] + x[1], x[0] - x[1] * 2
    result = analyze(Graph(u * u * u + u * "a" + v * v, (-2, 2)), vary={"a": ("-0.7", "0.3")})
    assert [cell.indices for cell in result.cells] == [(1, 1, 0), (0, 0, 0)]
    assert result.cells[0].box[0][1] < 0 < result.cells[1].box[0][0]


@pytest.mark.slow
def test_a_deep_network_on_the_whole_line():
    network = MLP.of([[[1], [1]], [[1, "a"], [1, -1]], [[1, -2]]], [[0, 1], [0, 1], [0]])
    diagram = analyze(network, vary={"a": (-1, 0)}).diagram
    assert [gap.cause for gap in diagram.gaps] == [Cause.INFINITY] * 2
    assert check_cells(network, diagram, Random(0))


@pytest.mark.slow
@pytest.mark.parametrize("read_out", [[1, "a"], [1, 0]])
def test_a_neural_ode_takes_a_parameter(read_out):
    """Both are x³ + ax; in the first the parameter multiplies a state after the flow."""
    field = ["h2**3" if "a" in read_out else "h2**3 + a*h2", "0"]
    network = NeuralODE([[0], [1]], field, [read_out], domain=(-1, 1))
    diagram = analyze(network, vary={"a": (-4, 1)}, timeout=None).diagram
    assert [cell.indices for cell in diagram.cells] == [(0, 0), (1, 1), (0, 0)]
    assert diagram.at(0) is diagram.at(-3) is None
    assert diagram.open_share < 1e-3


def test_a_family_of_degenerate_members_is_given_up():
    network = MLP.of([[[1, 1], [1, 1]], [[1, "a"]]], [[1, -1], [0]], domain=(-3, 3))
    diagram = analyze(network, vary={"a": (-2, -1)}).diagram
    assert (diagram.cells, diagram.open_share) == ((), 1)
    assert "typical members" in diagram.verdict.reason


def test_cells_that_are_proved_within_the_limit_are_kept(monkeypatch):
    monkeypatch.setattr(events, "_BATCHES_PER_TASK", 2)
    monkeypatch.setattr(events, "_BATCHES_TO_SHARE", 1)
    first, last = example("himmelblau").layers
    network = example("himmelblau").with_layers([first, Layer([[*last.W.rows[0][:-2], "a", "b"]])])
    ranges = {"a": (-99, 99), "b": (-99, 99)}
    diagram = analyze(network, vary=ranges, timeout=Budget(steps=4500)).diagram
    assert "step limit" in diagram.verdict.reason
    assert 0.01 < diagram.open_share < 1
    assert check_cells(network, diagram, Random(0), 3)


@pytest.mark.slow
def test_workers_give_the_same_cells(monkeypatch):
    alone = analyze(CUBIC, vary={"a": (-4, 1)}).cells
    monkeypatch.setattr(events, "_SECONDS_ALONE", 0)
    assert analyze(CUBIC, vary={"a": (-4, 1)}, timeout=None).cells == alone


def test_symbols_without_a_range_are_any_number():
    result = analyze(MLP.of([[[1, "a"], [0, 2]], [[1, "b"]]]), vary="a=0:1")
    assert [(cell.box, cell.indices) for cell in result.cells] == [(((0, 1),), (0, 0, 0))]
    result = analyze(two_softplus("b", 0), vary="alpha=-3:3")
    assert "a range for 'b'" in result.diagram.verdict.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": "beta=0:1"}, "unknown symbol 'beta'"),
        ({"vary": "alpha=2:1"}, "'alpha'.* reversed"),
        ({"vary": "alpha"}, "NAME=LOW:HIGH"),
        ({"vary": "alpha=0:x"}, "'x' is not a finite number"),
        ({"vary": {"alpha": 3}}, "a lower and an upper end"),
        ({"vary": ["alpha=0:1", "alpha=0:2"]}, "two ranges"),
        ({"vary": "alpha=0:1e200"}, "wider"),
        ({"vary": "alpha=0:1", "assume": "alpha > 1"}, "contradictory"),
        ({"radius": 1}, "layer 2, W row 1, entry 2 is 'alpha'"),
        ({"level": 0}, "layer 2, W row 1, entry 2 is the symbol 'alpha'"),
    ],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(InputError, match=message):
        analyze(two_softplus(1, -1), **options)


def test_a_weight_must_be_defined_on_its_range():
    with pytest.raises(InputError, match="'1/alpha' is undefined at alpha = 0"):
        analyze(two_softplus(1, -1, "1/alpha"), vary="alpha=-1:1")


def test_a_grid_joins_tiles_across_faces_only():
    grid = Grid(np.array([[0.0, 1], [0, 1]]))
    boxes = np.array([[[0, 0.5], [0.5, 1]], [[0.5, 1], [0, 0.5]]])
    pieces = grid.components(grid.complement(grid.runs(boxes)))
    assert [grid.cells(piece).tolist() for piece in pieces] == [[[[0, 0.5]] * 2], [[[0.5, 1]] * 2]]
    assert grid.share(union(pieces)) == 0.5
