"""The half that was written after the strategies were finished."""

from fractions import Fraction

from symmorse import (
    MLP,
    Budget,
    Graph,
    Input,
    NeuralODE,
    architecture,
    morse,
    regions,
    topology,
    undecided,
)
from symmorse.statements.conditions import (
    full_rank,
    non_augmented,
    regular_activations,
    scalar_output,
    whole_space,
)
from tests.benchmarks.neighbours.wording import (
    LEAKY,
    Neighbours,
    against,
    connected,
    counts_satisfy,
    of_class,
    on_a_box,
    on_a_line,
    only,
    points_satisfy,
    pyramid,
    widths,
    zero_biases,
)

NEIGHBOURS = Neighbours()
false = NEIGHBOURS.false

AXES = [[1, 0], [-1, 0], [0, 1], [0, -1]]
PARABOLA = NeuralODE([[1], [0]], ["0", "h1**2"], [[0, 1]])


def inputs(count):
    def has_the_inputs(network):
        return network.inputs == count

    return has_the_inputs


def depth(count):
    def has_the_depth(network):
        return len(network.layers) == count + 1

    return has_the_depth


def small_weights(network):
    return all(abs(w) <= 1 for W in network.weights for w in W.entries)


def holes_at_most(network, most):
    found = topology.betti_numbers(network, Budget(steps=20_000))
    return all(betti[1] <= most for betti in found.betti) if found.complete else undecided("open")


def residual(blocks, readout, activation="tanh", bias=None):
    h = Input(len(blocks[0][0][0]))
    for W, b, V in blocks:
        h = h + h.dense(W, b, activation).dense(V)
    return Graph(h.dense(readout, bias))


@false(
    "KK-3.16",
    non_augmented,
    full_rank,
    only("gelu"),
    witness=MLP.of([[[1]], [[1]]], None, "gelu", (-2, 2)),
)
def gelu_pyramids_are_c1(network):
    return of_class(network, "C1")


@false(
    "KK-3.16",
    full_rank,
    only("tanh"),
    small_weights,
    depth(2),
    witness=MLP.of([[[1], [1]], [[1, 0], [0, "1/2"]], [["1/2", -1]]]),
    x=[0],
)
def small_weights_exclude_critical_points(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-3.16",
    full_rank,
    only("sigmoid"),
    lambda network: network.layer_widths[1] <= network.inputs,
    lambda network: network.inputs >= 2,
    witness=MLP.of([[[1, 1]], [[1], [2]], [[2, -1]]], [[0], ["-1/2", -1], [0]], "sigmoid"),
    x=[0, 0],
)
def a_narrow_first_layer_is_enough(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-3.18", only("elu"), full_rank, witness=on_a_line([1, -1], [-1, -1], [1, 1], "elu"), x=[0]
)
def elu_has_no_critical_point(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-3.18",
    inputs(3),
    only("softplus"),
    witness=MLP.of(
        [[[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, -1, -1]], [[1, 1, 1, 1]]], None, "softplus"
    ),
    x=[0, 0, 0],
)
def in_space_critical_points_are_degenerate(network, x):
    return ~morse.is_critical(network, x) | morse.is_degenerate(network, x)


@false(
    "KK-3.22",
    inputs(2),
    full_rank,
    only("softplus"),
    lambda network: architecture(network) == "augmented",
    witness=MLP.of(
        [[[1, 0], [2, 0], [3, 0], [0, 1], [0, -1]], [[3, -3, 1, 1, 1]]], None, "softplus"
    ),
    x=[0, 0],
)
def softplus_in_the_plane_is_morse(network, x):
    return ~(morse.is_critical(network, x) & morse.is_degenerate(network, x))


@false(
    "KK-3.24",
    widths(1, 2, 1),
    only("sigmoid"),
    witness=on_a_line([1, 4], [0, 0], [2, -1], "sigmoid"),
)
def two_sigmoids_have_one_point(network):
    return points_satisfy(network, lambda points: len(points) <= 1)


@false(
    "KK-3.24",
    widths(1, 2, 2, 1),
    only("tanh"),
    witness=MLP.of([[[1], [4]], [[4, -2], [8, -4]], [[3, -2]]]),
)
def two_by_two_has_three_points(network):
    return points_satisfy(network, lambda points: len(points) <= 3)


@false(
    "KK-3.24",
    inputs(1),
    depth(1),
    only("softplus"),
    witness=on_a_line([1, 4], [0, 0], [-6, "5/4"], "softplus"),
)
def softplus_has_fewer_points_than_neurons(network):
    return points_satisfy(network, lambda points: len(points) < network.layer_widths[1])


