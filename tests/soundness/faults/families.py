from tests.soundness.harness import Fault

FOLDER = "symmorse/families/"
DIAGRAMS = "tests/families/test_diagrams.py -k"
CONDITIONS = "tests/families/test_conditions.py -k"

FAULTS = [
    Fault(
        "walls are not searched",
        FOLDER + "events.py",
        "list(starts) if has_walls else [Cause.DEGENERATE]",
        "[Cause.DEGENERATE]",
        f"{DIAGRAMS} told_apart",
    ),
    Fault(
        "a slab has no thickness",
        FOLDER + "pruning.py",
        "Ball(slab[:, 0], slab[:, -1])",
        "Ball(slab[:, 0] + 8 * slab[:, -1], 0 * slab[:, -1])",
        f"{DIAGRAMS} cusp",
    ),
    Fault(
        "what is left at the limit counts as free of events",
        FOLDER + "events.py",
        "[*marks, *(_left_open(space, task) for task in tasks)]",
        "marks",
        f"{DIAGRAMS} within_the_limit",
    ),
    Fault(
        "a point may come from infinity unnoticed",
        FOLDER + "tails.py",
        "is_empty | (is_regular & has_lead)",
        "is_empty | is_regular",
        f"{DIAGRAMS} exact_ends",
    ),
    Fault(
        "every degenerate point is a fold",
        FOLDER + "gaps.py",
        " and _is_smooth_curve(spots, self.space, budget)",
        "",
        f"{DIAGRAMS} pitchfork",
    ),
    Fault(
        "an exact end belongs to its cell",
        FOLDER + "classes.py",
        "else p < high",
        "else p <= high",
        f"{CONDITIONS} sharp",
    ),
    Fault(
        "the weights are not blurred by the radius",
        FOLDER + "forms.py",
        "float_above(radius) * node.is_dense",
        "0.0",
        "tests/families/test_robustness.py",
    ),
    Fault(
        "a model of a relaxation counts as a witness",
        "symmorse/exact/reals.py",
        "not terms.is_relaxed or _confirms(witness, conditions, denied)",
        "True",
        "tests/exact/test_reals.py",
    ),
    Fault(
        "contradictory assumptions are accepted",
        "symmorse/exact/conditions.py",
        "    require_consistent(assumptions, budget)\n",
        "",
        f"{CONDITIONS} bad_assumptions",
    ),
]
