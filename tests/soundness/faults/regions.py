from tests.soundness.harness import Fault

LINEAR = "symmorse/regions/linear"
IMAGES = "symmorse/regions/images.py"
THEOREMS = "theorems/connectivity"
ENGINE = "tests/regions/test_linear_regions.py -k"
RULES = "tests/regions/test_images.py -k"
CERTIFYING = "tests/theorems/test_connectivity.py -k"

FAULTS = [
    Fault(
        "a stage's rounding is dropped",
        f"{LINEAR}/rounding.py",
        "errors *= self._roundoff\n",
        "errors *= 0\n",
        "tests/regions/test_rounding.py",
    ),
    Fault(
        "the error of a crossing is dropped",
        f"{LINEAR}/rounding.py",
        "np.fmin(t_radius, 1) * (1 + 16 * UNIT)",
        "np.fmin(t_radius, 0)",
        "tests/regions/test_rounding.py",
    ),
    Fault(
        "a doubtful ReLU counts as off",
        f"{LINEAR}/rounding.py",
        "table.values <= -table.radii",
        "table.values <= 0",
        "tests/regions/test_rounding.py",
    ),
    Fault(
        "flat cells are counted",
        f"{LINEAR}/cells.py",
        ".rank() > skeleton.dimension",
        ".rank() >= skeleton.dimension",
        f"{ENGINE} degenerate",
    ),
    Fault(
        "an edge that leaves a class joins its pieces",
        f"{LINEAR}/subdivision.py",
        "at_ends[:, 0] & at_ends[:, 1]",
        "at_ends[:, 0] | at_ends[:, 1]",
        f"{ENGINE} known_counts",
    ),
    Fault(
        "half the facets of a zonotope are omitted",
        f"{LINEAR}/charts.py",
        "for sign in (1, -1)\n        if",
        "for sign in (1,)\n        if",
        f"{ENGINE} slanted",
    ),
    Fault(
        "pieces that touch on a wall border",
        f"{LINEAR}/borders.py",
        "if not common_walls[pair]:",
        "if True:",
        f"{ENGINE} touch",
    ),
    Fault(
        "a box counts as rising",
        IMAGES,
        "rises = network.domain is None",
        "rises = True",
        f"{RULES} rules",
    ),
    Fault(
        "a concave activation keeps a rising set convex",
        IMAGES,
        "sigma.curvature.low >= 0",
        "True",
        f"{RULES} rules",
    ),
    Fault(
        "the pyramid theorems hold on a box",
        f"{THEOREMS}/bijective_pyramids_have_connected_regions.py",
        "bijective.assume(conditions.whole_space)",
        "",
        f"{CERTIFYING} stored_case",
    ),
    Fault(
        "Theorem 24(ii) allows a spare column",
        f"{THEOREMS}/nonnegative_pyramids_have_connected_regions.py",
        "terms.max() <= 1",
        "terms.max() <= 2",
        f"{CERTIFYING} stored",
    ),
    Fault(
        "a block's inverse may have negative entries",
        "symmorse/exact/blocks.py",
        "v >= 0 for v",
        "v >= -1 for v",
        "tests/exact/test_blocks.py -k subset",
    ),
]
