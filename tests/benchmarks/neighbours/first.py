"""The half that was written before the strategies, and used while they were made."""

from symmorse import MLP, Graph, Input, Layer, NeuralODE, architecture, morse, regions
from symmorse.statements.conditions import (
    full_rank,
    non_augmented,
    regular_activations,
    scalar_output,
    twice_differentiable,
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

HILL = on_a_line([1, 2], [0, 0], [2, -1], "softplus")
BOWL = MLP.of([[[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 1, 1, 1]]], None, "softplus")
CUBE = MLP.of([[[1]], [[1]]], activation={"expr": "t**3"})
PARABOLA = NeuralODE([[1], [0]], ["0", "h1**2"], [[0, 1]])


def augmented(network):
    return architecture(network) == "augmented"


def bottleneck(network):
    return architecture(network) == "bottleneck"


@false("KK-3.16", non_augmented, full_rank, twice_differentiable, witness=CUBE, x=[0])
def smooth_is_enough(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-3.16",
    non_augmented,
    regular_activations,
    lambda network: not any(W.is_zero for W in network.weights),
    witness=MLP.of([[[1, 0], [2, 0]], [[2, -1]]]),
    x=[0, 0],
)
def nonzero_matrices_are_enough(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-3.16",
    full_rank,
    regular_activations,
    lambda network: network.inputs >= 3 and max(network.layer_widths) <= network.inputs + 1,
    witness=MLP.of([[[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]], [[1, 1, 1, -1]]]),
    x=[0, 0, 0],
)
def one_extra_neuron_is_harmless(network, x):
    return ~morse.is_critical(network, x)


@false(
    "KK-3.16",
    only("softplus"),
    full_rank,
    lambda network: min(network.layers[-1].W.entries) > 0,
    witness=BOWL,
)
def a_positive_readout_gives_c1(network):
    return of_class(network, "C1")


@false(
    "KK-3.22",
    augmented,
    full_rank,
    only("softplus"),
    witness=on_a_line([1, 2, 3], [0, 0, 0], [3, -3, 1], "softplus"),
    x=[0],
)
def softplus_is_always_morse(network, x):
    return ~(morse.is_critical(network, x) & morse.is_degenerate(network, x))


@false(
    "KK-3.22",
    augmented,
    full_rank,
    only("sigmoid"),
    witness=MLP.of([[[1], [2]], [[2, -1]]], None, "sigmoid"),
)
def sigmoid_is_always_morse(network):
    return of_class(network, "C1", "C2")


@false(
    "KK-3.24",
    widths(1, 2, 1),
    only("softplus"),
    witness=on_a_line([1, 4], [0, 0], [-6, "5/4"], "softplus"),
)
def two_softplus_neurons_have_one_point(network):
    return points_satisfy(network, lambda points: len(points) <= 1)


@false(
    "KK-3.24",
    widths(1, 4, 1),
    only("tanh"),
    witness=on_a_line(["1/8", "1/2", 2, 8], [0] * 4, [-1, 1, -1, 1], "tanh"),
)
def four_neurons_have_four_points(network):
    return points_satisfy(network, lambda points: len(points) <= 4)


@false(
    "KK-3.18",
    lambda network: network.inputs == 2,
    on_a_box,
    regular_activations,
    witness=MLP.of([[[1, 0], [2, 0], [0, 1], [0, 2]], [[3, -2, 3, -2]]], None, "tanh", (-2, 2)),
)
def two_points_in_the_plane(network):
    return points_satisfy(network, lambda points: len(points) <= 2)


@false(
    "KK-3.18",
    regular_activations,
    witness=BOWL.with_layers([BOWL.layers[0], Layer([[1, 1, -1, -1]])]),
)
def there_are_no_saddles(network):
    return points_satisfy(network, lambda ps: all(p.index in (0, network.inputs, None) for p in ps))


@false(
    "KK-3.14",
    zero_biases,
    only("tanh"),
    full_rank,
    witness=on_a_line([1, 2], [0, 0], [3, -2], "tanh"),
)
def odd_networks_are_not_c2(network):
    return of_class(network, "C1", "C3")


@false(
    "KK-3.25b",
    bottleneck,
    full_rank,
    regular_activations,
    lambda network: network.inputs >= 2,
    witness=MLP([*BOWL.layers, *on_a_line([1, 1], [0, 1], [1, 1], "softplus").layers]),
)
def a_bottleneck_excludes_c2(network):
    return of_class(network, "C1", "C3")


@false(
    "KK-3.10",
    scalar_output,
    full_rank,
    regular_activations,
    witness=on_a_line([1, 1], [0, 0], [1, -1], "tanh"),
)
def full_rank_is_not_constant(network):
    return ~morse.is_constant(network)


@false(
    "KK-3.13",
    lambda network: network.layers[0].W.rank() < network.inputs,
    full_rank,
    regular_activations,
    witness=MLP([Layer([[1, 1]]), *HILL.layers]),
)
def redundant_inputs_give_c1(network):
    return of_class(network, "C1")


@false("KK-C.1", full_rank, witness=MLP.of([[[1], [1]], [[1, -1]]]))
def any_product_has_full_rank(network):
    product = network.layers[0].W
    for layer in network.layers[1:]:
        product = layer.W @ product
    return product.rank() == min(network.layer_widths)


@false(
    "KK-3.19",
    widths(1, 3, 1),
    only("sigmoid"),
    on_a_box,
    witness=on_a_line([1, 4, 16], [0, 0, 0], [2, -2, 1], "sigmoid", (-4, 4)),
)
def one_minimum_on_an_interval(network):
    return points_satisfy(network, lambda points: sum(p.index == 0 for p in points) <= 1)


@false(
    "LP-21",
    pyramid,
    full_rank,
    only("leaky_relu"),
    lambda network: all(sigma.is_injective().is_proved for sigma in network.activations),
    witness=MLP.of([[[1, 1], [-1, 1]], [[2, 1], [1, 0]]], [[0, 0], [0, 1]], LEAKY, "-4:4,-0.1:0.1"),
)
def pyramids_on_any_domain(network):
    return connected(network)


@false(
    "LP-30",
    pyramid,
    full_rank,
    only("relu"),
    whole_space,
    witness=MLP.of(
        [[[1, 0], [0, 1]], [[1, -2], [-2, 1]], [[2, 1], [1, 0]]], [[0, 0], [0, 0], [0, 1]], "relu"
    ),
)
def relu_pyramids_of_any_depth(network):
    return connected(network)


@false(
    "LP-21",
    only("leaky_relu"),
    whole_space,
    full_rank,
    lambda network: network.inputs == 2 and max(network.layer_widths[:-1]) <= 3,
    lambda network: all(sigma.is_injective().is_proved for sigma in network.activations),
    witness=MLP.of([[[1, 0], [-1, 0], [0, 1]], [[1, 1, 1], [0, 0, 1]]], [[0, 0, 0], [0, 1]], LEAKY),
)
def one_extra_leaky_neuron(network):
    return connected(network)


@false(
    "LP-30",
    widths(1, 4, 2),
    only("relu"),
    witness=against(on_a_line([-1, 1, 1, 1], [0, -1, -2, -3], [1, 1, -2, 2], "relu"), "1/2"),
)
def four_kinks_give_two_components(network):
    return counts_satisfy(network, lambda counts: max(counts) <= 2)


@false(
    "LP-30",
    widths(2, 4, 2),
    only("relu"),
    whole_space,
    witness=against(
        MLP(
            [
                Layer([[-1, 0], [1, 0], [1, 0], [1, 0]], [0, -1, -2, -3], "relu"),
                Layer([[1, 1, -2, 2]]),
            ]
        ),
        "1/2",
    ),
)
def four_lines_give_four_pieces(network):
    return counts_satisfy(network, lambda counts: sum(counts) <= 4)


@false(
    "LP-24ii",
    only("tanh"),
    lambda network: network.inputs == 1,
    lambda network: all(min(layer.W.entries) >= 0 for layer in network.layers),
    on_a_box,
    witness=MLP.of([[[1], [4]], [[2, 0], [0, 1]]], None, "tanh", (-2, 2)),
)
def nonnegative_tanh_is_connected(network):
    return connected(network)


@false(
    "LP-28",
    only("relu"),
    zero_biases,
    whole_space,
    full_rank,
    witness=MLP.of([[[1], [-1]], [[1, 1], [0, -1]]], None, "relu"),
)
def cones_are_connected(network):
    return connected(network)


@false(
    "LP-30",
    lambda network: network.outputs >= 3,
    full_rank,
    only("leaky_relu"),
    witness=MLP.of([[[1]], [[1], [2], [-1]]], None, LEAKY),
    x=[0],
)
def full_rank_excludes_ties(network, x):
    return len(set(network.exact_value(x))) > 1


@false(
    "LP-21",
    full_rank,
    only("leaky_relu"),
    pyramid,
    whole_space,
    witness=MLP.of([[[1]], [[1], [1]]], [[0], [0, 1]], LEAKY),
)
def every_class_occurs(network):
    return counts_satisfy(network, lambda counts: min(counts) >= 1)


@false(
    "LP-30",
    widths(2, 3, 2),
    only("relu"),
    witness=against(MLP.of([[[1, 0], [0, 1], [1, 1]], [[1, 1, 1]]], [[0, 0, 1], [0]], "relu"), 1),
)
def three_lines_cut_six_regions(network):
    return regions.count_linear_regions(network) <= 6


@false(
    "KK-4.11",
    full_rank,
    lambda network: network.inputs == 2 and network.states == 3,
    about=NeuralODE,
    witness=NeuralODE([[1, 0], [0, 1], [0, 0]], ["0", "0", "h1**2 + h2**2"], [[0, 0, 1]]),
    x=[0, 0],
)
def one_extra_state_in_the_plane(network, x):
    return ~morse.is_critical(network, x)


@false("KK-4.14", augmented, about=NeuralODE, witness=PARABOLA.replace(field=["0", "h1**3"]))
def augmented_flows_are_always_morse(network):
    return of_class(network, "C1", "C2")


@false(
    "KK-4.15",
    lambda network: network.widths == (1, 2, 1),
    about=NeuralODE,
    witness=PARABOLA.replace(field=["0", "h1**3 - h1"]),
)
def two_states_give_one_point(network):
    return points_satisfy(network, lambda points: len(points) <= 1)


@false(
    "KK-4.17",
    lambda network: architecture(network) == "degenerate",
    lambda network: not (network.weights[1] @ network.weights[0]).is_zero,
    about=NeuralODE,
    witness=NeuralODE([[1, 1], [0, 0]], ["0", "h1**2"], [[1, 1]]),
)
def degenerate_flows_follow_the_product(network):
    return of_class(network, "C1")


def residual(W, V, readout, activation="tanh", bias=None):
    x = Input(len(W[0]))
    return Graph((x + x.dense(W, None, activation).dense(V)).dense(readout, bias))


@false(
    "KK-3.16",
    scalar_output,
    full_rank,
    only("tanh"),
    lambda network: max(network.widths) <= network.inputs,
    about=Graph,
    witness=residual([[1]], [[-1]], [[1]]),
    x=[0],
)
def narrow_residual_networks_are_c1(network, x):
    return ~morse.is_critical(network, x)


@false(
    "LP-21",
    full_rank,
    only("relu"),
    whole_space,
    lambda network: max(network.widths[:-1]) <= network.inputs,
    about=Graph,
    witness=residual([[1]], [[-2]], [[1], [0]], "relu", [1, 0]),
)
def narrow_residual_networks_are_connected(network):
    return connected(network)
