from tests.soundness.harness import Fault

LINEAR, SMOOTH = "symmorse/topology/linear", "symmorse/topology/smooth"
BETTI = "tests/topology/test_betti_numbers.py -k"
LANDSCAPES = "tests/topology/test_landscapes.py -k"

FAULTS = [
    Fault(
        "an edge of length zero points the wrong way on one side",
        f"{LINEAR}/descent.py",
        "(away > 0) == bool(pattern >> zeros[slot] & 1)",
        "away > 0",
        f"{LANDSCAPES} linear_landscapes",
    ),
    Fault(
        "a flat ray falls towards infinity",
        f"{LINEAR}/descent.py",
        "[value, gauge, *ray]",
        "[value, -gauge, *ray]",
        f"{LANDSCAPES} kinds",
    ),
    Fault(
        "boundaries do not cancel in the Morse complex",
        f"{LINEAR}/morse_complex.py",
        "chain.get(cell, 0) ^ bits",
        "chain.get(cell, 0) | bits",
        f"{BETTI} trained_networks",
    ),
    Fault(
        "a tie on a wall counts as bounded",
        f"{LINEAR}/classes.py",
        "vertices.tied & ~reaching[roots]",
        "vertices.tied & reaching[roots]",
        f"{BETTI} touches",
    ),
    Fault(
        "the younger component survives a merge",
        "symmorse/topology/merge_tree.py",
        "old, young = sorted(",
        "young, old = sorted(",
        f"{LANDSCAPES} camel",
    ),
    Fault(
        "a slanted ascent is taken for a descent",
        f"{SMOOTH}/euler.py",
        "ascent[rest] = oblique_ascent(",
        "ascent[rest] = -oblique_ascent(",
        f"{BETTI} exact_engine",
    ),
    Fault(
        "a part of the complement at a wall is a cavity",
        f"{SMOOTH}/classes.py",
        "for name, is_enclosed in enclosed.items() if is_enclosed]",
        "for name, is_enclosed in enclosed.items() if not is_enclosed]",
        f"{BETTI} solid_torus",
    ),
    Fault(
        "an extremum on a wall must have no slope",
        f"{SMOOTH}/extrema.py",
        "at_wall | touches",
        "at_wall",
        f"{LANDSCAPES} inexact_corners",
    ),
    Fault(
        "a point where the slope into the box is negative counts",
        f"{SMOOTH}/faces.py",
        "np.flatnonzero(counts)",
        "np.flatnonzero(counts | falls)",
        f"{LANDSCAPES} wall_makes",
    ),
    Fault(
        "a way down is not proved",
        f"{SMOOTH}/connections.py",
        "unsure = ~(values.upper < levels[owners])",
        "unsure = ~(values.lower < levels[owners])",
        f"{LANDSCAPES} ridge",
    ),
    Fault(
        "a sample on a wall is in no cell",
        "symmorse/regions/linear/subdivision.py",
        "z[i] > 0 or step.is_wall",
        "z[i] > 0",
        "tests/topology/test_samples.py -k corners",
    ),
    Fault(
        "an anchored vertex is taken as exact",
        "symmorse/regions/linear/anchoring.py",
        "radii = inflate(new.rad) + TINY",
        "radii = 0 * new.rad + TINY",
        "tests/regions/test_rounding.py -k anchored",
    ),
]