@false(
    "KK-3.19",
    inputs(2),
    on_a_box,
    regular_activations,
    witness=MLP.of(
        [[[1, 0], [4, 0], [16, 0], [0, 1], [0, -1]], [[2, -2, 1, 1, 1]]],
        [[0, 0, 0, -1, -1], [0]],
        "tanh",
        (-2, 2),
    ),
)
def a_box_has_one_minimum(network):
    return points_satisfy(network, lambda points: sum(p.index == 0 for p in points) <= 1)


@false(
    "KK-2.8",
    inputs(2),
    whole_space,
    only("softplus"),
    full_rank,
    witness=MLP.of([AXES, [[-1, -1, -1, -1]]], None, "softplus"),
)
def there_is_no_maximum_in_the_plane(network):
    return points_satisfy(network, lambda points: all(p.index != 2 for p in points))


@false(
    "KK-3.25d",
    lambda network: architecture(network) == "bottleneck",
    inputs(1),
    full_rank,
    regular_activations,
    witness=MLP(
        [
            *on_a_line([1, -1], [0, 0], [1, 1], "softplus").layers,
            *on_a_line([1, 2], [-2, -4], [2, -1], "softplus").layers,
        ]
    ),
)
def a_bottleneck_has_two_points(network):
    return points_satisfy(network, lambda points: len(points) <= 2)


@false(
    "KK-3.13",
    inputs(2),
    lambda network: network.layers[0].W.rank() == 2,
    only("tanh"),
    witness=MLP.of([[[1, 0], [0, 1]], [[1, 0]]]),
    x=[1, 1],
)
def full_column_rank_gives_a_regular_hessian(network, x):
    return ~morse.is_degenerate(network, x)


@false(
    "KK-3.10",
    scalar_output,
    zero_biases,
    only("softplus"),
    full_rank,
    depth(1),
    witness=on_a_line([1, 1], [0, 0], [1, -1], "softplus"),
)
def unbiased_softplus_is_not_constant(network):
    return ~morse.is_constant(network)


@false(
    "KK-C.1",
    full_rank,
    lambda network: network.outputs >= 2 and min(network.layer_widths) >= 2,
    witness=MLP.of([[[1, 0], [0, 1], [0, 0]], [[1, 0, 0], [0, 0, 1]]]),
)
def wide_products_have_rank_two(network):
    product = network.layers[0].W
    for layer in network.layers[1:]:
        product = layer.W @ product
    return product.rank() >= 2


@false(
    "LP-30",
    depth(1),
    pyramid,
    only("relu"),
    whole_space,
    witness=against(MLP.of([[[1, 0], [-1, 0]], [[1, 1]]], None, "relu"), 1),
)
def a_narrow_layer_of_any_rank(network):
    return connected(network)


@false(
    "LP-30",
    widths(3, 4, 2),
    only("relu"),
    full_rank,
    whole_space,
    witness=MLP.of(
        [[[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, 0, 1]], [[1, 1, 1, 0], [0, 0, 1, 0]]],
        [[0, 0, 0, 0], [0, 1]],
        "relu",
    ),
)
def one_extra_neuron_in_space(network):
    return connected(network)


@false(
    "LP-30",
    widths(1, 2, 2, 2),
    only("relu"),
    witness=against(
        MLP.of([[[1], [-1]], [[1, 1], [-1, -1]], [[1, 1]]], [[0, 0], [-2, 2], [0]], "relu"), 1
    ),
)
def two_folds_give_two_components(network):
    return counts_satisfy(network, lambda counts: max(counts) <= 2)


@false(
    "LP-21",
    widths(2, 2, 3),
    only("relu"),
    on_a_box,
    full_rank,
    witness=MLP.of(
        [[[1, 1], [-1, 1]], [[2, 1], [1, 0], [1, 0]]], [[0, 0], [0, 1, -1]], "relu", "-4:4,-0.1:0.1"
    ),
)
def three_classes_on_a_box(network):
    return connected(network)


@false(
    "LP-24i",
    only("softplus"),
    inputs(1),
    whole_space,
    lambda network: min(network.layers[-1].W.entries) >= 0,
    witness=against(on_a_line([1, -1], [0, 0], [1, 1], "softplus"), 2),
)
def a_nonnegative_readout_connects(network):
    return connected(network)


