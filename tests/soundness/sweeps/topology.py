"""Betti numbers, extrema, bars and critical cells against an exact oracle, and one another."""

from unittest.mock import patch

from symmorse.regions import label_at
from symmorse.regions.linear import patches
from symmorse.topology import sample_groups
from tests.regions.degenerate import degenerate_network, embedded, rescaled, with_a_tie
from tests.soundness.harness import sweep
from tests.topology import comparisons
from tests.topology.comparisons import folds, tied_integer_network, typed_scalar, wavy


@sweep(1500)
def linear_betti_numbers_against_the_oracle(random):
    disguise = random.choice([with_a_tie, with_a_tie, rescaled])
    with patch.object(patches, "MOST_ENTRIES", random.choice([30, patches.MOST_ENTRIES])):
        comparisons.check_linear_betti(disguise(degenerate_network(random), random))


@sweep(200)
def a_first_layer_of_low_rank_against_the_oracle(random):
    comparisons.check_linear_betti(embedded(degenerate_network(random, 2), random))


@sweep(200)
def folded_spheres_against_the_oracle(random):
    comparisons.check_linear_betti(folds(random, random.choice([2, 3, 3, 4]), random.randint(2, 3)))


@sweep(600)
def shuffled_networks_of_three_to_five_inputs(random):
    draw = random.choice([folds, tied_integer_network])
    comparisons.check_shuffled(draw(random, random.randint(3, 5)), random)


@sweep(800)
def linear_extrema_and_bars_against_the_oracle(random):
    network = typed_scalar(random)
    comparisons.check_linear_landscape(network.on(network.domain or (-2, 3)))


@sweep(800)
def critical_cells_against_the_oracle(random):
    comparisons.check_critical_cells(typed_scalar(random, random.choice([2, 2, 2, 3])))


@sweep(600)
def sample_groups_against_the_oracle(random):
    network = degenerate_network(random, 2) if random.random() < 0.6 else folds(random, 2, 3)
    comparisons.check_sample_groups(with_a_tie(network, random), random)


@sweep(200)
def sample_groups_at_the_corners_of_a_flattened_box(random):
    """Corners are grouped like points just inside them."""
    network = embedded(degenerate_network(random, 2), random)
    sides, centre = network.domain.sides, network.domain.centre
    corners = [tuple(map(random.choice, sides)) for _ in range(8)]
    corners = [x for x in corners if label_at(network, x) is not None]
    inner = [tuple(t + (c - t) / 10**9 for t, c in zip(x, centre, strict=True)) for x in corners]
    assert sample_groups(network, corners).groups == sample_groups(network, inner).groups


@sweep(400)
def enclosures_against_the_exact_engine(random):
    network = wavy(random, random.choice([2, 2, 3]), random.randint(2, 4), "leaky_relu")
    return comparisons.check_enclosures_on_a_linear_network(network)


@sweep(400)
def smooth_landscapes_against_a_grid_and_betti_numbers(random):
    network = wavy(
        random, random.choice([1, 2, 2, 3]), 1, random.choice(["tanh", "softplus", "sin"])
    )
    return comparisons.check_smooth_landscape(network, random)