@false(
    "LP-29",
    only("relu"),
    whole_space,
    lambda network: all(min(k.W.entries) >= 0 for k in network.layers),
    witness=MLP.of([[[1], [1]], [[1, 0], [0, 2]]], [[0, -1], [0, "1/2"]], "relu"),
)
def nonnegative_relu_is_connected(network):
    return connected(network)


@false(
    "LP-28",
    only("relu"),
    inputs(2),
    zero_biases,
    depth(1),
    witness=MLP.of(
        [[[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 1, 0, 0], [0, 0, 1, 1]]], None, "relu"
    ),
)
def cones_have_three_pieces(network):
    return counts_satisfy(network, lambda counts: sum(counts) <= 3)


@false(
    "LP-A",
    inputs(2),
    only("leaky_relu"),
    depth(1),
    witness=against(MLP.of([AXES, [[1, 1, 1, 1]]], None, LEAKY), 1),
)
def leaky_classes_have_no_holes(network):
    return holes_at_most(network, 0)


@false(
    "LP-A",
    inputs(3),
    only("relu"),
    whole_space,
    witness=against(MLP.of([[[*row, 0] for row in AXES], [[1, 1, 1, 1]]], None, "relu"), 1),
)
def in_space_there_are_no_loops(network):
    return holes_at_most(network, 0)


@false(
    "LP-21",
    lambda network: network.outputs == 2,
    full_rank,
    only("sigmoid"),
    witness=MLP.of([[[1]], [[1], [3]]], [[0], [1, 0]], "sigmoid"),
    x=[0],
)
def sigmoids_never_tie(network, x):
    values = network.exact_value(x)
    return regions.label_at(network, x) is not None if values is None else values[0] != values[1]


@false(
    "LP-26",
    only("relu"),
    scalar_output,
    small_weights,
    witness=on_a_line([1, 1, 1], [0, 0, 0], [1, 1, 1], "relu"),
    x=[0],
    y=[1],
)
def small_weights_are_2_lipschitz(network, x, y):
    (a,), (b,) = network.exact_value(x), network.exact_value(y)
    return abs(a - b) <= 2 * sum(abs(s - t) for s, t in zip(x, y, strict=True))


@false(
    "KK-4.11",
    lambda network: network.states <= network.inputs,
    lambda network: not any(W.is_zero for W in network.weights),
    about=NeuralODE,
    witness=PARABOLA.replace(W=[[1, 1], [0, 0]]),
    x=[0, 0],
)
def narrow_flows_of_any_rank(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-4.14",
    inputs(2),
    full_rank,
    about=NeuralODE,
    witness=NeuralODE([[1, 0], [0, 1], [0, 0]], ["0", "0", "h1*h2"], [[0, 0, 1]]),
)
def flows_have_no_saddles(network):
    return points_satisfy(network, lambda points: all(p.index != 1 for p in points))


@false(
    "KK-4.13",
    lambda network: isinstance(network.field, MLP),
    on_a_box,
    full_rank,
    lambda network: network.widths == (1, 2, 1),
    about=NeuralODE,
    witness=NeuralODE(
        [[1], [0]],
        MLP.of([[[1, 0], [-1, 0]], [[0, 0], [1, 1]]], None, "softplus"),
        [[0, 1]],
        domain=(-1, 1),
    ),
)
def a_learnt_field_has_no_extremum(network):
    return points_satisfy(network, lambda points: not points)


@false(
    "KK-4.17",
    lambda network: network.lift.W.rank() < network.inputs,
    about=NeuralODE,
    witness=PARABOLA.replace(W=[[1, 1], [0, 0]]),
)
def a_deficient_flow_is_c1_or_constant(network):
    return of_class(network, "C1") | morse.is_constant(network)


@false(
    "KK-4.11",
    only("sigmoid"),
    scalar_output,
    full_rank,
    lambda network: len(network.weights) >= 5,
    about=Graph,
    witness=residual([([[1]], None, [[-4]]), ([[1]], [2], [[1]])], [[1]], "sigmoid"),
    x=[0],
)
def deep_residual_networks_are_c1(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-3.24",
    only("softplus"),
    inputs(1),
    scalar_output,
    about=Graph,
    witness=residual([([[1], [1]], [2, -2], [[-3, 3]])], [[1]], "softplus"),
)
def residual_softplus_has_one_point(network):
    return points_satisfy(network, lambda points: len(points) <= 1)


@false(
    "LP-21",
    only("relu"),
    small_weights,
    whole_space,
    about=Graph,
    witness=residual([([[1], [1]], None, [[-1, -1]])], [[1], [0]], "relu", [Fraction(1), 0]),
)
def small_residual_blocks_are_connected(network):
    return connected(network)
